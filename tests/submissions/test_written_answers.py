"""Finding written answers in notebooks that students have rearranged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.model.bundle import Manifest, Release, Releases, WrittenQuestion
from autograder.model.submission import Cell, Submission
from autograder.submissions.written_answers import NOT_ASKED, UNTOUCHED, find_answers


def text(source, **fields):
    return Cell("markdown", source, **fields)


def code(source):
    return Cell("code", source)


BLANK = "_Type your answer here, replacing this text._"
WHY = "Why does one outlier move the line so far?\n\n_Points:_ 5"
WHEN = "When is a straight line the wrong model?\n\n_Points:_ 5"
DRAW = "Draw the residuals of your fit."
RELEASE = {
    "title": text("# Homework\n\nName: ____"),
    "fit": code("def fit(x):\n    ..."),
    "why?": text(f"<!-- BEGIN QUESTION -->\n\n{WHY}"),
    "why": text(BLANK),
    "when?": text(f"<!-- END QUESTION -->\n\n<!-- BEGIN QUESTION -->\n\n{WHEN}"),
    "when": text(BLANK),
    "end": text("<!-- END QUESTION -->\n\n"),
    "exercise": code("slope = ..."),
    "draw?": text(f"<!-- BEGIN QUESTION -->\n\n{DRAW}"),
    "draw": code("residuals = ...\nplt.plot(residuals)"),
    "end again": text("<!-- END QUESTION -->\n\n"),
    "submit": text("## Submission\n\nRun every cell first."),
}
MANIFEST = Manifest(
    release=tuple(RELEASE.values()),
    written=tuple(
        WrittenQuestion(name, 5, prompt, "", place, place + 1)
        for name, prompt, place in [("why", WHY, 3), ("when", WHEN, 5), ("draw", DRAW, 9)]
    ),
)
SQUARES, CURVES = "Errors are squared.", "When the data curve."
ANSWERED = {"why": [text(SQUARES)], "when": [text(CURVES)], "exercise": [code("slope = 3")]}


def find(changes, files=None):
    cells = [each for name, cell in RELEASE.items() for each in changes.get(name, [cell])]
    return find_answers(MANIFEST, Submission(tuple(cells), files or {}))


def words(answer):
    return " ".join(word for cell in answer.cells.values() for word in cell.source.split())


def appended(name, more):
    return [text(RELEASE[name].source + more)]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"why": [text("Errors are"), text(""), text("squared.")]},
        {"why": [text(BLANK), text(SQUARES)]},
        {"why": [text(SQUARES), text(BLANK)]},
        {"why": [text(f"{BLANK} {SQUARES}")]},
        {"why": [text("  Errors   are\r\nsquared.\n\n")]},
        {"why": [Cell("raw", SQUARES)]},
        {"why?": appended("why?", f"\n\n{SQUARES}"), "why": [text(BLANK)]},
        {"why?": [text(WHY.replace("far?", f"far? {SQUARES}"))], "why": []},
        {"why?": [text(part) for part in WHY.split("\n\n")]},
        {"why?": [], "title": [RELEASE["title"]]},
        {"why?": [text(WHY.replace("\n", "\r\n"))], "end": [], "end again": []},
        {"why?": [text(f"{WHY}\n{SQUARES}\n{WHEN}\n{CURVES}")], "why": [], "when?": [], "when": []},
        {"when": [text(BLANK)], "end": appended("end", CURVES)},
        {"when": [text(BLANK)], "end": [RELEASE["end"], text(CURVES)]},
        {"why?": [], "why": [], "submit": [RELEASE["submit"], RELEASE["why?"], text(SQUARES)]},
        {"title": [text("# Homework\n\nName: Sample Student")], "fit": [code("fit = max")]},
    ],
)
def test_rearranged_notebooks_give_the_same_answers(changes):
    plain, found = find(ANSWERED), find(ANSWERED | changes)
    assert (words(found["why"]), words(found["when"])) == (SQUARES, CURVES)
    assert [answer.digest for answer in found.values()] == [a.digest for a in plain.values()]


def test_an_answer_typed_into_a_code_cell_is_found():
    assert words(find({"why": [code(f"# {SQUARES}")]})["why"]) == f"# {SQUARES}"


def test_prose_in_a_script_is_found():
    lines = [
        line if cell.kind == "code" else f"# {line}"
        for name, given in RELEASE.items()
        for cell in ANSWERED.get(name, [given])
        for line in cell.source.splitlines()
    ]
    found = find_answers(MANIFEST, Submission((code("\n".join(lines)),)))
    assert words(found["why"]).strip("# ") == SQUARES


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"why": [], "draw": []},
        {"why": [text("  ")], "draw": [code("")]},
        {"title": [text("Name: Sample Student")], "fit": [code("fit = max")]},
        {"when": [text(CURVES)]},
    ],
)
def test_untouched_answers(changes):
    found = find(changes)
    assert found["why"].digest == found["draw"].digest == UNTOUCHED


@pytest.mark.parametrize(
    "changes",
    [
        {"submit": [RELEASE["submit"], text(SQUARES)]},
        {"why?": [text(SQUARES), RELEASE["why?"]]},
    ],
)
def test_an_answer_in_the_wrong_place_is_not_taken_for_untouched(changes):
    answer = find(changes)["why"]
    assert (words(answer), answer.misplaced) == (SQUARES, True)
    assert answer.digest != UNTOUCHED


def test_answers_between_the_cells_of_a_prompt_are_found():
    release = (text(WHY), text(WHEN), text(BLANK))
    question = WrittenQuestion("both", 5, f"{WHY}\n\n{WHEN}", "", 2, 3)
    work = Submission((text(WHY), text(SQUARES), text(WHEN), text(CURVES)))
    found = find_answers(Manifest(release=release, written=(question,)), work)
    assert words(found["both"]) == f"{SQUARES} {CURVES}"


def test_equal_code_is_an_equal_answer_only_after_equal_work():
    drawn = {"draw": [code("plt.plot(fit(x))")]}
    digest = find(drawn)["draw"].digest
    assert find(drawn | {"why": [text(SQUARES)]})["draw"].digest == digest
    assert find(drawn | {"fit": [code("fit = max")]})["draw"].digest != digest
    assert find(drawn, {"data.csv": b"1"})["draw"].digest != digest


def test_different_pasted_pictures_are_different_answers():
    def digest(data):
        cell = text("![](attachment:a.png)", attachments={"a.png": {"image/png": data}})
        return find({"why": [cell]})["why"].digest

    assert digest("AAAA") == digest("AAAA") != digest("BBBB")


def test_a_picture_for_the_releases_own_link_is_an_answer():
    release = (text(WHY), text("![](plot.png)"))
    manifest = Manifest(release=release, written=(WrittenQuestion("why", 5, WHY, "", 1, 2),))
    assert find_answers(manifest, Submission(release))["why"].digest == UNTOUCHED
    drawn = Submission(release, {"plot.png": b"1"})
    assert find_answers(manifest, drawn)["why"].digest != UNTOUCHED


@pytest.mark.parametrize(
    "link", ["![][a]\n\n[a]: a/../b.png", "<image src=b.png>", "![](b&#46;png)", "![](<./b.png>)"]
)
def test_every_link_that_shows_a_picture_counts(link):
    digests = [find({"why": [text(link)]}, {"b.png": data})["why"].digest for data in (b"1", b"2")]
    assert digests[0] != digests[1]


def release_with(**prompts):
    cells, written = [text("# Homework")], []
    for name, prompt in prompts.items():
        cells += [text(f"<!-- BEGIN QUESTION -->\n\n{prompt}"), text(BLANK)]
        written.append(WrittenQuestion(name, 5, prompt, "", len(cells) - 1, len(cells)))
    return Release((*cells, text("## Submission")), tuple(written))


def answered(release):
    """Each answer is "On" and its prompt's last word."""
    cells = list(release.cells)
    for question in release.written:
        cells[question.start] = text(f"On {question.prompt.split()[-1]}")
    return cells


