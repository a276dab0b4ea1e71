import copy
import gzip
import io
import json
import stat
import struct
import tarfile
import tracemalloc
import zipfile
from dataclasses import replace

import jupytext
import nbformat
import pytest
from handins import (
    DOUBLE,
    HALF_DONE,
    HALVE,
    OURS,
    STOCK,
    UNTOUCHED,
    WORKED,
    markdown_cell,
    notebook,
    saved,
    write_files,
    zipped,
)
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nbconvert import PythonExporter
from support import RIGHT, ROOT, autograder, code_cell, ols_notebook, read_grades, read_results

from autograder.errors import Unreadable
from autograder.model.bundle import MANIFEST, Bundle, Release, Releases
from autograder.model.storage import to_json
from autograder.submissions.archives import MAX_ENTRIES, MAX_NESTING
from autograder.submissions.choice import read_submission
from autograder.submissions.files import MAX_FILE_BYTES, MAX_FILES
from autograder.submissions.notebooks import MAX_CELLS, read_notebook

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
both_bundles = pytest.mark.parametrize("bundle", [OURS, STOCK], ids=["ours", "stock"])
CELLS = read_notebook(WORKED)
OTHER_WAY = saved(halve="def halve(x):\n    return x * 0.5")
SCRIPT = f"{DOUBLE}\n\n{HALVE}\n".encode()


def loose(*cells):
    return json.dumps({"cells": [code_cell(cell) for cell in cells]}).encode()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def nested(depth):
    data = zipped({"sums.ipynb": WORKED})
    for _ in range(depth - 1):
        data = zipped({"inner.zip": data})
    return data


