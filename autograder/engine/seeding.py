"""Makes random numbers repeat from run to run. The only use of NumPy's internals is here."""

import random
from collections.abc import Callable

import numpy.random


def seed_global_generators(seed: int) -> None:
    numpy.random.seed(seed)
    random.seed(seed)


def keep_global_generators() -> Callable[[], None]:
    """Returns a function that puts them back as they are now."""
    numpys, pythons = numpy.random.get_state(), random.getstate()

    def restore() -> None:
        numpy.random.set_state(numpys)
        random.setstate(pythons)

    return restore


def seed_new_generators(seed: int) -> None:
    """`default_rng()` without a seed then draws one from `seed`, not from the system."""
    entropy = random.Random(f"entropy {seed}").getrandbits
    numpy.random.bit_generator.randbits = entropy  # type: ignore[attr-defined]
