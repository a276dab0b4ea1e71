"""Which cells of a notebook run, and for how long, as far as its text decides that."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from autograder.model.cell_analysis import analyze
from autograder.model.dataflow import Dependencies, effects
from autograder.model.submission import Cell


class Schedule:
    """`given` are the instructor's code cells, and `functions` what reference checks take."""

    def __init__(
        self, cells: Iterable[Cell], given: Collection[str], functions: Collection[str]
    ) -> None:
        self._given, self._functions = given, functions
        # By number, the cells that run or that otter checks after. Only code has a source here.
        self.cells = {
            number: cell if cell.kind == "code" else Cell("code", "", cell.checks)
            for number, cell in enumerate(cells, 1)
            if not cell.ignored and (cell.checks or (cell.kind == "code" and cell.source.strip()))
        }

    def is_given(self, cell: Cell) -> bool:
        return cell.source.strip() in self._given

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies.of_cells([cell.source for cell in self.cells.values()])

    @cached_property
    def last_deciding_cell(self) -> int:
        """After it, no check moves a question's state, and no definition replaces an answer."""
        sources = (cell.source for cell in self.cells.values())
        if any("check" in source and analyze(source).defers_check for source in sources):
            return max(self.cells)
        return next((n for n, cell in reversed(self.cells.items()) if self._decides(cell)), 0)

    def _decides(self, cell: Cell) -> bool:
        if cell.checks or (found := analyze(cell.source)).checks or found.may_check:
            return True
        if self.is_given(cell):
            return False
        defined = {name for effect in effects(cell.source) for name in effect.defines}
        return bool(defined and defined & self.dependencies.of(self._functions))

    def unneeded(self) -> set[int]:
        """The given cells that may be skipped if no question is graded at the end.

        The student's own cells still run, for their errors, and so do those that they use.
        """
        closing = [(n, cell) for n, cell in self.cells.items() if n > self.last_deciding_cell]
        used: set[str] = set()
        unneeded = set()
        for number, cell in reversed(closing):
            writes = (effect.writes for effect in effects(cell.source))
            if self.is_given(cell) and all(map(used.isdisjoint, writes)):
                unneeded.add(number)
            elif reads := {name for effect in effects(cell.source) for name in effect.reads}:
                used |= self.dependencies.of(reads) - self._modules
        return unneeded

    @cached_property
    def _modules(self) -> set[str]:
        """Those imported before the closing cells, which `plt.show()` there does not change."""
        earlier = (cell for n, cell in self.cells.items() if n <= self.last_deciding_cell)
        return {name for cell in earlier for name in analyze(cell.source).module_names}

    def seconds_for(
        self, cell: Cell, usual: float, limits: Mapping[frozenset[str], float]
    ) -> float:
        """`limits` are questions' own, by their names. A longer one covers the answer's cells."""
        longer = (
            seconds
            for names, seconds in limits.items()
            if seconds > usual
            and any(effect.writes & self.dependencies.of(names) for effect in effects(cell.source))
        )
        return max(longer, default=usual)
