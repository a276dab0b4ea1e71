"""Makes the zip to hand in. A release carries a copy, which needs only otter and what it installs.

A kernel is not told which notebook is open, nor whether it is saved. So the export shows a fresh
code in its cell's output, asks for a save, and takes the file in which that code turns up. No other
notebook can hold the code, and neither can an earlier save of this one.
"""

import contextlib
import glob
import hashlib
import html
import json
import re
import secrets
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

# Our key in the metadata of a release, and of its answer cells.
METADATA = "autograder"
SAVE_SECONDS = 30
TEST_SECONDS = 60

_INSTEAD = "save this notebook and hand in its .ipynb file, which is graded in the same way"
_WHY_UNANSWERED = "The cell for the answer is unchanged, empty or gone."
# JupyterLab and Notebook 7 act on such a button; elsewhere the student saves by hand.
_SAVE = """<button hidden id="save-{code}" data-commandlinker-command="docmanager:save"></button>
<script>document.getElementById("save-{code}")?.click()</script>
<p>Waiting for this notebook to be saved. If nothing happens, press Ctrl+S (Cmd+S on a Mac).</p>"""


def export(
    nb_path: str | None = None,
    export_path: str | None = None,
    pdf: bool = True,
    filtering: bool = True,
    pagebreaks: bool = True,
    files: Sequence[str] | None = None,
    display_link: bool = True,
    force_save: bool = False,
    run_tests: bool = False,
    ignore_log: bool = False,
) -> None:
    """Takes `grader.export`'s arguments, but ignores `nb_path`, `display_link` and `force_save`."""
    if "google.colab" in sys.modules:
        print("No zip is made on Colab. Hand in the file from File > Download > Download .ipynb.")
        return
    if not _is_interactive():
        print(f"No zip was made, as no notebook is open. Run this cell in Jupyter, or {_INSTEAD}.")
        return
    if not (saved := _save_open_notebook()):
        print(
            f"No zip was made: this notebook was not saved in {Path.cwd()} while the cell waited.\n"
            "Keep it in that folder, run this cell again, and save while it waits.\n"
            f"Or {_INSTEAD}."
        )
        return
    name, data = saved
    now, notebook = datetime.now(), json.loads(data)
    # Otter's way to name an export, in characters that are safe in a link.
    stem = re.sub(r"[^\w-]+", "_", Path(name).stem)[:50]
    path = Path(export_path or f"{stem}_{now:%Y_%m_%dT%H_%M_%S_%f}.zip")
    entries = {name: data, "__zip_filename__": path.name.encode()}
    entries = _read_files(files or (), ignore_log) | entries
    if pdf:
        entries |= _make_pdf(name, notebook, filtering, pagebreaks)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, content in entries.items():
            archive.writestr(entry, content)

    if questions := _unanswered(notebook):
        _show(f"<b>Unanswered:</b> {html.escape(', '.join(questions))}. {_WHY_UNANSWERED}")
    label = html.escape(path.name)
    link = f'<a href="{quote(path.as_posix())}" download="{label}">{label}</a>'
    _show(
        f"Hand in {link}. It holds {html.escape(name)} as saved at {now:%H:%M:%S}. If you change "
        "anything, run this cell again."
    )
    if run_tests and glob.glob("tests/*.py"):
        print("Running the public tests on that copy, from the top. You need not wait.", flush=True)
        print(_test(path, name))


def digest(cell: dict[str, Any]) -> str:
    """A short hash of a cell's text that ignores its spacing."""
    words = "".join(cell["source"]).split()
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:8]


def _is_interactive() -> bool:
    """Graders and nbconvert run a notebook with nobody at the keyboard, and never save it."""
    from IPython import get_ipython

    request = getattr(get_ipython(), "parent_header", {})
    return bool(request.get("content", {}).get("allow_stdin"))


def _show(markup: str) -> Any:
    from IPython.display import display

    text = html.unescape(re.sub(r"(?s)<script>.*</script>|<[^>]*>", "", markup)).strip()
    return display({"text/html": markup, "text/plain": text}, raw=True, display_id=True)


def _save_open_notebook() -> tuple[str, bytes] | None:
    """The open notebook's file name and content; None if it is not saved in time."""
    code, deadline = secrets.token_hex(8), time.monotonic() + SAVE_SECONDS
    notice = _show(_SAVE.format(code=code))
    seen = set()
    try:
        while time.monotonic() < deadline:
            time.sleep(0.2)
            for name in glob.glob("*.ipynb"):
                # A file may vanish, or be half written.
                with contextlib.suppress(OSError, ValueError):
                    status = Path(name).stat()
                    if (version := (name, status.st_mtime_ns, status.st_size)) not in seen:
                        data = Path(name).read_bytes()
                        if code.encode() in data and json.loads(data):
                            return name, data
                        seen.add(version)
    except KeyboardInterrupt:
        pass
    finally:
        notice.update({"text/plain": ""}, raw=True)
    return None


def _read_files(listed: Sequence[str], ignore_log: bool) -> dict[str, bytes]:
    if missing := [str(name) for name in listed if not Path(name).exists()]:
        _show(f"<b>Missing,</b> so not in the zip: {html.escape(', '.join(missing))}.")
    paths = [path for name in listed for path in (Path(name), *sorted(Path(name).rglob("*")))]
    if not ignore_log:
        paths.append(Path(".OTTER_LOG"))
    return {
        path.as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and {".ipynb_checkpoints", "__pycache__"}.isdisjoint(path.parts)
    }


def _make_pdf(
    name: str, notebook: dict[str, Any], filtering: bool, pagebreaks: bool
) -> dict[str, bytes]:
    from otter.api import export_notebook

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = Path(export_notebook(name, filtering=filtering, pagebreaks=pagebreaks))
        return {path.name: path.read_bytes()}
    except Exception as error:
        advice = notebook["metadata"].get("otter", {}).get("export_pdf_failure_message")
        advice = advice or "That matters only if your course asks for one."
        _show(
            f"The zip has no PDF, as none could be made here. {html.escape(advice)}"
            f"<details><summary>Why </summary><pre>{html.escape(str(error))}</pre></details>"
        )
        return {}


def _unanswered(notebook: dict[str, Any]) -> list[str]:
    """The questions with an answer cell that is as handed out, or with no answer cell filled."""
    blank, filled = set(), set()
    for cell in notebook["cells"]:
        if answer := cell["metadata"].get(METADATA):
            if digest(cell) == answer["blank"]:
                blank.add(answer["question"])
            elif "".join(cell["source"]).strip():
                filled.add(answer["question"])
    questions = notebook["metadata"].get(METADATA, {}).get("questions", [])
    return [name for name in questions if name in blank or name not in filled]


def _test(path: Path, name: str) -> str:
    """Runs the public tests on the zip as otter does, but with a time limit and no warnings."""
    import dill  # type: ignore[import-untyped]
    import psutil

    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results")
        command = [sys.executable, "-m", "otter.check.validate_export", "--tests-dir=./tests"]
        command += [f"--zip-path={path}", f"--nb-arcname={name}", f"--results-path={results}"]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            try:
                child.wait(TEST_SECONDS)
            except (psutil.TimeoutExpired, KeyboardInterrupt):
                with contextlib.suppress(psutil.NoSuchProcess):
                    for process in [*child.children(recursive=True), child]:
                        process.kill()
                return "The tests were stopped, as a cell was still running. The zip is complete."
        if not results.exists():
            return "The tests could not be run on the copy. The zip is complete."
        return str(dill.loads(results.read_bytes()).summary())
