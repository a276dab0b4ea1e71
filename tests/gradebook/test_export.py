import csv
import io
import json
import shutil

import pytest
from handins import HALF_DONE, STOCK, WORKED, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, autograder, code_cell, read_grades

from autograder.errors import AutograderError, UsageError
from autograder.gradebook.export import export
from autograder.gradebook.folder import Column, ResultsFolder, Run
from autograder.lms.gradebook import absent_students
from autograder.lms.sheet import Sheet
from autograder.model.results import Grading, QuestionResult, Result, Status, Student

DAMAGED = WORKED[:100]
BLACKBOARD = "HW_1_{}_attempt_2026-01-{}-20-30-10{}"
BRIGHTSPACE = "{}-40 - {} - Jan 30, 2026 {} PM/hw.ipynb"

# In each class Zoë is right, Two is half right at a later attempt, Three is unreadable and Four
# is absent. The upload comes last.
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
        "Sämple, Zoë;1001;1002;zoe;A;8,50;;85,00\n"
        'Sample, Two;1002;1001;two;"A; B";;;\n'
        "Sample, Three;1003;S3;three;A;;3,00;\n"
        "Sample, Four;1004;S4;four;A;;;\n"
        "Sample, Five;1005;S5;five;A;;EX;\n"
        "Student, Test;1009;;abc;A;;;\n",
        "utf-8-sig",
        "HW 1",
        "Student;ID;SIS User ID;SIS Login ID;Section;HW 1 (71)\n"
        "Sämple, Zoë;1001;1002;zoe;A;15\n"
        'Sample, Two;1002;1001;two;"A; B";7,5\n',
    ),
    "moodle": (
        {
            "Zoë Sämple_2001_assignsubmission_file/hw.ipynb": WORKED,
            "Sample Two_2002_assignsubmission_file/hw.zip": zipped({"hw.ipynb": HALF_DONE}),
            "Sample Three_2003_assignsubmission_file/hw.ipynb": DAMAGED,
        },
        'Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (submission)",'
        '"Last modified (grade)","Feedback comments"\r\n'
        '"Participant 2001","Zoë Sämple",Submitted,,"15,00",-,"1 May, 9:00","Two\n""lines"""\r\n'
        '"Participant 2002","Sample Two",Submitted,,"15,00",-,-,\r\n'
        '"Participant 2003","Sample Three",Submitted,,"15,00",-,-,\r\n'
        '"Participant 2004","Sample Four",,,"15,00",-,-,\r\n',
        "utf-8-sig",
        "Grade",
        'Identifier,"Full name",Grade,"Last modified (grade)"\r\n'
        '"Participant 2001","Zoë Sämple",15,"1 May, 9:00"\r\n'
        '"Participant 2002","Sample Two","7,5",-\r\n',
    ),
    "blackboard": (
        {
            BLACKBOARD.format("z_s", 30, ".txt"): "Name: Zoë Sämple (z_s)\n".encode(),
            BLACKBOARD.format("z_s", 30, "_hw.ipynb"): WORKED,
            BLACKBOARD.format("two", 29, "_hw.ipynb"): WORKED,
            BLACKBOARD.format("two", 30, "_hw.ipynb"): HALF_DONE,
            BLACKBOARD.format("three", 30, "_hw.ipynb"): DAMAGED,
        },
        '"Last Name"\t"First Name"\t"Username"\t"Quiz |80"\t"HW_1 [Total Pts: 15 Score] |81"\r\n'
        '"Sämple"\t"Zoë"\t"z_s"\t"3"\t"Needs Grading"\r\n'
        '"Sample"\t"Two"\t"two"\t""\t""\r\n'
        '"Sample"\t"Three"\t"three"\t""\t"Needs Grading"\r\n'
        '"Sample"\t"Four"\t"four"\t""\t""\r\n',
        "utf-16",
        "HW_1",
        '"Last Name"\t"First Name"\t"Username"\t"HW_1 [Total Pts: 15 Score] |81"\r\n'
        '"Sämple"\t"Zoë"\t"z_s"\t"15"\r\n'
        '"Sample"\t"Two"\t"two"\t"7.5"\r\n',
    ),
    "brightspace": (
        {
            BRIGHTSPACE.format(31, "Zoë Sämple", 105): WORKED,
            BRIGHTSPACE.format(32, "two Sample Two", 105): WORKED,
            BRIGHTSPACE.format(32, "two Sample Two", 900): HALF_DONE,
            BRIGHTSPACE.format(33, "Sample Three", 105): DAMAGED,
            "index.html": b"",
        },
        "OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade,"
        "HW 1 Points Grade <Numeric MaxPoints:15 Weight:5>,End-of-Line Indicator\r\n"
        "#S1,#zoe,Sämple,Zoë,3,,#\r\n"
        "#S2,#two,Sample,2nd,,,#\r\n"
        "#S3,#three,Three,Sample,,,#\r\n"
        "#31,#four,Four,Absent,,,#",
        "utf-8-sig",
        "HW 1",
        "OrgDefinedId,Username,"
        "HW 1 Points Grade <Numeric MaxPoints:15 Weight:5>,End-of-Line Indicator\r\n"
        "#S1,#zoe,15,#\r\n"
        "#S2,#two,7.5,#\r\n",
    ),
}


