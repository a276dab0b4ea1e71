"""An audit as the terminal shows it."""

import textwrap

from autograder.authoring.audit.auditor import Audit, Tally
from autograder.cli.display.terminal import console, printable

_WIDTH = 100
_COLUMNS = ("points", "blank", "right", "mistakes", "hints", "mutants", "equiv.", "seeds")


def show_audit(audit: Audit) -> None:
    survivors = f"; {len(audit.survivors)} mutant(s) survive" * bool(audit.survivors)
    console.print(
        f"{audit.name}: {'passed' if audit.passed else 'FAILED'}{survivors}", style="bold"
    )
    lines = [["question", *_COLUMNS]] * bool(audit.rows)
    for name, row in audit.rows.items():
        graded = map(_ratio, (row.right, row.mistakes, row.hints, row.mutants))
        points = f"{row.possible:g}", f"{row.untouched:g}"
        lines.append([name, *points, *graded, str(row.equivalent), _ratio(row.seeds)])
    # A rich table would cut long names to the terminal's width, also in a log.
    first, *widths = [max(map(len, column)) for column in zip(*lines, strict=True)] or [0]
    for name, *counts in lines:
        console.print(f" {name:{first}}", *map(str.rjust, counts, widths), sep="  ")
    for mutant in audit.survivors:
        console.print(f"\n{mutant.cell}: this mutant gets full marks.")
        # A long statement is shown from shortly before its change.
        pairs = enumerate(zip(mutant.old, mutant.new, strict=False))
        start = next((at for at, (a, b) in pairs if a != b), len(mutant.new)) - _WIDTH // 2
        start = max(start, 0) if len(mutant.old) > _WIDTH else 0
        for sign, code, style in (("-", mutant.old, "red"), ("+", mutant.new, "green")):
            if code:
                shown = "..." * bool(start) + code[start : start + _WIDTH]
                console.print(
                    f"  {sign} {shown}{'...' * (len(code) > start + _WIDTH)}", style=style
                )
    if audit.survivors:
        console.print(
            "\nAdd a test for each. If one is as right as the solution, put a line into its cell "
            f"such as:\n  # EQUIVALENT: {audit.survivors[0].label}"
        )
    for title, texts, style in (("Note", audit.notes, ""), ("Fault", audit.faults, "red")):
        for text in texts:
            console.print(
                f"{title}: {textwrap.indent(printable(text), '    ').strip()}", style=style
            )
    console.print()


def _ratio(tally: Tally) -> str:
    return f"{tally.good}/{tally.total}" if tally.total else "-"