def declaring(archive, size):
    """A one-file zip that claims another size than its file has."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def version_3():
    cells = [
        {"cell_type": "code", "input": cell.source.splitlines(keepends=True)}
        if cell.kind == "code"
        else markdown_cell(cell.source)
        for cell in CELLS
    ]
    return json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]}).encode()


READABLE = {
    **{
        encoding: {"sums.ipynb": WORKED.decode().encode(encoding)}
        for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")
    },
    "crlf": {"sums.ipynb": WORKED.replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n")},
    "nbformat 3": {"sums.ipynb": version_3()},
    "no metadata": {"a.ipynb": saved(name=None)},
    **{
        name: {name: WORKED}
        for name in ("s (1).ipynb", "s.ipynb.json", "s.ipynb.txt", "S.IPYNB", "s", "s.py", "s.zip")
    },
    "zip named as a notebook": {"sums.ipynb": zipped({"sums.ipynb": WORKED})},
    "bzip2 zip": {"a.zip": zipped({"sums.ipynb": WORKED}, zipfile.ZIP_BZIP2)},
    "tar": {"a.tar.gz": tarred({"./work/sums.ipynb": WORKED})},
    "gzip": {"sums.ipynb.gz": gzip.compress(WORKED)},
    "zips in zips": {"a.zip": nested(MAX_NESTING)},
    "junk": {
        "a.zip": zipped(
            {
                "work\\sums.ipynb": WORKED,
                "work/.ipynb_checkpoints/sums-checkpoint.ipynb": OTHER_WAY,
                "__MACOSX/work/._sums.ipynb": b"\0\5",
                "work/env/lib/site-packages/halve.py": SCRIPT,
            }
        )
    },
    "scratch": {"sums.ipynb": WORKED, "Untitled.ipynb": loose("def halve(x):\n    return 0")},
    "checkpoint": {"sums.ipynb": WORKED, "sums-checkpoint.ipynb": OTHER_WAY},
    "a script that tries it out": {"sums.ipynb": WORKED, "try.py": b"import sums\nsums.halve(2)"},
    "a draft with a syntax error": {"a.ipynb": WORKED, "b.ipynb": saved(halve="print(1")},
    "damaged scratch": {"sums.ipynb": WORKED, "Untitled.ipynb": b""},
    "untouched copy": {"sums.ipynb": UNTOUCHED, "sums-Copy1.ipynb": WORKED},
    "earlier draft": {"sums.ipynb": HALF_DONE, "sums (1).ipynb": WORKED},
    "identical copies": {"a.ipynb": WORKED, "b.ipynb": json.dumps(notebook()).encode()},
    "another assignment too": {"a.ipynb": saved(halve="", name="lists"), "b.ipynb": WORKED},
    "its own script too": {"sums.ipynb": WORKED, "sums.py": SCRIPT},
    "the release's code": {"sums.ipynb": WORKED, "tests/q1.py": SCRIPT, "refcheck/a.py": SCRIPT},
    "an export beside it": {
        "sums.ipynb": WORKED,
        "sums_2026_01_30T20_30_10_123456.zip": zipped({"sums.ipynb": OTHER_WAY}),
    },
    "two exports": {
        "sums_2026_01_30T20_30_10_123456.zip": zipped({"sums.ipynb": OTHER_WAY}),
        "sums_2026_02_01T08_00_00_123456.zip": zipped({"sums.ipynb": WORKED}),
    },
    "damaged data": {"sums.ipynb": WORKED, "data.zip": b"PK\x03\x04"},
}


@both_bundles
@pytest.mark.parametrize("files", READABLE.values(), ids=READABLE)
def test_the_worked_notebook_is_found(files, bundle):
    assert read_submission(files, bundle).cells == CELLS


ENCRYPTED = bytearray(zipped({"sums.ipynb": WORKED}))
ENCRYPTED[ENCRYPTED.rindex(b"PK\x01\x02") + 8] |= 1
CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"
UNREADABLE = {
    "nothing": ({}, "no files"),
    "empty file": ({"a.ipynb": b""}, "a.ipynb is empty"),
    "empty script": ({"a.py": b"\n"}, "a.py is empty"),
    "no cells": ({"a.ipynb": loose("")}, "a.ipynb is empty"),
    "empty zip": ({"a.zip": zipped({})}, "no files"),
    "many other files": ({f"{n}.csv": b"1" for n in range(7)}, "2.csv, 3.csv, and 3 more"),
    "truncated": ({"a.ipynb": WORKED[:400]}, "cut short"),
    "truncated zip": ({"a.zip": nested(1)[:-40]}, "cut short"),
    "truncated beside the release": ({"a.ipynb": WORKED[:400], "b.ipynb": UNTOUCHED}, "cut short"),
    "truncated beside scratch": (
        {"a.ipynb": WORKED[:400], "Untitled.ipynb": loose(HALVE)},
        "cut short",
    ),
    "conflict": ({"a.ipynb": CONFLICT.encode() + WORKED}, "conflict markers"),
    "conflict in an answer": ({"a.ipynb": saved(halve=CONFLICT + HALVE)}, "conflict markers"),
    "html": ({"a.html": b"<!DOCTYPE html><html>"}, "a web page"),
    "renamed html": ({"a.ipynb": b"\n<html>"}, "a web page"),
    "pdf": ({"a.pdf": b"%PDF-1.7"}, "a PDF"),
    "renamed pdf": ({"a.py": b"%PDF-1.7"}, "a PDF"),
    "rar": ({"a.zip": b"Rar!\x1a"}, "other than a zip"),
    "other JSON": ({"a.ipynb": b"[1]"}, "not a notebook"),
    "damaged cell": ({"a.ipynb": b'{"cells": [{"cell_type": "code", "source": 1}]}'}, "Cell 1"),
    "password": ({"a.zip": bytes(ENCRYPTED)}, "password"),
    "another assignment": ({"a.ipynb": saved(name="lists")}, "belongs to assignment 'lists'"),
    "another's questions": ({"a.ipynb": loose('grader.check("sort")')}, "such as 'sort'"),
    "a shared question name": ({"a.ipynb": loose('g.check("q1"), g.check("q7")')}, "such as 'q7'"),
    "another course": ({"a.ipynb": loose(*["print(1)"] * 30)}, "none of the names"),
    "two notebooks": ({"sums.ipynb": WORKED, "sums (1).ipynb": OTHER_WAY}, "different work"),
    "an old copy": ({"sums.ipynb": WORKED, "old/sums.ipynb": OTHER_WAY}, ", old/sums.ipynb"),
    "one answer in each": ({"a.ipynb": HALF_DONE, "b.ipynb": loose(HALVE)}, "a.ipynb, b.ipynb"),
    "an export that got further": (
        {
            "sums.ipynb": saved("double = abs", ""),
            "sums_2026_01_30T20_30_10_123456.zip": zipped({"sums.ipynb": WORKED}),
        },
        "different work",
    ),
    "truncated beside a draft": (
        {"a.ipynb": WORKED[:400], "b.ipynb": HALF_DONE},
        "a.ipynb.*b.ipynb",
    ),
    "only NumPy in common": ({"a.py": b"import numpy as np"}, "none of the names"),
    "redefined in one": (
        {"a.ipynb": WORKED, "b.ipynb": saved(halve=f"{HALVE}\nhalve = abs")},
        "different work",
    ),
    "deep JSON": ({"a.ipynb": b'{"cells": ' + b"[" * 200_000}, "nested too deeply"),
    "deep zips": ({"a.zip": nested(MAX_NESTING + 1)}, f"limit of {MAX_NESTING}"),
    "many cells": ({"a.ipynb": loose(*["1"] * (MAX_CELLS + 1))}, "5,000 cells"),
    "many files": ({f"{n}.csv": b"" for n in range(MAX_FILES + 1)}, "5,000 files"),
    "many entries": ({"a.zip": b"PK\x03\x04" + b"PK\x01\x02" * (MAX_ENTRIES + 1)}, "entries"),
    "large file": ({"a.zip": declaring(nested(1), MAX_FILE_BYTES + 1)}, "limit of 100 MB"),
}


@both_bundles
@pytest.mark.parametrize(("files", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable_gives_the_cause_and_what_to_do(files, cause, bundle):
    with pytest.raises(Unreadable, match=cause) as raised:
        read_submission(files, bundle)
    assert "hand i" in str(raised.value).lower()


@both_bundles
def test_lone_work_is_graded_however_little_of_the_release_remains(bundle):
    for data in (UNTOUCHED, loose(HALVE), loose("from mine import double")):
        assert read_submission({"a.ipynb": data}, bundle).cells == read_notebook(data)


@both_bundles
def test_answers_outweigh_an_untouched_release(bundle):
    for name, data in {"Untitled.ipynb": loose(DOUBLE, HALVE), "mine.py": SCRIPT}.items():
        assert read_submission({"sums.ipynb": UNTOUCHED, name: data}, bundle).name == name


@both_bundles
def test_a_module_that_the_notebook_imports_stays_beside_it(bundle):
    files = {"sums.ipynb": saved("from mine import *", ""), "mine.py": SCRIPT}
    submission = read_submission(files, bundle)
    assert (submission.name, submission.files) == ("sums.ipynb", {"mine.py": SCRIPT})


@both_bundles
def test_helpers_of_helpers_stay_beside_the_notebook(bundle):
    helpers = {"first.ipynb": loose("from lib.mine import *"), "lib/mine.py": SCRIPT}
    submission = read_submission({"a.ipynb": saved("%run first.ipynb", "")} | helpers, bundle)
    assert (submission.name, submission.files) == ("a.ipynb", helpers)


@both_bundles
def test_work_without_a_name_may_check_a_question_that_was_dropped(bundle):
    data = saved(name=None, extra=[f'grader.check("q{n}")' for n in range(3, 9)])
    assert read_submission({"a.ipynb": data}, bundle).cells == read_notebook(data)


@pytest.mark.parametrize(
    "blank", ["halve = f(...) / 2", "a, halve = ..., ...", "halve = r'...'", "halve = f(1)... + 2"]
)
def test_any_blank_shows_the_release_that_otters_bundle_lacks(blank):
    files = {"a.ipynb": saved(halve=blank), "b.ipynb": WORKED}
    assert read_submission(files, STOCK).name == "b.ipynb"


@pytest.mark.parametrize("answer", ["halve = x[..., 0]", "halve = x + '...'", "halve = 1  # ..."])
def test_an_answer_with_three_dots_is_not_taken_for_a_blank(answer):
    with pytest.raises(Unreadable, match="different work"):
        read_submission({"a.ipynb": saved(halve=answer), "b.ipynb": WORKED}, STOCK)


def test_what_an_earlier_release_gave_is_no_answer():
    first = saved("def double(x):\n    return 0", "")
    earlier = Releases.pack([Release(read_notebook(first), ())])
    manifest = to_json(replace(OURS.manifest, earlier=earlier))
    bundle = Bundle(OURS.entries | {MANIFEST: manifest})
    assert read_submission({"a.ipynb": first, "b.ipynb": WORKED}, bundle).name == "b.ipynb"


def test_a_written_answer_outweighs_an_untouched_release():
    files = {"a.ipynb": UNTOUCHED, "b.ipynb": UNTOUCHED.replace(b"Now write", b"My answer")}
    assert read_submission(files, OURS).name == "b.ipynb"


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("latin-1", "latin-1"), ("cp1252", "cp1252"), ("utf-8", "utf-16"), ("punycode", "utf-8")],
)
def test_a_script_is_read_in_the_encoding_that_it_declares(declared, encoding):
    script = f"#!/usr/bin/python\n# -*- coding: {declared} -*-\nhalve = 'Zoë'\n".encode(encoding)
    submission = read_submission({"a.py": script}, OURS)
    assert submission.cells[0].source.endswith("halve = 'Zoë'\n")
    if declared == encoding:
        exec(submission.as_file(), names := {})
        assert names["halve"] == "Zoë"


@pytest.mark.parametrize(
    "header", ["# Zoë; coding=latin-1\n", "# By Zoë\n# coding: latin-1\n", "#\r# coding: latin-1\r"]
)
def test_the_lines_that_declare_an_encoding_may_be_in_it(header):
    script = f"{header}halve = 'Zoë'\n".encode("latin-1")
    assert read_submission({"a.py": script}, OURS).cells[0].source.endswith("halve = 'Zoë'\n")


def test_conflict_markers_in_a_scratch_cell_cost_nothing():
    data = saved(extra=[CONFLICT])
    assert read_submission({"a.ipynb": data}, OURS).cells == read_notebook(data)


def test_otters_cell_metadata_and_attachments():
    cells = [
        code_cell("\ud800") | {"metadata": {"otter": {"tests": ["q1"]}}},
        code_cell("") | {"metadata": {"tags": ["otter_ignore"]}},
        code_cell("") | {"metadata": {"otter": {"ignore": True}}},
        markdown_cell("") | {"attachments": {"a.png": {"image/png": ["QQ", "=="]}}},
    ]
    read = read_notebook(json.dumps({"cells": cells}).encode())
    assert (read[0].source, read[0].checks) == ("\ufffd", ("q1",))
    assert [cell.ignored for cell in read] == [False, True, True, False]
    assert read[3].attachments == {"a.png": {"image/png": "QQ=="}}


def test_only_safe_files_beside_the_notebook_are_kept():
    link = zipfile.ZipInfo("work/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    names = ["../up", "a/../../up", ".OTTER_LOG", "x" * 300, "d.csv", "d.csv/e", "sub/./f", "D.csv"]
    inner = {f"work/{name}": b"1" for name in names}
    archive = zipped({"work/sums.ipynb": WORKED, link: b"..", "/abs": b"", "else": b"", **inner})
    files = read_submission({"a.zip": archive, "uploaded.csv": b"2"}, OURS).files
    assert files == {"D.csv": b"1", "sub/f": b"1", "uploaded.csv": b"2"}


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_zip_that_understates_its_size_is_not_inflated(method):
    archive = declaring(zipped({"sums.ipynb": bytes(24 << 20)}, method), 100)
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="damaged"):
            read_submission({"a.zip": archive}, OURS)
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()


def test_a_plain_script_is_one_cell():
    (cell,) = read_submission({"a.py": SCRIPT.decode().encode("utf-16")}, OURS).cells
    assert cell.source == SCRIPT.decode()


SCRATCH = ["print(1", "oops'"]


def colab_export(document):
    header = '# -*- coding: utf-8 -*-\n"""sums.ipynb\n\nAutomatically generated by Colab.\n"""'
    cells = [c.source if c.cell_type == "code" else f'"""{c.source}"""' for c in document.cells]
    return "\n\n".join([header, *cells]) + "\n"


def with_header(document):
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    return nbformat.from_dict(document | {"metadata": {"kernelspec": kernel}})


EXPORTERS = {
    "jupyter": lambda document: PythonExporter().from_notebook_node(document)[0],
    "percent": lambda document: jupytext.writes(document, "py:percent"),
    "light": lambda document: jupytext.writes(with_header(document), "py:light"),
    "colab": colab_export,
}
NO_HEADER = {"jupytext": {"notebook_metadata_filter": "-all"}}


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_an_exported_script_is_cells_again(exporter):
    # jupytext cannot write a cell whose string never ends.
    scratch = SCRATCH if exporter in ("jupyter", "colab") else SCRATCH[:1]
    document = nbformat.from_dict(notebook(extra=scratch))
    document.cells[-1].metadata.tags = ["last"]
    script = EXPORTERS[exporter](document).replace("\n", "\r\n").encode()
    cells = read_submission({"sums.py": script}, OURS).cells
    code = [cell.source for cell in cells if cell.kind == "code"]
    assert {DOUBLE, HALVE, 'grader.check("q2")'} <= set(code)
    prose = [cell.source for cell in cells if cell.kind == "markdown"]
    assert prose[-3:] == [cell.source for cell in CELLS if cell.kind == "markdown"]


@pytest.mark.parametrize(
    "source",
    [
        'def halve(x):\n    """Half.\n\nOf x.\n\n"""\n    return x / 2',
        "def halve(x):\n    y = x / 2\n\n# at the margin\n\n    return y",
        "try:\n    halve = 1\n\nexcept NameError:\n    pass",
        "@cache\n\ndef halve(x):\n    return x / 2",
        "halve = [1,\n\n2\n\n]",
        "halve = (1\n\n+ 2)",
        'halve = \\\n"""a\n\nb"""',
    ],
)
def test_a_colab_export_is_not_cut_inside_a_statement(source):
    script = colab_export(nbformat.from_dict(notebook(halve=source))).encode()
    assert source in [cell.source for cell in read_submission({"a.py": script}, OURS).cells]


def test_a_cell_that_colab_commented_out_is_restored():
    timed = f"%%time\n{DOUBLE}"
    comment = "# Commented out IPython magic to ensure Python compatibility.\n# "
    document = nbformat.from_dict(notebook(comment + timed.replace("\n", "\n# ")))
    cells = read_submission({"a.py": colab_export(document).encode()}, OURS).cells
    assert timed in [cell.source for cell in cells]


def test_a_marker_inside_a_function_does_not_cut_it():
    script = b"# %%\ndef halve(x):\n    y = x / 2\n# %%\n    return y\n# %%\n1 / 0\n"
    first, second = read_submission({"a.py": script}, OURS).cells
    assert ("return y" in first.source, second.source) == (True, "1 / 0")


@pytest.mark.parametrize("style", ["light", "nomarker"])
def test_a_jupytext_script_needs_no_header(style, ols_bundle):
    document = nbformat.from_dict(ols_notebook(before=["print(1"]) | {"metadata": NO_HEADER})
    for cell in document.cells:
        cell.source = "".join(cell.source)
    script = jupytext.writes(document, f"py:{style}").encode()
    cells = read_submission({"a.py": script}, Bundle.load(ols_bundle)).cells
    assert RIGHT["predict"] in [cell.source for cell in cells]
    assert not any("[markdown]" in cell.source for cell in cells)


def test_a_shared_function_does_not_make_another_lesson_ours(ols_bundle):
    release = json.loads((ROOT / "student_release/line_fit/line_fit.ipynb").read_bytes())
    cells = [cell for cell in release["cells"] if "grader.check" not in "".join(cell["source"])]
    bundle = Bundle.load(ols_bundle)
    with pytest.raises(Unreadable, match="another assignment"):
        read_submission({"a.ipynb": json.dumps({"cells": cells}).encode()}, bundle)
    assert read_submission({"a.ipynb": loose("import otter", RIGHT["generate_data"])}, bundle)


def test_ols_as_students_really_hand_it_in(tmp_path, ols_bundle):
    right = ols_notebook(before=["print(1", "1 / 0"])
    data = json.dumps(right, indent=1).encode()
    document = nbformat.from_dict(right | {"nbformat_minor": 4})
    for cell in document.cells:
        cell.pop("id", None)
        cell.source = "".join(cell.source)
    release = ROOT / "student_release" / "ols"
    beside = {
        f"ols/{path.relative_to(release).as_posix()}": path.read_bytes()
        for path in release.rglob("*")
        if path.is_file()
    }
    heavy = ols_notebook(after=["1"])
    heavy["cells"][-1]["outputs"] = [{"output_type": "stream", "text": "x" * (30 << 20)}]
    wrong = json.dumps(ols_notebook(predict="def predict(X, beta):\n    return 0")).encode()
    full_marks = {
        "bom.ipynb.txt": b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        "utf16.IPYNB": data.decode().encode("utf-16"),
        "ols (1).ipynb.json": json.dumps({"cells": right["cells"]}).encode(),
        "version3.ipynb": nbformat.writes(copy.deepcopy(document), 3).encode(),
        "heavy.ipynb": json.dumps(heavy).encode(),
        **{f"{name}.py": write(document).encode() for name, write in EXPORTERS.items()},
        "folder.zip": zipped(
            beside
            | {"ols/ols-Copy1.ipynb": data, "ols/Untitled.ipynb": loose("predict = 1")}
            | {"ols/.ipynb_checkpoints/ols-checkpoint.ipynb": wrong, "__MACOSX/._ols.ipynb": b""}
        ),
    }
    unreadable = {
        "empty.ipynb": b"",
        "cut.ipynb": data[:-99],
        "conflict.ipynb": CONFLICT.encode() + data,
        "page.html": b"<html>",
        "print.pdf": b"%PDF-1.7",
        "other.ipynb": WORKED,
        "other unnamed.ipynb": saved(name=None),
        "two.zip": zipped({"ols.ipynb": data, "ols (1).ipynb": wrong}),
    }
    write_files(tmp_path / "class", full_marks | unreadable)
    autograder("grade", ols_bundle, "class", "--out", "out", "--jobs", 1, cwd=tmp_path)
    rows, results = read_grades(tmp_path / "out"), read_results(tmp_path / "out")
    for name in full_marks:
        questions = results[name.partition(".")[0]]["grading"]["questions"]
        assert [each["score"] / each["possible"] for each in questions] == [1] * 4, name
    for name in unreadable:
        row = rows[name.partition(".")[0]]
        assert (row["status"], row["total"], name in row["reason"]) == ("unreadable", "", True)


def read_or_refuse(files):
    """Whatever is read can be stored; the only other outcome is a reason that can be."""
    try:
        return to_json(read_submission(files, STOCK))
    except Unreadable as error:
        return str(error).encode()


any_text = st.text(st.characters(codec=None), max_size=8)
keys = st.sampled_from(["cell_type", "source", "metadata", "otter", "tests", "tags", "attachments"])
any_json = st.recursive(
    st.none() | st.integers() | any_text | st.just("code"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(keys, any_json), any_json)
def test_any_json_is_read_or_refused(changes, metadata):
    document = {"cells": [code_cell(HALVE) | changes], "metadata": metadata}
    assert read_or_refuse({"a.ipynb": json.dumps(document).encode()})


@settings(seeded, max_examples=400)
@given(
    st.sampled_from([WORKED, nested(2), tarred({"a.ipynb": WORKED})]),
    st.integers(0, 10_000),
    st.integers(0, 8),
    st.binary(max_size=8),
)
def test_any_damage_is_read_or_refused(data, place, length, noise):
    place %= len(data)
    assert read_or_refuse({"a.zip": data[:place] + noise + data[place + length :]})


@seeded
@given(st.lists(st.sampled_from([*'\n\n"#\\ (x', '"""', "# %%", "# In[1]:", "\n\n"])))
def test_no_scratch_text_loses_the_code_before_it(pieces):
    script = f"# Initialize Otter\n{HALVE}\n\nx\n{''.join(pieces)}"
    cells = read_submission({"a.py": script.encode()}, STOCK).cells
    assert any(HALVE in cell.source for cell in cells if cell.kind == "code")


