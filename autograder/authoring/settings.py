"""An assignment's otter settings: the course's defaults, its `config_file` and its own."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from autograder.authoring.outline import Outline, ignored_keys, read_json, read_settings
from autograder.authoring.sources import BuildError, Source
from autograder.engine import dependencies
from autograder.model.bundle import CONFIG
from autograder.otter_compat.assign import settings_class

IGNORED_NAMES = {"__pycache__", ".ipynb_checkpoints", ".DS_Store", ".OTTER_LOG", ".git"}
TEXT_FILES = (".py", ".ipynb", ".md", ".txt", ".html")
_LOGIN = ("token", "course_id", "assignment_id")
# Grading settings that are ours, not otter's.
_OURS = ("gradescope_minutes", "gradescope_memory_mb")
_FILE_LISTS = ("files", "autograder_files", "student_files")
HELD_OUT = "held_out_files"


@dataclass(frozen=True)
class OtterSettings:
    # What otter is given. In its lists of files, each folder is replaced by the files in it.
    config: dict[str, Any]
    # The listed files, by their path from the notebook's folder.
    files: dict[str, bytes]
    notes: list[str]
    # Our own grading settings, which otter would drop from the bundle.
    ours: dict[str, Any]
    # Those of `files` that only hidden reference checks may read.
    held_out: tuple[str, ...] = ()

    @property
    def uses_doctests(self) -> bool:
        return bool((self.config.get("tests") or {}).get("ok_format", True))


def gather_settings(source: Source, outline: Outline) -> OtterSettings:
    config: dict[str, Any] = {}
    place, notes = "The notebook", []
    for cell in outline.block("config"):
        own, place = read_settings(cell), str(cell)
        if name := own.pop("config_file", None):
            _overlay(config, _read_yaml(source.folder / str(name), place), str(name))
        _overlay(config, own, place)
    for key in ("tests", "seed", "export_cell"):
        if isinstance(config.get(key), dict):
            notes += ignored_keys(config[key], key, f"{place}, under `{key}`")

    defaults = read_json(source.course / CONFIG) if (source.course / CONFIG).exists() else {}
    given = config.get("generate")
    generate = config["generate"] = defaults | (given if isinstance(given, dict) else {})
    ours = {key: generate.pop(key) for key in _OURS if key in generate}
    notes += ignored_keys(generate, "generate", f"{CONFIG} or `generate`")
    if feature := dependencies.unsupported(generate) or dependencies.unsupported(config):
        raise BuildError(
            f"{place}: the assignment uses {feature}, which autograder does not run. Remove that "
            "setting, or build with `otter assign`."
        )
    seed = config.get("seed") or {}
    if not isinstance(seed, dict):
        raise BuildError(
            f"{place}: `seed` takes `variable`, `autograder_value` and `student_value`."
        )
    for value in (generate.get("seed"), seed.get("autograder_value")):
        if value is not None and not (isinstance(value, int) and 0 <= value < 2**32):
            raise BuildError(
                f"{place}: a seed must be a whole number from 0 to 2**32 - 1, not {value}."
            )
    if login := [key for key in _LOGIN if generate.pop(key, None)]:
        notes.append(f"Left out {', '.join(login)}: nothing logs in or uploads to Gradescope.")
    if pdfs := [key for key in ("solutions_pdf", "template_pdf") if config.pop(key, None)]:
        notes.append(f"No PDF is made for {' or '.join(pdfs)}; `otter assign` makes those.")
    # It would tie `grader.check` to the notebook's name, through a .otter file.
    if config.pop("save_environment", None):
        notes.append("Left out save_environment: nothing is graded from the log.")
    # YAML reads these as numbers and dates.
    if config.get("name"):
        config["name"] = str(config["name"])
    if config.get("python_version") == 3.1:
        config["python_version"] = "3.10"
    config["suppress_no_tests_warning"] = True

    for key in ("requirements", "environment"):
        if isinstance(config.get(key), str):
            config[key] = str(_existing(source.folder, config[key], f"{place}: `{key}`"))
    held_out = _read_files(
        source.folder, config.pop(HELD_OUT, None) or [], f"{place}: `{HELD_OUT}`"
    )
    _refuse_use_by_students(outline, held_out)
    files: dict[str, bytes] = {}
    for key in _FILE_LISTS:
        listed = _read_files(source.folder, config.get(key) or [], f"{place}: `{key}`")
        listed = {name: data for name, data in listed.items() if name not in held_out}
        for name, data in held_out.items():
            if key != "autograder_files" and (copies := [n for n in listed if listed[n] == data]):
                raise BuildError(f"{place}: `{key}` gives out {copies[0]}, a copy of {name}.")
        config[key] = [name for name in listed if key == "student_files" or name not in files]
        files |= listed
    # Stock otter has no way to hold files out, but at least does not release these.
    config["autograder_files"] += held_out
    return OtterSettings(config, files | held_out, notes, ours, tuple(held_out))


def _refuse_use_by_students(outline: Outline, held_out: dict[str, bytes]) -> None:
    for cell in outline.cells.values():
        code = re.sub(r"(?m)^\s*#.*", "", cell.text) if cell.kind == "code" else ""
        for name in held_out if cell.block != "tests" else ():
            if re.search(rf"""["'](\./)?{re.escape(name)}["']""", code):
                raise BuildError(
                    f"{cell} reads {name}, which is held out: only hidden tests can. Have such a "
                    "test read it and pass the data in, or list it under `files` instead."
                )


def _read_yaml(path: Path, place: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise BuildError(f"{place}: its `config_file` cannot be read: {error}") from error
    if not isinstance(found, dict):
        raise BuildError(f"{place}: {path.name} should hold lines of the form `key: value`.")
    return found


def _overlay(config: dict[str, Any], newer: dict[str, Any], place: str) -> None:
    known = settings_class("assignment")
    for key, value in newer.items():
        try:
            if key != HELD_OUT:
                known(require_valid_keys=True).update({key: value})
        except Exception as error:
            if str(key) in vars(known):
                raise BuildError(f"{place}: otter rejects the setting `{key}`. {error}") from error
            raise BuildError(f"{place}: otter 7 has no setting `{key}`. Remove it.") from error
        both = isinstance(value, dict) and isinstance(config.get(key), dict)
        config[key] = config[key] | value if both else value


def _existing(folder: Path, name: object, place: str) -> Path:
    path = Path(os.path.normpath(folder / str(name)))
    if not path.exists():
        raise BuildError(f"{place} names {name}, but {path} does not exist.")
    return path


def _read_files(folder: Path, names: object, place: str) -> dict[str, bytes]:
    files = {}
    for name in names if isinstance(names, list) else [names]:
        top = _existing(folder, name, place)
        if not top.is_relative_to(folder):
            raise BuildError(f"{place} names {name}. Copy or link it into the notebook's folder.")
        walk = os.walk(top, followlinks=True)
        paths = sorted(Path(parent, file) for parent, _, inside in walk for file in inside)
        for path in paths if top.is_dir() else [top]:
            if IGNORED_NAMES.isdisjoint(path.relative_to(top).parts):
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files
