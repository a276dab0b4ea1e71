"""Untrusted markdown as HTML that runs nothing and loads nothing.

Pages show this HTML, and an answer's digest covers the pictures in it.
"""

import base64
import contextlib
import mimetypes
import posixpath
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

# Longer text is shown as typed. Nesting in a formula of any length could overflow the stack.
MAX_TEXT = 50_000
MAX_FORMULA = 3_000
MAX_PICTURE_BYTES = 30 << 20

_PROSE_TAGS = """a b blockquote br center code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins
kbd li mark ol p pre s small span strong sub sup table tbody td tfoot th thead tr u ul"""
_MATH_TAGS = """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom
mprescripts mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder
munderover"""
_MATH_ATTRIBUTES = """accent accentunder columnspan display displaystyle form largeop linethickness
lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy style
symmetric width"""
_ATTRIBUTES = {tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATH_TAGS.split()} | {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan", "style"},
    "th": {"colspan", "rowspan", "style"},
}
_STYLES = {"text-align", "justify-items", "padding-left", "padding-right", "width"}
_INLINE_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")
NO_PICTURE = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" width="250" height="20"><text x="6" y="15" '
    'font-family="sans-serif" font-size="13" fill="#666">[picture not handed in, or too large]'
    "</text></svg>"
)

# Without macros, which can double a formula's size at every step.
_LATEX = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False, max_expansions=0)


def _formula(latex: str, display: bool) -> str:
    if len(latex) <= MAX_FORMULA:
        with contextlib.suppress(LatexError):
            return _LATEX.convert_with_local_state(latex, displaystyle=display)
    return f"<code>{escape(latex)}</code>"


_MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(amsmath_plugin, renderer=lambda latex: _formula(latex, True))
    .use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, options: _formula(latex, options["display_mode"]),
    )
)


def render_markdown(
    text: str,
    files: Mapping[str, bytes] | None = None,
    attachments: Mapping[str, Mapping[str, str]] | None = None,
) -> Markup:
    """Pictures are embedded from the text itself, `attachments` or `files`, and never fetched."""
    return _render(text, files or {}, attachments or {})[0]


def linked_pictures(text: str, files: Mapping[str, bytes]) -> list[str | None]:
    """For each link to a picture file, the name in `files` that is shown, if there is one."""
    return _render(text, files, {})[1]


def _render(
    text: str, files: Mapping[str, bytes], attachments: Mapping[str, Mapping[str, str]]
) -> tuple[Markup, list[str | None]]:
    linked: list[str | None] = []
    pictures = {
        f"attachment:{name}": f"data:{kind};base64,{data}"
        for name, versions in attachments.items()
        for kind, data in versions.items()
        if kind.startswith("image/")
    }

    def to_attachment(match: re.Match[str]) -> str:
        address = f"attachment:inline/{len(pictures)}"
        pictures[address] = match[0]
        return address

    text = _INLINE_PICTURE.sub(to_attachment, text)
    if len(text) > MAX_TEXT:
        return Markup("<pre>{}</pre>").format(text), linked
    room = MAX_PICTURE_BYTES

    def filter_attribute(tag: str, attribute: str, value: str) -> str | None:
        nonlocal room
        if attribute == "href":
            return value if value.startswith(("http://", "https://", "mailto:")) else None
        if attribute != "src":
            return value
        if room < 0:
            return NO_PICTURE
        picture = pictures.get(address := unquote(value))
        if not picture and not address.startswith(("attachment:", "http:", "https:")):
            name = posixpath.normpath(address)
            kind = mimetypes.guess_type(name)[0] if name in files else None
            picture = data_url(files[name], kind) if kind and kind.startswith("image/") else None
            linked.append(name if picture else None)
        room -= len(picture or "")
        return picture if picture and room >= 0 else NO_PICTURE

    html = nh3.clean(
        _MARKDOWN.render(text),
        tags={*_PROSE_TAGS.split(), *_MATH_TAGS.split()},
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        filter_style_properties=_STYLES,
        url_schemes={"http", "https", "mailto", "attachment"},
    )
    return Markup(html), linked


def data_url(data: bytes, kind: str = "image/png") -> Markup:
    return Markup(f"data:{kind};base64,{base64.b64encode(data).decode()}")
