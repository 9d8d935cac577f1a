"""CSV as people and spreadsheets save it: any separator, and anything above the header."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from edgesig.formats.reading import FormatError

MAX_LINES_TO_HEADER = 100
MAX_LINE_LENGTH = 10_000
_SEPARATORS = ",;\t| "
_LONG_LINE = re.compile(rf"(?<![^\r\n])[^\r\n]{{{MAX_LINE_LENGTH}}}")
_UNIT = re.compile(r"(.*?)[(\[](.*)[)\]]")


Cells = dict[str, str]  # by column; stripped


@dataclass(frozen=True)
class Table:
    positions: dict[str, int]  # of the known columns
    units: dict[str, str]  # from headings such as `t (ms)`
    headings: list[str]
    separator: str
    header_line: int
    records: Iterator[tuple[int, list[str]]]  # each with the number of its last line; stripped; none empty

    @property
    def columns(self) -> list[str]:
        return list(self.positions)

    @property
    def unknown(self) -> list[str]:
        return [heading for at, heading in enumerate(self.headings) if at not in self.positions.values()]

    @property
    def rows(self) -> Iterator[tuple[int, Cells]]:
        """The records' known columns."""
        for line, record in self.records:
            if surplus := self.surplus(record):
                raise FormatError(f"line {line}: {surplus}")
            yield line, self.cells(record)

    def cells(self, record: list[str]) -> Cells:
        return {name: record[at] if at < len(record) else "" for name, at in self.positions.items()}

    def surplus(self, record: list[str]) -> str | None:
        """What to say of a record that is wider than the header."""
        if not any(record[len(self.headings) :]):
            return None
        return (
            f"{len(record)} values under {len(self.headings)} headings; "
            f"put quotes around a value that holds {self.separator!r}"
        )


def find_table(text: str, column_of: Callable[[str], str | None], required: tuple[str, ...]) -> Table:
    """`column_of` takes a `plain_heading`, and names its column if it is a known one."""
    if _LONG_LINE.search(text):
        raise FormatError(f"not a table: a line is longer than the limit of {MAX_LINE_LENGTH:,} characters")
    lines = io.StringIO(text, newline=None)
    closest: set[str] = set()
    for number, line in enumerate(islice(lines, MAX_LINES_TO_HEADER), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
            names = [column_of(plain_heading(cell)) for cell in cells]
            if set(required) <= set(names):
                positions = _positions(names, number)
                units = {
                    name: unit for name, at in positions.items() if (unit := split_heading(cells[at])[1])
                }
                header = [cell.strip() for cell in cells]
                records = _records(lines, separator, number, header)
                return Table(positions, units, header, separator, number, records)
            closest = max(closest, set(required).intersection(names), key=len)
    missing = [name for name in required if name not in closest]
    if len(missing) == 1:
        raise FormatError(f"its header lacks the column '{missing[0]}'")
    raise FormatError(f"unknown format: found no header with the columns {', '.join(required)}")


def plain_heading(cell: str) -> str:
    """In lower case, and without spaces."""
    return re.sub(r"[\s_#\ufeff-]", "", cell).lower()


def split_heading(cell: str) -> tuple[str, str]:
    """The plain heading, and apart from it the unit or remark that follows it in brackets."""
    heading = plain_heading(cell)
    with_unit = _UNIT.fullmatch(heading[:100])
    return (with_unit[1], with_unit[2]) if with_unit else (heading, "")


def _positions(names: list[str | None], line: int) -> dict[str, int]:
    for name in names:
        if name and names.count(name) > 1:
            raise FormatError(f"line {line}: two columns both give '{name}'; keep one")
    return {name: position for position, name in enumerate(names) if name}


def _records(
    lines: Iterator[str], separator: str, above: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if "".join(row).strip(" \t\xa0\x1a") and cells != header:  # DOS ends a file with 0x1A
                yield above + reader.line_num, cells
    except csv.Error as error:
        raise FormatError(f"line {above + reader.line_num}: broken quoting: {error}") from None
