# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False, infer_types=True
# mypy: ignore-errors
"""Looks up stored keys among the keys of a line's pieces. Compiled ahead of time.

A key is 16 bytes, and two keys are as far apart as the sum of their bytes' differences. Near keys have nearly
the same sum, so with the line's keys in order of their sums, a quick search tries only a few neighbours.
"""

import cython
import numpy as np
from cython.cimports.libc.stdlib import abs as int_abs

KEY_BYTES = cython.declare(cython.Py_ssize_t, 16)
SUMS = cython.declare(cython.Py_ssize_t, 16 * 255 + 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _sum(key: cython.p_const_uchar) -> cython.int:
    total: cython.int = 0
    at: cython.Py_ssize_t
    for at in range(16):
        total += key[at]
    return total


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _distance(one: cython.p_const_uchar, other: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
    """`size` is 16. GCC makes one vector instruction of this loop, but only if that is not a constant."""
    total: cython.int = 0
    at: cython.Py_ssize_t
    for at in range(size & 16):
        total += int_abs(one[at] - other[at])
    return total


@cython.final
@cython.cclass
class Index:
    keys: cython.uchar[:, ::1]  # in order of their sums
    pieces: cython.Py_ssize_t[::1]  # the row in which each of them was given
    ranks: cython.int[4082]  # for each sum, how many keys have no larger one

    def __init__(self, keys: cython.uchar[:, ::1]):
        self.keys, self.pieces = (
            np.empty((keys.shape[0], KEY_BYTES), np.uint8),
            np.empty(keys.shape[0], np.intp),
        )
        piece: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for piece in range(keys.shape[0]):
            self.ranks[_sum(cython.address(keys[piece, 0])) + 1] += 1
        for at in range(SUMS):
            self.ranks[at + 1] += self.ranks[at]
        for piece in range(keys.shape[0]):
            total: cython.int = _sum(cython.address(keys[piece, 0]))
            self.pieces[self.ranks[total]] = piece
            for at in range(KEY_BYTES):
                self.keys[self.ranks[total], at] = keys[piece, at]
            self.ranks[total] += 1

    def likeness(
        self, stored: cython.const[cython.uchar][:, :], tried: cython.Py_ssize_t, floor: cython.double
    ):
        """For each row of stored keys, the sum of 1 / (floor + the distance to the nearest key tried)."""
        found = np.zeros(stored.shape[0])
        sums: cython.double[::1] = found
        count: cython.Py_ssize_t = self.keys.shape[0]
        tried = min(tried, count)
        row: cython.Py_ssize_t
        part: cython.Py_ssize_t
        rank: cython.Py_ssize_t
        for row in range(stored.shape[0]):
            for part in range(stored.shape[1] // KEY_BYTES):
                key: cython.p_const_uchar = cython.address(stored[row, part * KEY_BYTES])
                first: cython.Py_ssize_t = min(max(self.ranks[_sum(key)] - tried // 2, 0), count - tried)
                least: cython.int = SUMS
                for rank in range(first, first + tried):
                    least = min(least, _distance(key, cython.address(self.keys[rank, 0]), KEY_BYTES))
                sums[row] += 1 / (floor + least)
        return found

    def nearest(self, stored: cython.const[cython.uchar][:, :]):
        """For each key in each row, the piece whose key is the nearest of all."""
        found = np.empty((stored.shape[0], stored.shape[1] // KEY_BYTES), np.intp)
        pieces: cython.Py_ssize_t[:, ::1] = found
        row: cython.Py_ssize_t
        part: cython.Py_ssize_t
        rank: cython.Py_ssize_t
        for row in range(pieces.shape[0]):
            for part in range(pieces.shape[1]):
                key: cython.p_const_uchar = cython.address(stored[row, part * KEY_BYTES])
                least: cython.int = SUMS
                for rank in range(self.keys.shape[0]):
                    distance: cython.int = _distance(key, cython.address(self.keys[rank, 0]), KEY_BYTES)
                    if distance < least:
                        least, pieces[row, part] = distance, self.pieces[rank]
        return found
