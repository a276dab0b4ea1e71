"""Students' markdown becomes HTML that runs nothing and loads nothing."""

import pytest
from bs4 import BeautifulSoup

from autograder.submissions import markdown
from autograder.submissions.markdown import NO_PICTURE, render_markdown

PICTURE = "data:image/png;base64,AAAA"


def parse(*args, **options):
    return BeautifulSoup(render_markdown(*args, **options), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        "<script>ran()</script>",
        "<img src=x onerror=ran()>",
        "<svg onload=ran()><image href='x.png'/></svg>",
        "[a](javascript:ran()) <a href='javascript:ran()'>a</a> [b](/students)",
        "<iframe srcdoc='<script>ran()</script>'></iframe><form><button autofocus>x",
        "<style>body{display:none}</style><p style='position:fixed' class=note id=points>x",
        "<math><mi style='position:fixed' href='javascript:ran()'>x</mi></math>",
        "<math><mtext><table><mglyph><style><img src=x onerror=ran()>",
        r"$\text{<img src=x onerror=ran()>}$ $\unknown<script>ran()</script>$",
        "![a](https://pictures.invalid/a.png) <img src='//pictures.invalid/a.png'> ![](../a.png)",
        "<meta http-equiv=refresh content=0><link rel=stylesheet href=a.css><base href=/>",
    ],
)
def test_nothing_active_survives(text):
    for tag in parse(text).find_all():
        assert tag.name in {"p", "a", "img", "span", "code", "table", "math", "mi", "mtext"}
        assert {name for name, value in tag.attrs.items() if value} <= {"alt", "rel", "src"}
        assert tag.get("src", NO_PICTURE) == NO_PICTURE


@pytest.mark.parametrize(
    "text",
    [
        r"so $\frac{a_1}{b_2}$ holds",
        r"so $ \frac{a}{b} $ holds",
        r"so $$\frac{a}{b}$$ holds",
        "so\n$$\n\\frac{a}{b}\n$$\nholds",
        "\\begin{align*}x &= \\frac{a}{b} \\\\ y &= 1\\end{align*}",
    ],
)
def test_formulas_are_typeset(text):
    assert parse(text).select("math mfrac")


@pytest.mark.parametrize(
    "latex", [r"\frac{a", "{" * 40_000, r"\def\a#1{\a{#1#1}}\a x"], ids=["open", "deep", "macro"]
)
def test_a_formula_that_cannot_be_typeset_is_shown_as_typed(latex):
    assert parse(f"${latex}$").code.text == latex


def test_pictures_that_were_handed_in_are_embedded():
    large = PICTURE + "A" * 2 * markdown.MAX_TEXT
    page = parse(
        f"![](<attachment:a b.png>) <img src='./plots/c.png'> ![]({large}) ![](notes.txt)",
        files={"plots/c.png": b"\0\0\0", "notes.txt": b""},
        attachments={"a b.png": {"image/png": "AAAA"}},
    )
    assert [image.get("src") for image in page("img")] == [PICTURE, PICTURE, large, NO_PICTURE]


def test_repeating_a_picture_cannot_blow_up_the_page():
    html = render_markdown("![](a.png) " * 1000, files={"a.png": bytes(4 << 20)})
    assert 4 << 20 < len(html) < markdown.MAX_PICTURE_BYTES + 500_000


def test_very_long_text_is_shown_as_typed():
    text = "<div>" * markdown.MAX_TEXT
    assert parse(text).pre.text == text
