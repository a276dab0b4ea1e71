"""Cells, prompts and comments as HTML that runs nothing and loads nothing."""

from collections.abc import Mapping
from functools import lru_cache

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograder.model.bundle import Bundle, WrittenQuestion
from autograder.model.submission import Cell
from autograder.submissions.markdown import MAX_TEXT, render_markdown


@lru_cache(maxsize=256)
def render_text(text: str) -> Markup:
    """Markdown without pictures, such as a hint or a comment, which many students share."""
    return render_markdown(text)


@lru_cache(maxsize=256)
def render_code(source: str) -> Markup:
    if len(source) > MAX_TEXT:
        return Markup('<pre class="code">{}</pre>').format(source)
    html = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))
    return Markup(f'<pre class="code">{html}</pre>')


def render_prompt(question: WrittenQuestion, bundle: Bundle) -> Markup:
    before = bundle.manifest.release[: question.start]
    attachments = {name: each for cell in before for name, each in cell.attachments.items()}
    return render_markdown(question.prompt, bundle.support_files, attachments)


def render_cell(cell: Cell, files: Mapping[str, bytes]) -> Markup:
    if cell.kind == "code":
        return render_code(cell.source)
    if cell.kind == "raw":
        return Markup("<pre>{}</pre>").format(cell.source)
    return render_markdown(cell.source, files, cell.attachments)