@pytest.mark.parametrize("lms", WEEKS)
def test_from_download_to_an_upload_of_only_the_grades(tmp_path, lms):
    download, gradebook, encoding, column, upload = WEEKS[lms]
    said = export_download(tmp_path, download, gradebook, column, encoding, "--roster", "book.csv")
    statuses = [row["status"] for row in read_grades(tmp_path / "results/sums").values()]
    assert sorted(each for each in statuses if each != "graded") == ["missing", "unreadable"]
    assert (tmp_path / "up.csv").read_bytes() == upload.encode(encoding)
    assert ": unreadable" in said
    assert ": missing" in said
    assert "Filled 2 " in said


def export_download(tmp_path, download, gradebook, column, encoding="utf-8", *grading, status=0):
    """Grades and exports with the real commands."""
    (tmp_path / "sums.zip").write_bytes(STOCK.to_zip())
    (tmp_path / "download.zip").write_bytes(zipped(download))
    (tmp_path / "book.csv").write_bytes(gradebook.encode(encoding))
    autograder("grade", "sums.zip", "download.zip", *grading, "--jobs", 1, cwd=tmp_path)
    options = "--gradebook", "book.csv", "--column", column, "--out", "up.csv"
    done = autograder("export", "results/sums", *options, cwd=tmp_path, status=status)
    return " ".join((done.stdout + done.stderr).split())


def test_moodle_groups_match_by_their_exact_cleaned_names(tmp_path):
    groups = ["Lab 1 Team 2", "Lab 2 Team 1", "Bob's Team", "R&D_1", "A/B", "AB", "lab 1 team 2"]
    handed_in = {"Lab 1 Team 2_2": WORKED, "Bobs Team_71": HALF_DONE, "Ramp;D 1_72": WORKED}
    handed_in |= {"AB_73": WORKED, "Sample 7_7": WORKED}
    download = {f"{key}_assignsubmission_file/hw.ipynb": work for key, work in handed_in.items()}
    book = "Identifier,Full name,Group,Grade,Maximum grade\n" + "".join(
        f"Participant {number},Sample,{group},,80\n" for number, group in enumerate(groups, 1)
    )
    said = export_download(tmp_path, download, book, "Grade")
    assert (tmp_path / "up.csv").read_text().splitlines()[1:] == [
        "Participant 1,Sample,80",
        "Participant 3,Sample,40",
        "Participant 4,Sample,80",
    ]
    assert "AB (73): could be" in said
    assert "Sample 7 (7): not in the gradebook, where that id is in the row of Sample (7)" in said


def test_a_canvas_groups_grade_goes_to_its_member(tmp_path):
    book = canvas("Sample Two,2,,a,A,", "Sample Zoe,102,,b,A,")
    said = export_download(tmp_path, {"team_2_102_9002_hw.ipynb": WORKED}, book, "HW")
    assert (tmp_path / "up.csv").read_text() == upload("Sample Zoe,102,,b,A,6")
    assert "Sample Zoe (102): handed in as team_2" in said


def test_canvas_takes_no_import_while_anonymous(tmp_path):
    download = {"anon_aB3xZ_5001_hw.ipynb": WORKED}
    said = export_download(tmp_path, download, canvas(ROW + "N/A"), "HW", status=2)
    assert "Canvas takes no import of grades while an assignment is anonymous" in said
    assert not (tmp_path / "up.csv").exists()
    # The advice that it gives works.
    export_download(tmp_path, {"sämplezoë_101_5001_hw.ipynb": WORKED}, canvas("Z,101,,,A,"), "HW")
    assert (tmp_path / "up.csv").read_text() == upload("Z,101,,,A,6")


