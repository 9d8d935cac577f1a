# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""Cuts a signature's line into pieces, and fits stored pieces to them. Compiled ahead of time.

A piece runs from one corner, where the pen was slowest or was lifted, to a later one. It is stretched until
it moves equally in all directions, which undoes any shear, and resampled by length, which undoes any
retiming. Positions are complex numbers, and a place in the signature is a fractional number of points.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, isfinite, sqrt, sqrtf

Position = cython.typedef(cython.doublecomplex)

# These describe stored entries, which must stay readable. The fixed arrays below are sized by them.
STORED_PIECES = cython.declare(cython.int, 6)
STORED_POINTS = cython.declare(cython.int, 24)
STEP_UNIT = cython.declare(cython.double, 1.0 / 3000)  # of a piece's length: a step fits a signed byte
KEY_POINTS = cython.declare(cython.int, 8)
KEY_SCALE = cython.declare(cython.double, 350)  # a piece's length, in a key's units
SMOOTHINGS = cython.declare(cython.int, 2)
MAX_SLANT = cython.declare(cython.double, 0.98)  # a flat piece is stretched ten times at most

# A leap is a step so many times longer than those two points before and after it, and this much longer still.
LEAP_RATIO = cython.declare(cython.double, 2.5)
MIN_LEAP = cython.declare(cython.double, 0.25)  # of the mean written step

# A piece usually spans a quarter of the signature, but no fewer or more points than these.
MIN_SPAN = cython.declare(cython.double, 25)
MAX_SPAN = cython.declare(cython.double, 60)
# A cut or retimed copy has another usual span, so pieces are from SHORTEST to LONGEST times it.
SHORTEST = cython.declare(cython.double, 0.6)
LONGEST = cython.declare(cython.double, 1.75)

# A corner's depth is the share of its speed that the pen loses there. Deep corners survive noise.
MIN_DEPTH = cython.declare(cython.double, 0.1)
LIFT_DEPTH = cython.declare(cython.double, 0.8)
DEPTH_POINTS = cython.declare(cython.int, 6)  # on each side, where the higher speed is looked for

FIT_ROUNDS = cython.declare(cython.int, 3)
FIT_STEPS = cython.declare(cython.int, 96)  # of the piece to which a stored one is fitted
MAX_SLIDE = cython.declare(cython.double, 3)  # of those steps in one round


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _dot(one: Position, other: Position) -> cython.double:
    return one.real * other.real + one.imag * other.imag


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _size(step: Position) -> cython.double:
    """Never 0, so that it can be divided by."""
    return sqrt(_dot(step, step)) + 1e-100


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _times(factor: cython.double, position: Position) -> Position:
    """Cython's `*` would make the factor complex first, which is slower."""
    position.real *= factor
    position.imag *= factor
    return position


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _at(path: cython.pointer[Position], place: cython.double) -> Position:
    whole = cython.cast(cython.Py_ssize_t, place)
    return path[whole] + _times(place - whole, path[whole + 1] - path[whole])


@cython.cfunc
@cython.exceptval(check=False)
def _misfit(
    stored: cython.pointer[Position],
    piece: cython.pointer[Position],
    places: cython.p_double,
    gaps: cython.pointer[Position],
) -> cython.double:
    """The mean distance left between centred stored points and a piece, in percent of its length.

    It alternates between the best affine map, `a z + b conj(z) + centre`, and sliding each point's target
    along the piece towards the mapped point. It leaves the targets' `places`, and the `gaps` from them.
    """
    spread: cython.double = 1e-12
    slant: Position = 0
    index: cython.int
    for index in range(STORED_POINTS):
        places[index] = (index + 0.5) * FIT_STEPS / STORED_POINTS
        spread += _dot(stored[index], stored[index])
        slant += stored[index] * stored[index]
    inverse: cython.double = 1 / (1.000001 * spread * spread - _dot(slant, slant))
    total: cython.double = 0
    area: cython.double = 0
    for _ in range(FIT_ROUNDS):
        centre: Position = 0
        direct: Position = 0
        mirrored: Position = 0
        for index in range(STORED_POINTS):
            target: Position = _at(piece, places[index])
            centre += _times(1.0 / STORED_POINTS, target)
            direct += target * stored[index].conjugate()
            mirrored += target * stored[index]
        a: Position = _times(inverse, _times(spread, direct) - mirrored * slant.conjugate())
        b: Position = _times(inverse, _times(spread, mirrored) - direct * slant)
        total, area = 0, fabs(_dot(a, a) - _dot(b, b))
        for index in range(STORED_POINTS):
            mapped: Position = a * stored[index] + b * stored[index].conjugate() + centre
            whole = cython.cast(cython.Py_ssize_t, places[index])
            ahead: cython.double = _dot(mapped - _at(piece, places[index]), piece[whole + 1] - piece[whole])
            slide: cython.double = min(max(ahead * FIT_STEPS * FIT_STEPS, -MAX_SLIDE), MAX_SLIDE)
            places[index] = min(max(places[index] + slide, 0), FIT_STEPS - 0.001)
            gaps[index] = mapped - _at(piece, places[index])
            total += _size(gaps[index])
    # A map that squashes the stored points flat must gain nothing by it, even on a piece that is straight.
    return 100 * (total / STORED_POINTS + 1e-6) / (sqrt(area) + 1e-12)


