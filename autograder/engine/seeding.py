"""Makes random numbers repeat from run to run. The only use of NumPy's internals is here."""

import random

import numpy.random


def seed_global_generators(seed: int) -> None:
    numpy.random.seed(seed)
    random.seed(seed)


def seed_new_generators(seed: int) -> None:
    """`default_rng()` without a seed then draws one from `seed`, not from the system."""
    entropy = random.Random(f"entropy {seed}").getrandbits
    numpy.random.bit_generator.randbits = entropy  # type: ignore[attr-defined]
