"""The product's own signature format."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np

from edgesig.formats.reading import MAX_SAMPLES, FormatError, check_numbers, check_sample_count
from edgesig.formats.tables import Cells, Table, find_table, split_heading
from edgesig.ink.clock import check_pace
from edgesig.ink.pressure import MAX_PRESSURE, MIN_PRESSURE, RANGE_RULE
from edgesig.ink.samples import COLUMNS, Array, Ink
from edgesig.private import write_private
from firmware_io.sample import OPTIONAL_CHANNELS

_COLUMN_OF_HEADING = {name: name for name in COLUMNS} | {
    "time": "t",
    "timestamp": "t",
    "p": "pressure",
    "force": "pressure",
    "pendown": "down",
    "elevation": "altitude",
}
_PLAIN_HEADER = re.compile(r"(t,x,y,down(?:,pressure)?(?:,azimuth)?(?:,altitude)?)\r?\n")
_LENGTHS = {"mm": 1.0, "cm": 10.0, "in": 25.4} | dict.fromkeys(["px", "pixels", "counts"], 1.0)
_ANGLES = {"deg": 1, "degrees": 1, "°": 1, "rad": 180 / np.pi}
_UNITS: dict[str, dict[str, float]] = {
    "t": {"s": 1, "sec": 1, "seconds": 1, "ms": 0.001, "milliseconds": 0.001},
    "x": _LENGTHS,
    "y": _LENGTHS,
    "down": {"1or0": 1, "1/0": 1, "0/1": 1},
    "pressure": {"01": 1, "0to1": 1, "0..1": 1, "0–1": 1, "%": 0.01},
    "azimuth": _ANGLES,
    "altitude": _ANGLES,
}
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_DECIMAL_POINT = str.maketrans({",": ".", "−": "-", "_": "?"})  # Python would take 1_0 for 10


def write_csv(ink: Ink, path: Path) -> None:
    """Private and atomic. Every digit is kept, so that the file scores exactly as the ink does."""
    names = [name for name in COLUMNS if name in ink.channels or name not in OPTIONAL_CHANNELS]
    columns = [(ink.down.astype(int) if name == "down" else ink.column(name)).tolist() for name in names]
    lines = [",".join(names), *(",".join(map(repr, row)) for row in zip(*columns, strict=True)), ""]
    write_private(path, "\n".join(lines).encode())


def parse_plain_csv(text: str) -> Ink | None:
    """Reads what `write_csv` writes, many times faster than `parse_csv` does. None for anything else."""
    header = _PLAIN_HEADER.match(text)
    if not header or text.count("\n") > MAX_SAMPLES:
        return None
    names = header[1].split(",")
    as_json = "[[" + text[header.end() :].rstrip().replace("\n", "],[") + "]]"
    try:
        rows = msgspec.json.decode(as_json, type=list[tuple[(float,) * len(names)]])  # type: ignore[misc]
    except (msgspec.DecodeError, UnicodeError):
        return None
    values = check_numbers(np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(names)))
    return _checked_ink(dict(zip(names, values.T, strict=True)), range(2, len(rows) + 2))


def parse_csv(text: str) -> Ink:
    table = find_table(
        text, lambda heading: _COLUMN_OF_HEADING.get(split_heading(heading)[0]), required=("t", "x", "y")
    )
    _check_headings(table)
    rows = list(islice(table.rows, MAX_SAMPLES + 1))
    units = table.units
    if rows and (below := _units_row(rows[0][1])) is not None:
        units, rows = units | below, rows[1:]
    check_sample_count(len(rows))
    lines = [line for line, _ in rows]
    columns: dict[str, Array] = {}
    for name in table.columns:
        cells = [row[name] for _, row in rows]
        if any(cells) or name not in OPTIONAL_CHANNELS:
            columns[name] = _numbers(name, cells, lines) * _unit(name, units.get(name))
    return _checked_ink(columns, lines)


def _checked_ink(columns: dict[str, Array], lines: Sequence[int]) -> Ink:
    check_pace(columns["t"], "'t' must be in seconds; if it is in milliseconds, head the column 't (ms)'")
    if "pressure" in columns:
        pressure = columns["pressure"]
        _refuse((pressure < MIN_PRESSURE) | (pressure > MAX_PRESSURE), pressure, lines, RANGE_RULE)
        columns.setdefault("down", pressure > 0)
    if "down" not in columns:
        raise FormatError("it needs a 'down' or a 'pressure' column, to tell when the pen touches")
    down = columns["down"]
    _refuse((down != 0) & (down != 1), down, lines, "down must be 1 or 0")
    return Ink.from_columns(**columns)


def _check_headings(table: Table) -> None:
    """Other columns are passed over, but not one whose loss would silently change the score."""
    for heading in table.unknown:
        for name in set(COLUMNS) - set(table.columns):
            if name[:4] in heading.lower():
                raise FormatError(f"the column '{heading}' is unknown; if it is '{name}', name it so")


def _units_row(cells: Cells) -> dict[str, str] | None:
    """Some people put the units in a row of their own, under the header."""
    units = {name: re.sub(r"[\s()\[\]-]", "", cell).lower() for name, cell in cells.items()}
    if units["x"] not in _LENGTHS and cells["x"] != "-":
        return None
    return {name: unit for name, unit in units.items() if unit}


def _unit(name: str, unit: str | None) -> float:
    if unit is None:
        return 1
    if unit not in _UNITS[name]:
        raise FormatError(f"the unit '{unit}' of '{name}' is unknown; use {next(iter(_UNITS[name]))}")
    return _UNITS[name][unit]


def _numbers(name: str, cells: list[str], lines: list[int]) -> Array:
    if name == "down":
        cells = [_TRUTHS.get(cell.lower(), cell) for cell in cells]
    with_comma = next((index for index, cell in enumerate(cells) if "," in cell), None)
    if with_comma is not None and any("." in cell for cell in cells):
        raise FormatError(
            f"line {lines[with_comma]}: '{name}' mixes commas and points, as in '{cells[with_comma][:40]}'; "
            "use one decimal mark and no thousands separator"
        )
    values = np.array([_number(cell) for cell in cells])
    if (bad := np.flatnonzero(~np.isfinite(values))).size:
        line, cell = lines[bad[0]], cells[bad[0]]
        cause = f"is '{cell[:40]}', not a finite number" if cell else "is missing; is the file truncated?"
        raise FormatError(f"line {line}: '{name}' {cause}")
    return check_numbers(values)


def _number(cell: str) -> float:
    try:
        return float(cell.translate(_DECIMAL_POINT))
    except ValueError:
        return np.nan


def _refuse(wrong: Array, values: Array, lines: Sequence[int], rule: str) -> None:
    if wrong.any():
        first = int(wrong.argmax())
        raise FormatError(f"line {lines[first]}: found {values[first]:g}, but {rule}")
