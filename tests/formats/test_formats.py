import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from edgesig.errors import EdgesigError
from edgesig.formats.reading import MAX_FILE_BYTES, MAX_SAMPLES, FormatError
from edgesig.formats.signatures import read_signature
from tests.support import formats
from tests.support.data import shared
from tests.support.formats import MS, SECOND_STROKE, N


def strokes(ink):
    return int((np.diff(ink.down.astype(int), prepend=0) > 0).sum())


@pytest.mark.parametrize(
    ("content", "second_sample"),
    [
        (formats.mcyt(), (0.01, 10.5, 20.01, True, 110 / 1023, 330, 55)),
        (formats.svc(), (0.01, 10.5, 20.01, True, 110 / 1023, 135, 62)),
        (formats.svc(task=1), (0.01, 10.5, 20.01, True, None, None, None)),
        (formats.susig(), (0.01, 2.625, 5.0025, True, 110 / 1023, None, None)),
        (formats.sigcomp(), (0.005, 10.5, 20.01, True, 110 / 1023, 135, 62)),
        (
            formats.sigcomp(f"NFI-00101001.hwr\tsamples: {N}\n"),
            (0.005, 10.5, 20.01, True, 110 / 1023, 135, 62),
        ),
        (formats.iso(), (0.005, 1050 / 16.384, -2001 / 16.384, True, 110 / 512, None, None)),
        (formats.iso(force=b"\0"), (0.005, 1050 / 16.384, -2001 / 16.384, True, None, None, None)),
        (formats.sample_json(), (0.01, 10.5, 20.01, True, 0.11, None, None)),
        (formats.signature_pad(2), (0.01, 104 * 25.4 / 96, 12.7, True, None, None, None)),
        (formats.signature_pad(3), (0.01, 104 * 25.4 / 96, 12.7, True, None, None, None)),
        (formats.signature_pad(5), (0.01, 104 * 25.4 / 96, 12.7, True, 0.11, None, None)),
        (formats.signature_pad(5, [0.5] * N), (0.01, 104 * 25.4 / 96, 12.7, True, None, None, None)),
    ],
    ids=lambda value: "",
)
def test_every_format_gives_the_same_units(read, content, second_sample):
    assert read(content).samples()[1] == pytest.approx(second_sample)


def test_mcyt_pressure_is_clipped_and_zero_is_the_air(read):
    ink = read(formats.mcyt(pressure=[0, 1024, 511.5, *formats.COUNTS_PRESSURE[3:]]))
    assert ink.column("pressure")[:3].tolist() == [0, 1, 0.5]
    assert ink.down[:3].tolist() == [False, True, True]


@pytest.mark.parametrize("make", [formats.svc, formats.susig, formats.signature_pad])
def test_formats_without_air_get_a_lift_after_each_stroke(read, make):
    ink = read(make())
    assert np.flatnonzero(~ink.down).tolist() == [SECOND_STROKE, N + 1]
    assert_allclose(ink.column("t")[ink.down], MS / 1000)
    assert (np.diff(ink.column("t")) > 0).all()


@pytest.mark.parametrize(
    "fault",
    [
        np.resize([0, 0, -10, 5, -20, 0], N) * (np.arange(N) % SECOND_STROKE > 0),
        4294967 * (np.arange(N) >= 5),
        -4294967 * (np.arange(N) >= SECOND_STROKE),
        4294967 * (np.arange(N) == SECOND_STROKE),
    ],
    ids=["jitter", "wrap in a stroke", "wrap in the pause", "spike"],
)
def test_susig_clock_is_repaired_and_keeps_its_pause(read, fault):
    ink = read(formats.susig(MS + fault))
    assert_allclose(ink.column("t")[ink.down], MS / 1000, atol=0.001)


def test_a_dot_and_a_very_long_signature_are_readable(read):
    assert strokes(read('[[{"time": 5, "x": 1, "y": 2}]]')) == 1
    assert read(formats.susig(MS + 95_000 * (MS > 200))).column("t")[-1] > 95


