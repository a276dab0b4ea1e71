import csv
import io

import pytest
from handins import HALF_DONE, STOCK, WORKED, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from support import autograder, read_grades

from autograder.classroom.export import export
from autograder.classroom.folder import Column, ResultsFolder, Run
from autograder.errors import AutograderError, UsageError
from autograder.lms.gradebook import absent_students
from autograder.lms.sheet import Sheet
from autograder.results import Grading, QuestionResult, Result, Status, Student

DAMAGED = WORKED[:100]
BLACKBOARD = "HW_1_{}_attempt_2026-01-{}-20-30-10{}"
BRIGHTSPACE = "{}-40 - {} - Jan 30, 2026 {} PM/hw.ipynb"

# In each class Zoë is right, Two is half right at a later attempt, Three is unreadable and Four
# is absent. A gradebook has `{}` where the first two grades go.
WEEKS = {
    "canvas": (
        {
            "sämplezoë_1001_5001_hw.ipynb": WORKED,
            "sampletwo_LATE_1002_5002_hw.ipynb": WORKED,
            "sampletwo_LATE_1002_5009_hw-1.ipynb": HALF_DONE,
            "samplethree_1003_5003_hw.ipynb": DAMAGED,
            "samplefive_1005_5005_hw.ipynb": WORKED,
        },
        "Student;ID;SIS User ID;SIS Login ID;Section;HW 10 (70);HW 1 (71);Current Score\n"
        ";;;;;;Manual Posting;\n"
        "    Points Possible;;;;;10,00;15,00;(read only)\n"
        "Sämple, Zoë;1001;1002;zoe;A;8,50;{};85,00\n"
        'Sample, Two;1002;1001;two;"A; B";;{};\n'
        "Sample, Three;1003;S3;three;A;;3,00;\n"
        "Sample, Four;1004;S4;four;A;;;\n"
        "Sample, Five;1005;S5;five;A;;EX;\n"
        "Student, Test;1009;;abc;A;;;\n",
        "utf-8-sig",
        "HW 1",
        ("15", "7,5"),
    ),
    "moodle": (
        {
            "Zoë Sämple_2001_assignsubmission_file/hw.ipynb": WORKED,
            "Sample Two_2002_assignsubmission_file/hw.zip": zipped({"hw.ipynb": HALF_DONE}),
            "Sample Three_2003_assignsubmission_file/hw.ipynb": DAMAGED,
        },
        'Identifier,"Full name",Status,Grade,"Maximum Grade","Feedback comments"\r\n'
        '"Participant 2001","Zoë Sämple",Submitted,{},"15,00","Two\nlines, ""quoted"""\r\n'
        '"Participant 2002","Sample Two",Submitted,{},"15,00",\r\n'
        '"Participant 2003","Sample Three",Submitted,,"15,00",\r\n'
        '"Participant 2004","Sample Four",,,"15,00",\r\n',
        "utf-8-sig",
        "Grade",
        ("15", '"7,5"'),
    ),
    "blackboard": (
        {
            BLACKBOARD.format("z_s", 30, ".txt"): "Name: Zoë Sämple (z_s)\n".encode(),
            BLACKBOARD.format("z_s", 30, "_hw.ipynb"): WORKED,
            BLACKBOARD.format("two", 29, "_hw.ipynb"): WORKED,
            BLACKBOARD.format("two", 30, "_hw.ipynb"): HALF_DONE,
            BLACKBOARD.format("three", 30, "_hw.ipynb"): DAMAGED,
        },
        '"Last Name"\t"First Name"\t"Username"\t"HW_1 [Total Pts: 15 Score] |8001"\r\n'
        '"Sämple"\t"Zoë"\t"z_s"\t"{}"\r\n'
        '"Sample"\t"Two"\t"two"\t"{}"\r\n'
        '"Sample"\t"Three"\t"three"\t"Needs Grading"\r\n'
        '"Sample"\t"Four"\t"four"\t""\r\n',
        "utf-16",
        "HW_1",
        ("15", "7.5"),
    ),
    "brightspace": (
        {
            BRIGHTSPACE.format(31, "Zoë Sämple", 105): WORKED,
            BRIGHTSPACE.format(32, "two Sample Two", 105): WORKED,
            BRIGHTSPACE.format(32, "two Sample Two", 900): HALF_DONE,
            BRIGHTSPACE.format(33, "Sample Three", 105): DAMAGED,
            "index.html": b"",
        },
        "OrgDefinedId,Username,Last Name,First Name,"
        "HW 1 Points Grade <Numeric MaxPoints:15 Weight:5>,End-of-Line Indicator\r\n"
        "#S1,#zoe,Sämple,Zoë,{},#\r\n"
        "#S2,#two,Sample,2nd,{},#\r\n"
        "#S3,#three,Three,Sample,,#\r\n"
        "#31,#four,Four,Absent,,#",
        "utf-8-sig",
        "HW 1",
        ("15", "7.5"),
    ),
}


