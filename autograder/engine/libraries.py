"""What is known about common libraries: how to install them, and which are safe to preload."""

import importlib.util
import re
import sys
from collections.abc import Iterable
from importlib import metadata

OUR_NAME = "notebook-autograder"

# Module -> the name that installs it, where the two differ.
_INSTALLED_AS = {
    "Bio": "biopython",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "imblearn": "imbalanced-learn",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_COMMON = {
    *_INSTALLED_AS,
    *("altair", "astropy", "babypandas", "bokeh", "cvxpy", "datascience", "duckdb", "folium"),
    *("geopandas", "jax", "keras", "lightgbm", "networkx", "nltk", "numba", "openpyxl", "pandas"),
    *("plotly", "polars", "pyarrow", "pymc", "pytest", "scipy", "seaborn", "spacy", "sqlalchemy"),
    *("statsmodels", "sympy", "tensorflow", "torch", "torchvision", "tqdm", "xarray", "xgboost"),
}

# Library -> its submodules. The fork server is unconfined and students choose what they import, so
# it loads only these. They survive a fork, and change no setting that a grade could depend on.
_PRELOADABLE = {
    "PIL": "Image",
    "ipywidgets": "",
    "matplotlib": "pyplot",
    "networkx": "",
    "numpy": "linalg testing",
    "pandas": "testing",
    "plotly": "express graph_objects",
    "requests": "",
    "scipy": "fft integrate interpolate linalg ndimage optimize signal sparse spatial special "
    "stats",
    "seaborn": "",
    "sklearn": "cluster compose datasets decomposition ensemble feature_extraction impute "
    "linear_model metrics model_selection naive_bayes neighbors neural_network pipeline "
    "preprocessing svm tree",
    "statsmodels": "api formula.api",
    "sympy": "",
    "tqdm": "",
}
# These change how NumPy or pandas print, so only their dependencies are preloaded.
_DEPENDENCIES = {
    "babypandas": {"pandas"},
    "datascience": {"folium.plugins", "matplotlib.pyplot", "pandas", "scipy.stats"},
}
_PLOTS = re.compile(r"%matplotlib|\.(?:plot|hist|boxplot)[.(]")


def top_level(module: str) -> str:
    return module.partition(".")[0]


def safe_to_preload(modules: set[str]) -> set[str]:
    """What the fork server may load ahead of code that imports `modules`."""
    safe = set()
    for module in modules:
        top, _, rest = module.partition(".")
        safe |= _DEPENDENCIES.get(top, set())
        if top in _PRELOADABLE:
            safe.add(module if rest in _PRELOADABLE[top].split() else top)
    return safe


def loaded_by_plotting(code: str) -> set[str]:
    """What pandas loads when this code plots, though the code may never import it."""
    if "pandas" in code and _PLOTS.search(code):
        return {"matplotlib.pyplot", "pandas.plotting._matplotlib"}
    return set()


def installed_for(modules: Iterable[str]) -> list[str]:
    """The installed libraries that hold these modules, apart from otter and ourselves."""
    left_out = {*sys.stdlib_module_names, "otter", "refcheck", "__main__"}
    tops = set(map(top_level, modules)) - left_out
    found = {top for top in tops if any(metadata.distributions(name=top))}
    # Reading every library's list of files is slow, and most are named after their module.
    if others := {top for top in tops - found if importlib.util.find_spec(top)}:
        providers = metadata.packages_distributions()
        found |= {name for top in others for name in providers.get(top, ())}
    return sorted(found - {OUR_NAME})


def install_name(module: str) -> str | None:
    """None for an unknown module: it may be a course's file, and pip might fetch a stranger's."""
    return _INSTALLED_AS.get(module, module) if module in _COMMON else None


def provides(library: str, module: str) -> bool:
    """Whether a library that is not installed here would, by its name, hold this module."""
    return _stem(library) in (_stem(module), _stem(_INSTALLED_AS.get(module, module)))


def _stem(name: str) -> str:
    affixes = r"^(python-|py-?)|(-python|-py|-base|-cpu|-binary|-headless)+$"
    return re.sub(affixes, "", re.sub(r"[_.]", "-", name.lower()))