def test_work_that_changed_under_a_mark_or_override_stops_the_export(tmp_path):
    course = shutil.copytree(ROOT / "tests" / "fixtures" / "v1", tmp_path / "course")
    work = course / "download" / "samplethree_1003_5003_hw.ipynb"
    notebook = json.loads(work.read_bytes())
    notebook["cells"].append(code_cell("later = 1"))
    work.with_name("samplethree_1003_5013_hw-1.ipynb").write_text(json.dumps(notebook))
    work.unlink()
    autograder("grade", "hw", "download", "emailed", "--jobs", 1, cwd=course)
    command = "export", "results/hw", "--gradebook", "gradebook.csv", "--column", "HW", "--out", "u"
    said = " ".join(autograder(*command, cwd=course, status=1).stderr.split())
    assert "were marked: samplethree (1003): halve" in said and "samplefour (1004): why" in said
    assert "`autograder mark results/hw`" in said
    assert not (course / "u").exists()
    said = autograder(*command, "--allow-unmarked", cwd=course).stdout
    assert "Three, Sample (1003): changed since it was marked: halve" in said


@pytest.fixture
def fill(tmp_path):
    """Exports scores out of 3 into a gradebook's text: (the upload's text, the report)."""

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


def upload(*rows):
    return "".join(f"{row}\n" for row in (canvas().splitlines()[0], *rows))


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
    header, row = upload(ROW + "2").splitlines()
    # Titles and empty lines around the table are left out.
    assert filled.splitlines() == [
        line for line in resave(f"{header}\n{row}\n").splitlines() if len(line) > 20
    ]


@pytest.mark.parametrize(
    "student",
    [
        Student("7"),
        Student("ZOE@example.edu"),
        Student("9", "Zoe Sample", "gradescope", aliases=("zoe@example.edu",)),
    ],
)
def test_work_from_elsewhere_is_matched_by_any_id(fill, student):
    assert fill(canvas(ROW), {student: 1})[0] == upload(ROW + "2")


@pytest.mark.parametrize(
    ("students", "why"),
    [
        ([Student("5", "sämplezoë", "canvas")], "not in the gradebook"),
        ([Student("007", "sampleother", "canvas")], "not in the gradebook"),
        ([Student("1", "Someone Else", "moodle")], "not in the gradebook"),
        ([Student("1", "Sam Sämple", "gradescope")], "not in the gradebook"),
        ([Student("7", "Sam Sämple", "moodle")], "not in the gradebook"),
        ([Student("1", lms="blackboard")], "not in the gradebook"),
        ([Student("Zoë Sämple")], "not in the gradebook"),
        ([Student("2")], "could be"),
        ([ZOE, Student("007")], "also fits"),
    ],
)
def test_doubt_is_listed_and_never_guessed(fill, students, why):
    book = canvas(ROW, "B,2,,b,A,", "C,3,2,c,A,", "D,4,,d,A,")
    filled, report = fill(book, dict.fromkeys([*students, Student("d")], 3))
    assert filled == upload("D,4,,d,A,6")
    assert [why in line for line in report.unmatched] == [True] * len(students)


def test_namesakes_in_brightspace_are_not_guessed(fill):
    book = (
        "OrgDefinedId,Username,Last Name,First Name,HW Points Grade,End-of-Line Indicator\n"
        "#7,#a,Sample,Sam,,#\n#8,#b,Sample,Sam,,#\n#9,#c,Sämple,Zoë,,#\n"
        "#4,#d,Sample,Al,,#\n#5,#e,O'Sample,Bo,,#\n"
    )
    students = (
        Student("1", "Sam Sample", "brightspace"),
        Student("2", "Zoë Sämple", "brightspace"),
        Student("3", "al2 Al Sample", "brightspace", aliases=("al2",)),
        Student("4", "Cy Sample", "brightspace"),
        Student("6", "Bo OSample", "brightspace"),
    )
    filled, report = fill(book, dict.fromkeys(students, 2.5))
    assert (filled.splitlines()[1:], report.maximum) == (["#9,#c,2.5,#", "#5,#e,2.5,#"], None)
    assert [line.split(": ")[1][:8] for line in report.unmatched] == ["could be", *["not in t"] * 2]
    assert "matched by name" in report.to_check[0]