@pytest.mark.parametrize("lms", WEEKS)
def test_from_download_to_filled_gradebook(tmp_path, lms):
    download, gradebook, encoding, column, grades = WEEKS[lms]
    (tmp_path / "sums.zip").write_bytes(STOCK.to_zip())
    (tmp_path / "download.zip").write_bytes(zipped(download))
    (tmp_path / "book.csv").write_bytes(gradebook.format("", "").encode(encoding))
    options = "--roster", "book.csv", "--jobs", 1
    autograder("grade", "sums.zip", "download.zip", *options, cwd=tmp_path)
    statuses = [row["status"] for row in read_grades(tmp_path / "results/sums").values()]
    assert sorted(each for each in statuses if each != "graded") == ["missing", "unreadable"]

    options = "--gradebook", "book.csv", "--column", column, "--out", "up.csv"
    said = autograder("export", "results/sums", *options, cwd=tmp_path).stdout
    assert (tmp_path / "up.csv").read_bytes() == gradebook.format(*grades).encode(encoding)
    assert ": unreadable" in said
    assert ": missing" in said
    assert "Filled 2 " in said


@pytest.fixture
def fill(tmp_path):
    """Exports scores out of 3 into a gradebook's text: (the filled text, the report)."""

    def run(text, scores, column="HW", written=(), encoding="utf-8", **options):
        folder = ResultsFolder(tmp_path / "results")
        folder.save_run(Run(assignment="sums", columns=(Column("q", 3), *written)), STOCK)
        for student, score in scores.items():
            grading = Grading((QuestionResult("q", score, 3, ()),))
            folder.save_result(Result(student=student, status=Status.GRADED, grading=grading))
        book, out = tmp_path / "book.csv", tmp_path / options.pop("out", "out.csv")
        book.write_bytes(text.encode(encoding))
        report = export(folder.path, book, column, out, **options)
        return out.read_bytes().decode(encoding), report

    return run


def canvas(*rows, maximum="6.00"):
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,HW (7)\n Points Possible,,,,,{maximum}\n"
    return header + "".join(f"{row}\n" for row in rows)


ZOE = Student("1", "sämplezoë", "canvas")
ROW = "Zoë Sämple,1,007,zoe@example.edu,A,"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: f"Grades, spring\n\n{text}\n,,,,,\n",
        lambda text: f"sep=,\r{text}".replace("\n", "\r"),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: text.replace("Points Possible", "Puntos posibles"),
        lambda text: text.replace(",\n", "\n"),
        lambda text: text.replace(",1,", ",1.0,"),
    ],
)
def test_a_gradebook_that_was_saved_again(fill, resave, encoding):
    filled, _ = fill(resave(canvas(ROW)), {ZOE: 1}, encoding=encoding)
    assert filled == resave(canvas(ROW + "2"))


@pytest.mark.parametrize(
    "student",
    [
        Student("7"),
        Student("ZOE@example.edu"),
        Student("9", "Zoe Sample", "gradescope", aliases=("zoe@example.edu",)),
    ],
)
def test_work_from_elsewhere_is_matched_by_any_id(fill, student):
    assert fill(canvas(ROW), {student: 1})[0] == canvas(ROW + "2")


@pytest.mark.parametrize(
    ("students", "why"),
    [
        ([Student("5", "sämplezoë", "canvas")], "not in the gradebook"),
        ([Student("007", "sampleother", "canvas")], "not in the gradebook"),
        ([Student("1", "Someone Else", "moodle")], "not in the gradebook"),
        ([Student("Zoë Sämple")], "not in the gradebook"),
        ([Student("2")], "could be"),
        ([ZOE, Student("007")], "also fits"),
    ],
)
def test_doubt_is_listed_and_never_guessed(fill, students, why):
    book = canvas(ROW, "B,2,,b,A,", "C,3,2,c,A,", "D,4,,d,A,{}")
    filled, report = fill(book.format(""), dict.fromkeys([*students, Student("d")], 3))
    assert filled == book.format("6")
    assert [why in line for line in report.unmatched] == [True] * len(students)


def test_namesakes_in_brightspace_are_not_guessed(fill):
    book = (
        "Username,Last Name,First Name,HW Points Grade,End-of-Line Indicator\n"
        "#a,Sample,Sam,,#\n#b,Sample,Sam,,#\n#c,Sämple,Zoë,{},#\n"
    )
    students = Student("1", "Sam Sample", "brightspace"), Student("2", "Zoë Sämple", "brightspace")
    filled, report = fill(book.format(""), dict.fromkeys(students, 2.5))
    assert (filled, report.maximum) == (book.format("2.5"), None)
    assert "could be" in report.unmatched[0]
    assert "matched by name" in report.to_check[0]


