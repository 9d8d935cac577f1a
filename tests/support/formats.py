"""One short scribble in each format that the product reads, built from the formats' descriptions."""

import json
import struct

import numpy as np

N = 24
SECOND_STROKE = 12
COUNTS_X = 1000 + 50 * np.arange(N)
COUNTS_Y = 2000 + np.arange(N) ** 2
COUNTS_PRESSURE = 100 + 10 * np.arange(N)
MS = 10 * np.arange(N) + 300 * (np.arange(N) >= SECOND_STROKE)


def _lines(header, *columns, indent=""):
    rows = zip(*np.broadcast_arrays(*columns), strict=True)
    return (header + "".join(f"{indent}{' '.join(map(str, row))}\r\n" for row in rows)).encode()


def mcyt(pressure=COUNTS_PRESSURE):
    header = bytearray(b"FPG ".ljust(60, b"\0"))
    for code, offset, value in [("H", 4, 60), ("H", 16, 32), ("I", 26, 5), ("I", 30, N), ("I", 36, 100)]:
        struct.pack_into(f"<{code}", header, offset, value)
    columns = np.broadcast_arrays(COUNTS_X, COUNTS_Y, pressure, -30, 55)
    return bytes(header) + np.column_stack(columns).astype("<f4").tobytes()


def svc(task=2):
    button = (np.arange(N) % SECOND_STROKE > 0).astype(int)
    more = (1350, 620, COUNTS_PRESSURE) if task == 2 else ()
    return _lines(f"{N}\r\n", COUNTS_X, COUNTS_Y, MS + 31275775, button, *more)


def susig(ms=MS):
    end = (np.arange(N) == SECOND_STROKE - 1).astype(int)
    return _lines(
        f"X, Y, TStamp, Pres., EndPts\nDataSize: {N}\n", COUNTS_X, COUNTS_Y, ms, COUNTS_PRESSURE, end
    )


def sigcomp(header=f"NFI-00101001 {N}\n"):
    pressure = COUNTS_PRESSURE * (np.arange(N) != SECOND_STROKE)
    return _lines(header, COUNTS_X, COUNTS_Y, pressure, 1350, 620, indent="\t")


def iso(version=b" 10\0", force=b"\x60\x00\x00\x02\x00"):
    """X and Y at 16,384 counts a metre, 200 Hz, and force from 0 to 512."""
    channels = b"\xc0\xc0" + b"\x80\xf0\x00" * 2 + b"\x84\xbc\x80" + force
    samples = np.column_stack([COUNTS_X + 32768, COUNTS_Y + 32768, COUNTS_PRESSURE]).astype(">u2")
    return b"wrapper" + b"SDI\0" + version + channels + b"\0\0" + N.to_bytes(3, "big") + samples.tobytes()


def signature_pad(version=5, pressure=COUNTS_PRESSURE / 1000, ms=MS):
    points = [{"time": 1523730547109 + ms[n].item(), "x": 96 + 8 * n, "y": 48} for n in range(N)]
    if version >= 4:
        points = [point | {"pressure": float(value)} for point, value in zip(points, pressure, strict=True)]
    strokes = [points[:SECOND_STROKE], points[SECOND_STROKE:]]
    return json.dumps(strokes if version == 2 else [{"points": stroke} for stroke in strokes]).encode()


def samples():
    rows = zip(MS / 1000, COUNTS_X / 100, COUNTS_Y / 100, COUNTS_PRESSURE / 1000, strict=True)
    return [{"t": t, "x": x, "y": y, "down": True, "pressure": p} for t, x, y, p in rows]


def sample_json():
    return json.dumps(samples()).encode()


def csv():
    rows = zip(MS / 1000, COUNTS_X / 100, COUNTS_Y / 100, COUNTS_PRESSURE / 1000, strict=True)
    return ("t,x,y,down,pressure\n" + "".join(f"{t},{x},{y},1,{p}\n" for t, x, y, p in rows)).encode()


EVERY_FORMAT = [mcyt, svc, susig, sigcomp, iso, signature_pad, sample_json, csv]
