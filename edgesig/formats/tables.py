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
    columns: list[str]  # the known ones
    units: dict[str, str]  # from headings such as `t (ms)`
    unknown: list[str]  # the other headings
    header_line: int
    rows: Iterator[tuple[int, Cells]]  # each with the number of its last line; no empty rows


def find_table(text: str, column_of: Callable[[str], str | None], required: tuple[str, ...]) -> Table:
    """`column_of` takes a heading in lower case without spaces, and names its column if it is a known one."""
    if _LONG_LINE.search(text):
        raise FormatError(f"not a table: a line is longer than the limit of {MAX_LINE_LENGTH:,} characters")
    lines = io.StringIO(text, newline=None)
    closest: set[str] = set()
    for number, line in enumerate(islice(lines, MAX_LINES_TO_HEADER), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
            headings = [_heading(cell) for cell in cells]
            names = [column_of(heading) for heading, _ in headings]
            if set(required) <= set(names):
                positions = _positions(names, number)
                units = {name: headings[at][1] for name, at in positions.items() if headings[at][1]}
                unknown = [cell.strip() for name, cell in zip(names, cells, strict=True) if not name]
                rows = _rows(lines, separator, number, cells, positions)
                return Table(list(positions), units, unknown, number, rows)
            closest = max(closest, set(required).intersection(names), key=len)
    missing = [name for name in required if name not in closest]
    if len(missing) == 1:
        raise FormatError(f"its header lacks the column '{missing[0]}'")
    raise FormatError(f"unknown format: found no header with the columns {', '.join(required)}")


def _heading(cell: str) -> tuple[str, str]:
    heading = re.sub(r"[\s_#\ufeff-]", "", cell).lower()
    with_unit = _UNIT.fullmatch(heading[:100])
    return (with_unit[1], with_unit[2]) if with_unit else (heading, "")


def _positions(names: list[str | None], line: int) -> dict[str, int]:
    for name in names:
        if name and names.count(name) > 1:
            raise FormatError(f"line {line}: two columns both give '{name}'; keep one")
    return {name: position for position, name in enumerate(names) if name}


def _rows(
    lines: Iterator[str], separator: str, above: int, header: list[str], positions: dict[str, int]
) -> Iterator[tuple[int, Cells]]:
    header = [cell.strip() for cell in header]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if not "".join(row).strip(" \t\xa0\x1a"):  # DOS ends a file with 0x1A
                continue
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise FormatError(
                    f"line {above + reader.line_num}: {len(cells)} values under {len(header)} headings; "
                    f"put quotes around a value that holds {separator!r}"
                )
            if cells != header:
                known = {name: cells[at] if at < len(cells) else "" for name, at in positions.items()}
                yield above + reader.line_num, known
    except csv.Error as error:
        raise FormatError(f"line {above + reader.line_num}: broken quoting: {error}") from None