def test_a_moodle_worksheet_in_another_language_with_groups(fill):
    book = (
        "ID;Vollständiger Name;Status;Gruppe;Bewertung;Bestwertung;Bewertung kann geändert werden\n"
        "Teilnehmer/in1;Sample A;;Team 3;{0};10,00;Ja\n"
        "Teilnehmer/in2;Sample B;;Team 3;{0};10,00;Ja\n"
        "Teilnehmer/in3;Sample C;;Team 3;;10,00;Nein\n"
        "Teilnehmer/in77;Sample D;;Team 4;;10,00;Ja\n"
        "Teilnehmer/in78;Sample E;;Team 4;;10,00;Ja\n"
    )
    teams = {Student("77", "Team 3", "moodle"): 2, Student("78", "Team 9", "moodle"): 3}
    filled, report = fill(book.format(""), teams, "Bewertung")
    assert filled == book.format("6,67")
    assert report.unchanged[0] == "Sample C (3): the grade is locked"
    assert report.unmatched == ["Team 9 (78): not in the gradebook"]


@pytest.mark.parametrize("mark", ["EX", "ex", "Exempt", "N/A", "entschuldigt"])
def test_a_decision_in_words_is_kept(fill, mark):
    filled, report = fill(canvas(ROW + mark), {ZOE: 3})
    assert (filled, report.unchanged) == (canvas(ROW + mark), [f"Zoë Sämple (1): keeps {mark!r}"])


def test_a_replaced_grade_is_listed(fill):
    filled, report = fill(canvas(ROW + "5.00"), {ZOE: 0})
    assert (filled, report.to_check) == (canvas(ROW + "0"), ["Zoë Sämple (1): 5.00 became 0"])


def test_unmarked_answers_stop_the_export(fill, tmp_path):
    written = (Column("why", 3, written=True),)
    with pytest.raises(AutograderError, match=r"unmarked answers \(why\).*--allow-unmarked"):
        fill(canvas(ROW), {ZOE: 3}, written=written)
    assert not (tmp_path / "out.csv").exists()
    assert fill(canvas(ROW), {ZOE: 3}, written=written, allow_unmarked=True)[0] == canvas(ROW + "3")


@pytest.mark.parametrize(
    ("maximum", "full"), [('"1,000.00"', "1000"), ('"1.000,00"', "1000"), ("0.6667", "0.6667")]
)
def test_full_marks_are_the_maximum(fill, maximum, full):
    filled, _ = fill(canvas(ROW, maximum=maximum), {ZOE: 3})
    assert filled == canvas(ROW + full, maximum=maximum)


@pytest.mark.parametrize("maximum", ["0.00", "1.000"])
def test_a_maximum_that_cannot_be_used_must_be_given(fill, maximum):
    with pytest.raises(UsageError, match="--out-of"):
        fill(canvas(ROW, maximum=maximum), {ZOE: 3})
    assert fill(canvas(ROW, maximum=maximum), {ZOE: 3}, out_of=9)[0].endswith(",9\n")


@pytest.mark.parametrize(
    ("book", "options", "cause"),
    [
        (canvas(ROW), {"out": "book.csv"}, "--out must name a new file"),
        (canvas(ROW), {"out_of": float("nan")}, "above zero"),
        (canvas(ROW), {"column": "ID"}, r"It has:\n  HW \(7\)"),
        ("Student,ID,Section,HW (7),HW (8)\nZ,1,A,,", {}, "several columns"),
        (canvas("Sämple, Zoë,1,007,zoe,A,4"), {}, "Row 3 .* more cells"),
        (canvas("B,2,,b,A,"), {}, "Nobody .* matches"),
        ("Last Name,Username,HW [Total Pts: up to 9 Score] |1\nS,1,", {}, "no column that takes"),
        (
            "Identifier,Grade,Maximum grade\nParticipant 1,,n/a",
            {"column": "Grade"},
            "not one number",
        ),
        ("PK\x03\x04", {}, "as CSV"),
        ("", {}, "no header"),
        ("a,b\n1,2", {}, "no header"),
    ],
)
def test_wrong_input_is_named_and_nothing_is_written(fill, tmp_path, book, options, cause):
    with pytest.raises(UsageError, match=cause):
        fill(book, {ZOE: 3}, **options)
    assert (tmp_path / "book.csv").read_bytes() == book.encode()
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("text", ["id\n1\n2\n", "Name;Student ID\nA;1\n;2\n"])
def test_a_plain_list_serves_as_a_roster(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    assert absent_students(tmp_path / "list.csv", [Student("1")]) == [Student("2")]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.lists(st.text('a,;"\r\né'), min_size=2), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_setting_one_cell_changes_no_other(rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    sheet = Sheet.parse(text.getvalue().encode(), delimiter)
    assert sheet.to_bytes() == text.getvalue().encode()
    sheet.put(sheet.lines[0], 1, "7,5")
    rows[0][1] = "7,5"
    written = io.StringIO(sheet.to_bytes().decode(), newline="")
    assert list(csv.reader(written, delimiter=delimiter)) == rows