@pytest.mark.parametrize("make", formats.EVERY_FORMAT)
def test_a_truncated_file_is_refused(refusal, make):
    assert "truncated" in refusal(make()[:-9])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "unknown format"),
        (b"Dear Sir,\nplease find attached", "unknown format"),
        (b"0" * (MAX_FILE_BYTES + 1), "limit of 8 MiB"),
        (b"," * 100_000, "limit of 10,000 characters"),
        (b"t,x,y,down\n" + b"0,0,0,1\n" * (MAX_SAMPLES + 1), "limit of 100,000 samples"),
        (b"999999999\n1 2 3 1\n", "limit of 100,000 samples"),
        (formats.mcyt(pressure=np.nan), "NaN"),
        (formats.svc().replace(b"1050", b"nan"), "NaN"),
        (formats.svc().replace(b"1050", b"1e300"), "above the limit"),
        (formats.signature_pad(pressure=[np.nan] * N), "broken"),
        (formats.signature_pad(pressure=formats.COUNTS_PRESSURE), "pressure must be from 0 to 1"),
        (formats.signature_pad(ms=MS / 1000), "must be in milliseconds"),
        (b"[" * 100_000, "not the list of strokes"),
        (b"[" + b"[]," * 400_000 + b"[]]", "limit of 100,000 samples"),
        (b"X, Y, TStamp" + b" " * 1_000_000, "limit of 10,000 characters"),
        (b"[]", "no samples"),
        (b'{"name": "a package"}', "not the list of strokes"),
        (b'[[{"time": true, "x": 1, "y": 2}]]', "at `$[0][0].time`"),
        (formats.iso(version=b"020\0"), "2007 edition"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "gone.csv", tmp_path):
        with pytest.raises(EdgesigError, match=path.name):
            read_signature(path)


def test_real_iso_record():
    ink = read_signature(shared("formats", "iso19794-7-asNEW.sign"))
    assert len(ink) == 137
    assert ink.samples()[0][:4] == pytest.approx((0, 699 / 11.812, -313 / 11.812, False))
    assert ink.column("pressure").max() == 425 / 512


@pytest.mark.parametrize("version", [3, 5])
def test_real_signature_pad_drawing(version):
    ink = read_signature(shared("formats", f"signature_pad-v{version}-face.json"))
    assert (strokes(ink), ink.down.sum(), ink.channels) == (3, 18, frozenset())


def test_real_pen_recordings():
    assert strokes(read_signature(shared("recordings", "wacom-intuos4-drag.evemu"))) == 1
    with pytest.raises(EdgesigError, match=r"genius-i405x-hover\.evemu: the recording holds no ink"):
        read_signature(shared("recordings", "genius-i405x-hover.evemu"))


@pytest.mark.parametrize("saved", formats.EVERY_FORMAT)
def test_a_file_s_bytes_read_as_the_file_does(read, saved):
    assert (read_signature(saved()).rows == read(saved()).rows).all()


@pytest.mark.parametrize("saved", [formats.signature_pad, formats.sample_json])
def test_parsed_json_reads_as_the_file_does(read, saved):
    assert (read_signature(json.loads(saved())).rows == read(saved()).rows).all()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        ([], "no samples"),
        (None, "signature_pad"),
        (object(), "expected a path"),
        (formats.signature_pad().decode(), "taken for a path"),
    ],
)
def test_what_is_no_signature_is_refused_with_the_cause(source, cause):
    with pytest.raises(FormatError, match=cause):
        read_signature(source)


@pytest.mark.parametrize(
    "export",
    [
        '{"lines": [[[1, 2], [3.5, 4]], [[5, 6]]]}',
        '[{"points": [{"x": 1, "y": 2, "time": null}]}]',
        '[{"x": 1, "y": 2, "down": true}]',
        '[{"drawMode": true, "paths": [{"x": 1, "y": 2}]}]',
        "[[1, 2, 0.5], [3, 4, 0.6]]",
        '<?xml version="1.0"?><!DOCTYPE svg><svg><path d="M 1 2"/></svg>',
        "data:image/png;base64,iVBORw0KGgo=",
        b"\x89PNG\r\n\x1a\n",
    ],
)
def test_a_shape_without_times_is_refused_for_that(refusal, export):
    assert "times are missing" in refusal(export)


@pytest.mark.parametrize("export", ['[{"x": 1, "y": 2, "timestamp": 3}]', "[[1, 2, 1700]]", '{"name": "Al"}'])
def test_other_unknown_json_is_not_said_to_lack_times(refusal, export):
    assert "times are missing" not in refusal(export)
