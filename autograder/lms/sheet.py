"""A CSV file whose cells are written back byte for byte, but for those that were set.

The csv module forgets how each cell was quoted and each line ended, so cells are cut out here.
"""

import json
import re
from dataclasses import dataclass
from itertools import islice


@dataclass
class CsvLine:
    # As in the file, quotes included.
    raw: list[str]
    end: str

    def __getitem__(self, index: int) -> str:
        cell = self.raw[index].strip() if index < len(self.raw) else ""
        if len(cell) > 1 and cell[0] == cell[-1] == '"':
            cell = cell[1:-1].replace('""', '"')
        return cell.strip()

    @property
    def cells(self) -> list[str]:
        return [self[index] for index in range(len(self.raw))]


@dataclass
class Sheet:
    lines: list[CsvLine]
    delimiter: str
    encoding: str

    @classmethod
    def parse(cls, data: bytes, delimiter: str, max_cells: int | None = None) -> "Sheet":
        encoding = json.detect_encoding(data)
        # Bytes of a legacy code page pass through unchanged.
        text = data.decode(encoding, "surrogateescape")
        stop = re.escape(delimiter) + r"\r\n"
        cell = re.compile(rf'((?: *"(?:[^"]++|"")*+")?[^{stop}]*)(\r*\n|[{stop}]|\Z)')
        lines: list[CsvLine] = []
        raw: list[str] = []
        for match in islice(cell.finditer(text), max_cells):
            raw.append(match[1])
            if match[2] != delimiter:
                lines.append(CsvLine(raw, match[2]))
                raw = []
        return cls(lines, delimiter, encoding)

    def put(self, line: CsvLine, index: int, number: str) -> None:
        line.raw += [""] * (index + 1 - len(line.raw))
        quoted = line.raw[index].startswith('"') or all(
            cell.startswith('"') for cell in line.raw if cell
        )
        line.raw[index] = f'"{number}"' if quoted or self.delimiter in number else number

    def to_bytes(self, lines: list[CsvLine], columns: list[int]) -> bytes:
        """A file of only these lines and columns."""

        def text(line: CsvLine) -> str:
            cells = (line.raw[index] if index < len(line.raw) else "" for index in columns)
            return self.delimiter.join(cells) + line.end

        return "".join(map(text, lines)).encode(self.encoding, "surrogateescape")
