import re
import stat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from edgesig.formats.signature_csv import parse_csv, parse_plain_csv, write_csv
from edgesig.formats.signatures import read_signature
from edgesig.ink.cleaning import clean
from edgesig.ink.samples import Ink
from tests.support import formats

CLEAN = formats.csv().decode()
HEADER, *ROWS = CLEAN.splitlines()


def table(header, rows=ROWS):
    return "\n".join([header, *rows])


def scaled(column, factor):
    cells = [row.split(",") for row in ROWS]
    return [
        ",".join([*row[:column], f"{float(row[column]) * factor:g}", *row[column + 1 :]]) for row in cells
    ]


def with_times(times):
    return table("t,x,y,down", [f"{t},{n},0,1" for n, t in enumerate(times)])


AS_SAVED = {
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"[\d.]+", lambda number: f'"{number[0].replace(".", ",")}"', CLEAN),
    "case and spacing": table(" T , X,Y , Pen Down,PRESSURE "),
    "order": "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
    "title": ('Unterschrift "Müller, 3. Versuch\n\n2024\n' + CLEAN).encode("cp1252"),
    "number as title": "2024\n" + CLEAN,
    "bracketed title": "[Signature]\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "empty columns": "\n".join(f",{line},," for line in CLEAN.splitlines()),
    "other column": table(HEADER + ",note", [row + ",fine" for row in ROWS]),
    "unused channel": table(HEADER + ",azimuth"),
    "repeated header": table(HEADER, [*ROWS[:5], HEADER, *ROWS[5:]]),
    "TRUE": CLEAN.replace(",1,", ",TRUE,"),
    "milliseconds, named": table("t (ms),x [mm],y [mm],down,pressure", scaled(0, 1000)),
    "units row of dashes": table(HEADER, ["-,-,-,-,-", *ROWS]),
    "units row": table(HEADER, ["ms,mm,mm,-,0-1", *scaled(0, 1000)]),
}


@pytest.mark.parametrize("how", AS_SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, how):
    ink, clean = read(AS_SAVED[how]), read(CLEAN)
    assert ink.channels == clean.channels == {"pressure"}
    assert_allclose(ink.rows, clean.rows, rtol=1e-15)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(HEADER, scaled(0, 1000)), "milliseconds"),
        (table(HEADER, scaled(0, 1 / 86400)), "must be in seconds"),
        (table(HEADER, scaled(4, 1023)), "line 2: found 102.3, but pressure must be from 0 to 1"),
        (table(HEADER, scaled(3, 2)), "down must be 1 or 0"),
        (table(HEADER, ROWS[::-1]), "backwards"),
        (with_times([0] * 20), "same time"),
        (CLEAN.replace(".", ","), "line 2: 9 values under 5 headings"),
        (CLEAN.replace(",", ";").replace("10.5", "1.010,5"), "line 3: 'x' mixes commas and points"),
        (CLEAN.replace("10.5", "NaN"), "line 3: 'x' is 'NaN'"),
        (CLEAN.replace("10.5", "1_0"), "line 3: 'x' is '1_0'"),
        (CLEAN.replace("10.5", ""), "line 3: 'x' is missing"),
        (CLEAN.replace("10.5", '"10.5'), "broken quoting"),
        (table("t,x,y,down,pressure_raw"), "'pressure_raw' is unknown"),
        (table("t,x (ms),y (ms),down,pressure"), "the unit 'ms' of 'x'"),
        (table("t,x,y,down,X"), "two columns both give 'x'"),
        (table("t,x,why,down,pressure"), "lacks the column 'y'"),
        ("t,x,y\n0,1,2", "needs a 'down' or a 'pressure' column"),
        (HEADER, "no samples"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_an_ambiguous_or_broken_file_is_refused_with_its_cause(refusal, content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize("header", [HEADER, "t,x (px),y (px),down,pressure"])
def test_positions_may_be_in_any_unit(read, header):
    assert read(table(header, scaled(1, 100))).samples()[-1].x == 2150


def test_the_quick_reader_and_the_tolerant_one_agree():
    assert_array_equal(parse_plain_csv(CLEAN).rows, parse_csv(CLEAN).rows)
    shifted = table(HEADER, [ROWS[0] + ",0.01", ROWS[1].partition(",")[2], *ROWS[2:]])
    assert parse_plain_csv(shifted) is None


def test_pressure_tells_contact_where_down_is_missing(read):
    assert read("t,x,y,pressure\n0,0,0,0\n.01,1,1,.2\n.02,2,2,.3").down.tolist() == [False, True, True]


@pytest.mark.parametrize("constant", [0, 0.5, 1])
def test_a_constant_pressure_is_no_pressure(read, constant):
    ink = read(table(HEADER, [f"{n / 100},{n},0,{n % 2},{n % 2 * constant}" for n in range(20)]))
    assert (ink.channels, ink.down.sum()) == (frozenset(), 10)


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ([0, 0.01, 0.01, 0.03, 0.04], [0, 0.01, 0.02, 0.03, 0.04]),
        ([0, 0.01, 0.02, 0.015, 0.04, 0.05], [0, 0.01, 0.02, 0.03, 0.04, 0.05]),
        ([0, 0.01, 0.02, 0.02, 1, 1.01], [0, 0.01, 0.02, 0.03, 1, 1.01]),
        ([9, 9.01, 9.02, 0, 0.01, 0.01], [9, 9.01, 9.02, 9.03, 9.04, 9.05]),
    ],
    ids=["repeat", "step back", "repeat before a pause", "reset"],
)
def test_a_broken_clock_is_repaired(read, written, repaired):
    assert_allclose(read(with_times(written)).column("t"), repaired)


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=10))
def test_a_repaired_clock_always_rises(milliseconds):
    ink = clean(Ink.from_columns(np.array(milliseconds) / 1000, 0, 0, True))
    assert (np.diff(ink.column("t")) > 0).all()


@pytest.mark.parametrize("make", formats.EVERY_FORMAT)
def test_written_csv_is_private_and_reads_back_exactly(read, tmp_path, make):
    ink, path = read(make()), tmp_path / "out.csv"
    write_csv(ink, path)
    assert_array_equal(read_signature(path).rows, ink.rows)
    assert read_signature(path).channels == ink.channels
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
