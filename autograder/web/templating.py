"""Fills the templates. Every page carries its own style and script, and may load nothing else."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.gradebook.attention import FAILURE_WORDS
from autograder.gradebook.folder import file_stem
from autograder.gradebook.grades import format_points, is_full
from autograder.submissions.markdown import data_url
from autograder.web.markup import render_cell, render_code, render_text

_STATIC = {
    name: Markup((files(__package__) / "static" / name).read_text("utf-8"))
    for name in ("page.css", "sort.js", "keys.js", "drafts.js")
}


def _allowed(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_STATIC[name].encode()).digest()).decode()}'"


# Style attributes size the charts and align formulas; markup.py vets those of students.
POLICY = (
    "default-src 'none'; img-src data:; base-uri 'none'; form-action 'self'; "
    f"style-src {_allowed('page.css')}; style-src-attr 'unsafe-inline'; "
    f"script-src {_allowed('sort.js')} {_allowed('keys.js')} {_allowed('drafts.js')}"
)

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {
    "static": _STATIC,
    "policy": POLICY,
    "failure_words": FAILURE_WORDS,
    "is_full": is_full,
}
_TEMPLATES.filters |= {
    "cell": render_cell,
    "code": render_code,
    "markdown": render_text,
    "png": data_url,
    "stem": file_stem,
    "case": lambda name: name.removeprefix("test_").replace("_", " "),
    "exact": format_points,
    "points": lambda points: format_points(points, 2),
    "counted": lambda count, noun: f"1 {noun}" if count == 1 else f"{count:,} {noun}s",
}


def render(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")