@pytest.mark.parametrize(
    ("columns", "cells", "name", "is_theirs"),
    [
        ("Full name,Group", "Sam Sample,Team 3", "Team 3-Sam Sample", True),
        ("Group", "Team 3", "Team 3-Participant", True),
        ("Status", "Submitted", "Participant", True),
        ("Full name", "Sam Sample", "Participant", True),
        ("Full name", "Sam O'Sample", "sam1 Sam OSample", True),
        ("Full name,Group", "Sam Sample,Team 3", "Team Sam Sample", False),
        ("Group", "Team 3", "Team 4", False),
        ("Full name,Ryhmä", "Sam Sample,Team 3", "Team Sample", False),
    ],
)
def test_a_moodle_number_is_a_participants_or_a_groups(fill, columns, cells, name, is_theirs):
    book = f"Identifier,Grade,{columns}\nParticipant 7,,{cells}\nParticipant 8,\n"
    students = Student("7", name, "moodle"), Student("8", "Participant", "moodle")
    filled, _ = fill(book, dict.fromkeys(students, 3), "Grade")
    assert ("Participant 7,3" in filled) == is_theirs


def test_a_moodle_worksheet_in_another_language_with_groups(fill):
    book = (
        "ID;Vollständiger Name;Status;Gruppe;Bewertung;Bestwertung;Bewertung kann geändert werden;"
        "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar\n"
        "Teilnehmer/in1;Sample A;;Team 3;;10,00;Ja;Montag;Freitag;Gut\n"
        "Teilnehmer/in2;Sample B;;Team 3;;10,00;Ja;Montag;-;\n"
        "Teilnehmer/in3;Sample C;;Team 3;;10,00;Nein;Montag;-;\n"
        "Teilnehmer/in77;Sample D;;Team 4;;10,00;Ja;-;-;\n"
        "Teilnehmer/in78;Sample E;;Team 4;;10,00;Ja;-;-;\n"
    )
    teams = {Student("77", "Team 3", "moodle"): 2, Student("78", "Team 9", "moodle"): 3}
    filled, report = fill(book, teams, "Bewertung")
    assert filled == (
        "ID;Vollständiger Name;Bewertung;Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in1;Sample A;6,67;Freitag\n"
        "Teilnehmer/in2;Sample B;6,67;-\n"
    )
    assert report.unchanged[0] == "Sample C (3): the grade is locked"
    assert [line.split(",")[0] for line in report.unmatched] == [
        "Team 9 (78): not in the gradebook"
    ]


@pytest.mark.parametrize("mark", ["EX", "ex", "Exempt", "N/A", "entschuldigt"])
def test_a_decision_in_words_is_kept(fill, mark):
    filled, report = fill(canvas(ROW + mark), {ZOE: 3})
    assert (filled, report.unchanged) == (upload(), [f"Zoë Sämple (1): keeps {mark!r}"])


def test_a_replaced_grade_is_listed(fill):
    filled, report = fill(canvas(ROW + "5.00"), {ZOE: 0})
    assert (filled, report.to_check) == (upload(ROW + "0"), ["Zoë Sämple (1): 5.00 became 0"])


def test_unmarked_answers_stop_the_export(fill, tmp_path):
    written = (Column("why", 3, written=True),)
    with pytest.raises(AutograderError, match=r"unmarked answers \(why\).*--allow-unmarked"):
        fill(canvas(ROW), {ZOE: 3}, written=written)
    assert not (tmp_path / "out.csv").exists()
    assert fill(canvas(ROW), {ZOE: 3}, written=written, allow_unmarked=True)[0] == upload(ROW + "3")


@pytest.mark.parametrize(
    ("maximum", "full"), [('"1,000.00"', "1000"), ('"1.000,00"', "1000"), ("0.6667", "0.6667")]
)
def test_full_marks_are_the_maximum(fill, maximum, full):
    filled, _ = fill(canvas(ROW, maximum=maximum), {ZOE: 3})
    assert filled == upload(ROW + full)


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
    columns = list(range(len(rows[0])))
    assert text.getvalue().encode().startswith(sheet.to_bytes(sheet.lines[:1], columns))
    sheet.put(sheet.lines[0], 1, "7,5")
    rows[0][1] = "7,5"
    written = io.StringIO(sheet.to_bytes(sheet.lines[: len(rows)], [0, 1]).decode(), newline="")
    assert list(csv.reader(written, delimiter=delimiter)) == [row[:2] for row in rows]