def read(cells, *releases):
    *earlier, now = releases
    manifest = Manifest(release=now.cells, written=now.written, earlier=Releases.pack(earlier))
    found = find_answers(manifest, Submission(tuple(cells)))
    return {name: words(each).strip("# ") or each.digest for name, each in found.items()}


@pytest.mark.parametrize("as_script", [False, True])
@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"q1": "New words", "q2": "Others"}, ["On slope", "On fit"]),
        ({"q2": "2. The fit", "q1": "1. The slope"}, ["On fit", "On slope"]),
        (
            {"q1": "1. The data", "q2": "2. The slope", "q3": "3. The fit"},
            [NOT_ASKED, "On slope", "On fit"],
        ),
        ({"q1": "1. The fit"}, ["On fit"]),
        ({"q2": "2. The fit", "q3": "3. The slope"}, ["On fit", NOT_ASKED]),
        ({"slope": "1. The slope", "fit": "2. The fit"}, ["On slope", "On fit"]),
    ],
)
def test_questions_are_followed_from_release_to_release(now, expected, as_script):
    then = release_with(q1="1. The slope", q2="2. The fit")
    cells = answered(then)
    if as_script:
        cells = [code("\n".join(f"# {line}" for c in cells for line in c.source.splitlines()))]
    assert list(read(cells, then, release_with(**now)).values()) == expected


def test_a_newer_question_that_was_copied_in_is_found():
    then, now = release_with(a="Old slope", b="Old fit"), release_with(a="A", b="B", c="The data")
    cells = answered(then)
    cells[3:3] = answered(now)[5:7]
    assert read(cells, then, now) == {"a": "On slope", "b": "On fit", "c": "On data"}


@pytest.mark.parametrize(
    ("typed", "shown"), [("Is teh slope [ ] here", False), ("Is the slope [x] here", True)]
)
def test_a_typo_in_a_release_that_is_not_on_record_is_no_answer(typed, shown):
    cells = answered(release_with(a=typed, b="What abuot the fit"))
    found = read(cells, release_with(a="Is the slope [ ] here", b="What about the fit"))
    assert found["a"] == (f"{typed} On here" if shown else "On here")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sets(st.sampled_from(sorted(RELEASE.keys() - {"why", "when"}))))
def test_deleting_other_cells_never_hides_an_answer(deleted):
    found = find(ANSWERED | {name: [] for name in deleted})
    assert SQUARES in words(found["why"])
    assert CURVES in words(found["when"])