@seeded
@given(st.lists(st.lists(st.sampled_from(["a", "A", "..", ".", ""]) | any_text).map("/".join)))
@example(["a", "a/b", "/b", "b/../../c"])
def test_any_names_can_be_written_inside_one_folder(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("work")
    files = read_submission(dict.fromkeys(names, b"1") | {"s.ipynb": WORKED}, STOCK).files
    assert all((folder / name).resolve().is_relative_to(folder) for name in files)
    written = [path for path in write_files(folder, files).rglob("*") if path.is_file()]
    assert len(written) == len(files)


def test_equal_notebooks_with_different_helpers_are_different_work():
    imports = saved("from helper import double")
    files = {"a/sums.ipynb": imports, "b/sums.ipynb": imports, "a/helper.py": DOUBLE.encode()}
    assert read_submission(files | {"b/helper.py": DOUBLE.encode()}, OURS).name == "sums.ipynb"
    for other in {"b/helper.py": b"double = abs"}, {}:
        with pytest.raises(Unreadable, match=r"a/sums\.ipynb, b/sums\.ipynb"):
            read_submission(files | other, OURS)


def test_a_students_own_test_file_is_not_their_work():
    files = {"sums.py": f"{DOUBLE}\n{HALVE}".encode(), "try.py": b"from sums import double, halve"}
    assert read_submission(files, OURS).name == "sums.py"


def test_a_written_answer_is_never_set_aside(ols_bundle):
    def ols(essay=False, **options):
        text = json.dumps(ols_notebook(**options))
        return (text.replace("Type your answer here", "My essay") if essay else text).encode()

    bundle, script = Bundle.load(ols_bundle), "\n".join(RIGHT.values()).encode()
    assert read_submission({"a.ipynb": ols(), "b.ipynb": ols(True)}, bundle).name == "b.ipynb"
    assert read_submission({"a.ipynb": ols(answers={}), "b.py": script}, bundle).name == "b.py"
    for files in (
        {"essay.ipynb": ols(True, answers={}), "code.py": script},
        {"essay.ipynb": ols(True, answers={}), "code.ipynb": ols()},
        {"essay.ipynb": ols(True)[:-9], "code.ipynb": ols()},
    ):
        with pytest.raises(Unreadable, match=r"essay\.ipynb"):
            read_submission(files, bundle)