@cython.cfunc
@cython.exceptval(check=False)
def _correlation(
    piece: cython.pointer[Position],
    moves: cython.pointer[Position],
    places: cython.p_double,
    gaps: cython.pointer[Position],
) -> cython.double:
    """How far these moves of a piece's points would close the gaps, from -1 to 1. Only sideways counts."""
    both: cython.double = 0
    moved: cython.double = 0
    left: cython.double = 0
    index: cython.int
    for index in range(STORED_POINTS):
        whole = cython.cast(cython.Py_ssize_t, places[index])
        sideways: Position = 1j * (piece[whole + 1] - piece[whole])
        move, gap = _dot(sideways, moves[whole]), _dot(sideways, gaps[index])
        both += move * gap
        moved += move * move
        left += gap * gap
    return both / (sqrt(moved * left) + 1e-100)


@cython.final
@cython.cclass
class DrawnLine:
    """Takes positions, and whether the pen was lifted after each. It changes both in place.

    To undo a filter, each position can be moved by `behind` times the step before it and `ahead` times the
    step after it. `y_lag` is the number of points by which the vertical motion is brought forward.
    """

    path: Position[::1]
    lifts: cython.uchar[::1]
    across: cython.float[::1]  # the steps' two parts
    down: cython.float[::1]
    square_sums: Position[::1]  # running sums, within strokes, of the steps' squares
    norm_sums: cython.double[::1]  # and of their squared lengths
    span: cython.double
    pieces: cython.double[:, ::1]  # start, stop, and the depth of the shallower of those two corners

    def __init__(
        self,
        path: Position[::1],
        lifts: cython.uchar[::1],
        behind: cython.double = 0,
        ahead: cython.double = 0,
        y_lag: cython.double = 0,
    ):
        count: cython.Py_ssize_t = path.shape[0]
        if count < 3 or lifts.shape[0] != count - 1:
            raise ValueError("a line needs three positions, and a lift flag between each and the next")
        self.path, self.lifts = path, lifts
        self._scale()
        self._mark_leaps()
        self._unfilter(behind, ahead, y_lag)
        self._smooth()
        self._sum_steps()
        self.span = min(max(0.25 * count, MIN_SPAN), MAX_SPAN, 0.6 * count)
        self._cut(self._corners())

    def roughness(self) -> float:
        """The size of the fourth differences within strokes, over that of the steps."""
        path = self.path
        rough: cython.double = 0
        length: cython.double = 1e-100
        joined: cython.int = 0
        at: cython.Py_ssize_t
        for at in range(1, path.shape[0]):
            joined = 0 if self.lifts[at - 1] else joined + 1
            if joined >= 4:
                outer: Position = path[at] + path[at - 4] + _times(6, path[at - 2])
                rough += _size(outer - _times(4, path[at - 1] + path[at - 3]))
                length += _size(path[at] - path[at - 1])
        return rough / length

    def keys(self) -> np.ndarray:
        """A row of bytes for each piece, by which the pieces that are most alike can be looked up."""
        keys = np.empty((self.pieces.shape[0], 2 * KEY_POINTS), np.uint8)
        rows: cython.uchar[:, ::1] = keys
        piece: cython.Py_ssize_t
        for piece in range(rows.shape[0]):
            self._key(piece, cython.address(rows[piece, 0]))
        return keys

    def stored(self) -> bytes:
        """The keys of a few pieces from all along the line, and then the steps between their points."""
        keys = cython.declare(cython.uchar[96])
        steps = cython.declare(cython.char[276])
        points = cython.declare(Position[24])
        taken = cython.declare(cython.Py_ssize_t[6])
        at: cython.int = 0
        index: cython.int
        for part in range(STORED_PIECES):
            taken[part] = self._best_piece(part, taken)
            self._key(taken[part], keys + 2 * KEY_POINTS * part)
            self._resample(taken[part], STORED_POINTS, 0.5, points, cython.NULL)
            reached: Position = _times(1 / STEP_UNIT, points[0])
            for index in range(1, STORED_POINTS):
                step: Position = _times(1 / STEP_UNIT, points[index]) - reached
                across: cython.int = cython.cast(cython.int, step.real + 128.5) - 128
                down: cython.int = cython.cast(cython.int, step.imag + 128.5) - 128
                steps[at], steps[at + 1] = across, down
                reached += across + 1j * down
                at += 2
        return keys[:96] + steps[:276]

    def misfits(self, steps: cython.const[cython.schar][:, :], pieces: cython.Py_ssize_t[:, ::1]):
        """For each entry, how badly its stored pieces fit these pieces of the line.

        Each entry also gets a correlation, which is positive if a larger `y_lag` would fit it better.
        """
        found = []
        misfits = cython.declare(cython.double[6])
        places = cython.declare(cython.double[24])
        gaps = cython.declare(Position[24])
        rises = cython.declare(Position[97])
        stored = cython.declare(Position[24])
        piece = cython.declare(Position[97])
        entry: cython.Py_ssize_t
        index: cython.int
        for entry in range(pieces.shape[0]):
            at: cython.int = 0
            late: cython.double = 0
            for part in range(STORED_PIECES):
                stored[0] = 0
                total: Position = 0
                for index in range(1, STORED_POINTS):
                    stored[index] = stored[index - 1] + steps[entry, at] + 1j * steps[entry, at + 1]
                    total += stored[index]
                    at += 2
                for index in range(STORED_POINTS):
                    stored[index] = _times(STEP_UNIT, stored[index] - _times(1.0 / STORED_POINTS, total))
                self._resample(pieces[entry, part], FIT_STEPS + 1, 0, piece, rises)
                misfits[part] = _misfit(stored, piece, places, gaps)
                late += _correlation(piece, rises, places, gaps) / STORED_PIECES
            found.append((misfits, late))
        return found

    @cython.cfunc
    def _scale(self):
        """Makes the mean written step 1. Jumps barely count, or a distant stroke would shrink the rest."""
        path = self.path
        at: cython.Py_ssize_t
        length: cython.double = 0
        for at in range(1, path.shape[0]):
            length += _size(path[at] - path[at - 1]) * (1e-12 if self.lifts[at - 1] else 1)
        if not isfinite(length):
            raise ValueError("a position is not a finite number")
        origin: Position = path[0]
        for at in range(path.shape[0]):
            path[at] = _times(path.shape[0] / length, path[at] - origin)

    @cython.cfunc
    def _mark_leaps(self):
        """Counts a sudden long step as a lift, so that it gains a copy nothing to hide its lifts."""
        last: cython.Py_ssize_t = self.lifts.shape[0] - 1
        written: cython.double[::1] = np.zeros(last + 1)
        at: cython.Py_ssize_t
        for at in range(last + 1):
            if not self.lifts[at]:
                written[at] = _size(self.path[at + 1] - self.path[at])
        for at in range(last + 1):
            if written[at] > LEAP_RATIO * max(written[max(at - 2, 0)], written[min(at + 2, last)]) + MIN_LEAP:
                self.lifts[at] = True

    @cython.cfunc
    def _unfilter(self, behind: cython.double, ahead: cython.double, y_lag: cython.double):
        path = self.path
        before: Position = 0
        at: cython.Py_ssize_t
        for at in range(path.shape[0]):
            after: Position = 0
            if at < path.shape[0] - 1 and not self.lifts[at]:
                after = path[at + 1] - path[at]
            move: Position = _times(behind, before) + _times(ahead, after)
            move.imag += y_lag * (before.imag + after.imag) / 2
            path[at] += move
            before = after

    @cython.cfunc
    def _smooth(self):
        path = self.path
        at: cython.Py_ssize_t
        for _ in range(SMOOTHINGS):
            before: Position = path[0]
            for at in range(1, path.shape[0] - 1):
                here: Position = path[at]
                if not (self.lifts[at - 1] or self.lifts[at]):
                    path[at] = _times(0.25, before + here + here + path[at + 1])
                before = here

    @cython.cfunc
    def _sum_steps(self):
        count: cython.Py_ssize_t = self.path.shape[0]
        self.across, self.down = np.empty(count, np.float32), np.empty(count, np.float32)
        self.square_sums, self.norm_sums = np.zeros(count, complex), np.zeros(count)
        at: cython.Py_ssize_t
        for at in range(count - 1):
            step: Position = self.path[at + 1] - self.path[at]
            self.across[at], self.down[at] = step.real, step.imag
            step = _times(not self.lifts[at], step)
            self.square_sums[at + 1] = self.square_sums[at] + step * step
            self.norm_sums[at + 1] = self.norm_sums[at] + _dot(step, step)

    @cython.cfunc
    def _corners(self) -> cython.double[:, ::1]:
        """The place and the depth of each."""
        last: cython.Py_ssize_t = self.path.shape[0] - 1
        speeds: cython.double[::1] = np.zeros(last + 1)  # 0 marks the ends of strokes
        corners: cython.double[:, ::1] = np.empty((last + 1, 2))
        count: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        away: cython.Py_ssize_t
        for at in range(1, last):
            if not (self.lifts[at - 1] or self.lifts[at]):
                speeds[at] = _size(self.path[at + 1] - self.path[at]) + _size(
                    self.path[at] - self.path[at - 1]
                )
        for at in range(last + 1):
            speed: cython.double = speeds[at]
            if speed == 0:
                corners[count, 0], corners[count, 1] = at, LIFT_DEPTH
                count += 1
            elif speed < min(speeds[at - 1], speeds[max(at - 2, 0)]) and speed <= min(
                speeds[at + 1], speeds[min(at + 2, last)]
            ):
                before: cython.double = 0
                after: cython.double = 0
                for away in range(1, DEPTH_POINTS + 1):
                    before = max(before, speeds[max(at - away, 0)])
                    after = max(after, speeds[min(at + away, last)])
                # The slowest moment lies between two points, at the bottom of a parabola.
                fall: cython.double = speeds[at - 1] * speeds[at - 1] - speed * speed
                rise: cython.double = speeds[at + 1] * speeds[at + 1] - speed * speed
                corners[count, 0] = at + 0.5 * (fall - rise) / (fall + rise + 1e-250)
                corners[count, 1] = 1 - speed / min(before, after)
                count += corners[count, 1] >= MIN_DEPTH
        return corners[:count]

    @cython.cfunc
    def _cut(self, corners: cython.double[:, ::1]):
        most: cython.Py_ssize_t = min(corners.shape[0], cython.cast(cython.Py_ssize_t, LONGEST * self.span))
        pieces: cython.double[:, ::1] = np.empty((corners.shape[0] * most + STORED_PIECES, 3))
        count: cython.Py_ssize_t
        first: cython.Py_ssize_t
        second: cython.Py_ssize_t
        # Evenly spaced pieces serve where the line has no corners.
        for count in range(STORED_PIECES):
            pieces[count, 0] = (self.path.shape[0] - 1 - self.span) * count / (STORED_PIECES - 1)
            pieces[count, 1], pieces[count, 2] = pieces[count, 0] + self.span, -1
        count = STORED_PIECES
        for first in range(corners.shape[0]):
            for second in range(first + 1, min(first + 1 + most, corners.shape[0])):
                if SHORTEST * self.span <= corners[second, 0] - corners[first, 0] <= LONGEST * self.span:
                    pieces[count, 0], pieces[count, 1] = corners[first, 0], corners[second, 0]
                    pieces[count, 2] = min(corners[first, 1], corners[second, 1])
                    count += 1
        self.pieces = pieces[:count]

    @cython.cfunc
    @cython.exceptval(check=False)
    def _best_piece(self, part: cython.int, taken: cython.pointer[cython.Py_ssize_t]) -> cython.Py_ssize_t:
        """Of those that no earlier part took, one with deep corners, of the usual span, in this part."""
        width: cython.double = (self.path.shape[0] - self.span) / STORED_PIECES
        middle: cython.double = self.span / 2 + width * (part + 0.5)
        best: cython.Py_ssize_t = 0
        most: cython.double = -1e30
        piece: cython.Py_ssize_t
        for piece in range(self.pieces.shape[0]):
            start, stop = self.pieces[piece, 0], self.pieces[piece, 1]
            outside: cython.double = max(fabs((start + stop) / 2 - middle) - width / 2, 0)
            unusual: cython.double = max(0.8 * self.span - (stop - start), stop - start - 1.25 * self.span, 0)
            merit: cython.double = self.pieces[piece, 2] - 2 * (outside + unusual) / self.span
            if merit > most:
                for earlier in range(part):
                    if taken[earlier] == piece:
                        break
                else:
                    best, most = piece, merit
        return best

    @cython.cfunc
    @cython.exceptval(check=False)
    def _key(self, piece: cython.Py_ssize_t, key: cython.p_uchar) -> cython.void:
        """Distances between points along the piece, which no turn changes."""
        points = cython.declare(Position[8])
        self._resample(piece, KEY_POINTS, 0, points, cython.NULL)
        squares = cython.declare(cython.float[16])
        at: cython.Py_ssize_t
        for at in range(16):
            apart: Position = points[at % 8] - points[(at + 2 + at // 8) % 8]
            squares[at] = min(_dot(apart, apart) * KEY_SCALE * KEY_SCALE, 255 * 255)
        for at in range(16):
            key[at] = cython.cast(cython.uchar, sqrtf(squares[at]))

    @cython.cfunc
    @cython.exceptval(check=False)
    def _resample(
        self,
        piece: cython.Py_ssize_t,
        count: cython.int,
        inset: cython.double,
        out: cython.pointer[Position],
        rises: cython.pointer[Position],
    ) -> cython.void:
        """Points evenly along the stretched piece, at length 1, leaving `inset` of a step at each end.

        `rises`, if given, gets the vertical part of the pen's velocity at each, stretched alike.
        """
        start, stop = self.pieces[piece, 0], self.pieces[piece, 1]
        first = cython.cast(cython.Py_ssize_t, start)
        steps: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, stop - 1e-9) + 1 - first
        path: cython.pointer[Position] = cython.address(self.path[first])
        moves = cython.declare(cython.float[128])  # LONGEST * MAX_SPAN and a little
        lengths = cython.declare(cython.double[128])
        at: cython.Py_ssize_t

        # `z - slant * conj(z)` makes the covariance of the pen's velocity round.
        slant: Position = self.square_sums[first + steps] - self.square_sums[first]
        slant = _times(MAX_SLANT / (self.norm_sums[first + steps] - self.norm_sums[first] + 1e-6), slant)
        slant = _times(1 / (1 + sqrt(1 - _dot(slant, slant))), slant)

        # Single precision lets the processor take four of these roots at once.
        across: cython.p_float = cython.address(self.across[first])
        down: cython.p_float = cython.address(self.down[first])
        wider: cython.float = 1 - slant.real
        taller: cython.float = 1 + slant.real
        shear: cython.float = slant.imag
        for at in range(steps):
            x: cython.float = wider * across[at] - shear * down[at]
            y: cython.float = taller * down[at] - shear * across[at]
            moves[at] = sqrtf(x * x + y * y)
        lengths[0] = 0
        for at in range(steps):
            lengths[at + 1] = lengths[at] + moves[at]
        begin: cython.double = (start - first) * lengths[1]
        end: cython.double = lengths[steps] - (first + steps - stop) * (lengths[steps] - lengths[steps - 1])
        spacing: cython.double = (end - begin) / (count - 1 + 2 * inset)
        upright: Position = 1j * (1 + slant)
        scale: cython.double = 1 / (end - begin + 1e-100)

        at = 0
        index: cython.int
        for index in range(count):
            wanted: cython.double = begin + spacing * (index + inset)
            while at < steps - 1 and lengths[at + 1] < wanted:
                at += 1
            share: cython.double = (wanted - lengths[at]) / (lengths[at + 1] - lengths[at] + 1e-100)
            step: Position = path[at] - path[0] + _times(min(share, 1), path[at + 1] - path[at])
            out[index] = _times(scale, step - slant * step.conjugate())
            if rises:
                rises[index] = _times(0 if self.lifts[first + at] else down[at], upright)
