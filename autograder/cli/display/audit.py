"""An audit as the terminal shows it."""

import textwrap

from autograder.authoring.audit.auditor import Audit, Tally
from autograder.cli.display.terminal import say

_WIDTH = 100
_COLUMNS = ("points", "blank", "right", "mistakes", "hints", "mutants", "equiv.", "seeds")


def show_audit(audit: Audit) -> None:
    verdict = "passed" if audit.passed else "FAILED"
    if audit.survivors:
        verdict += f"; {len(audit.survivors)} mutant(s) survive"
    say(f"{audit.name}: {verdict}", "bold")
    if audit.rows:
        _show_table(audit)
    for mutant in audit.survivors:
        say(f"\n{mutant.cell}: this mutant gets full marks.")
        # A long statement is shown from shortly before its change.
        pairs = enumerate(zip(mutant.old, mutant.new, strict=False))
        change = next((at for at, (a, b) in pairs if a != b), len(mutant.new))
        start = max(change - _WIDTH // 2, 0) if len(mutant.old) > _WIDTH else 0
        for sign, code, style in (("-", mutant.old, "red"), ("+", mutant.new, "green")):
            before, after = "..." if start else "", "..." if len(code) > start + _WIDTH else ""
            if code:
                say(f"  {sign} {before}{code[start : start + _WIDTH]}{after}", style)
    if audit.survivors:
        say(
            "\nAdd a test for each. If one is as right as the solution, put a line into its cell "
            f"such as:\n  # EQUIVALENT: {audit.survivors[0].label}"
        )
    for title, texts, style in (("Note", audit.notes, ""), ("Fault", audit.faults, "red")):
        for text in texts:
            say(f"{title}: {textwrap.indent(text, '    ').strip()}", style)
    say()


def _show_table(audit: Audit) -> None:
    """A rich table would cut long names to the terminal's width, also in a log."""
    lines = [["question", *_COLUMNS]]
    for name, row in audit.rows.items():
        graded = map(_ratio, (row.right, row.mistakes, row.hints, row.mutants))
        points = f"{row.possible:g}", f"{row.untouched:g}"
        lines.append([name, *points, *graded, str(row.equivalent), _ratio(row.seeds)])
    first, *widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *counts in lines:
        say("  ".join([f" {name:{first}}", *map(str.rjust, counts, widths)]))


def _ratio(tally: Tally) -> str:
    return f"{tally.good}/{tally.total}" if tally.total else "-"
