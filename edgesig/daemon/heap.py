"""Keeps glibc's heap small. With another C library, these do nothing."""

import ctypes

M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8  # from malloc.h


def keep_small() -> None:
    """By itself glibc keeps a heap for each thread, and soon takes the scorer's roomy buffers from them."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_MMAP_THRESHOLD, 128 << 10)


def trim() -> None:
    """Gives free pages back to the system."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
