"""CSV for spreadsheets, in which users' text never runs as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

LINES_AT_ONCE = 1000
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")


def looks_like_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell))


def as_text_cell(cell: str) -> str:
    return f"'{cell}" if looks_like_formula(cell) else cell


def table_lines(header: Sequence[str], rows: Iterable[Iterable[str | None]]) -> Iterator[str]:
    """The lines of a CSV file."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_ALL)  # so that no separator of another locale splits a cell
    yield ",".join(header) + "\r\n"
    for row in rows:
        writer.writerow([as_text_cell(cell) if cell else "" for cell in row])
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def csv_bytes(lines: Iterator[str]) -> Iterator[bytes]:
    """In large pieces, after the mark that tells a spreadsheet that it is UTF-8."""
    yield codecs.BOM_UTF8
    while piece := "".join(islice(lines, LINES_AT_ONCE)):
        yield piece.encode(errors="replace")
