"""Tunes how memory is freed, in the C library and in Python's collector."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD = -1  # The numbers of glibc's options.
_MMAP_THRESHOLD = -3
_LARGE = 4 * 2**20  # Bytes.


def release_large_blocks() -> None:
    """Stop glibc from keeping freed blocks of up to 32 MB, as it does after decoding photos and clips."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_MMAP_THRESHOLD, _LARGE)
        set_option(_TRIM_THRESHOLD, 2 * _LARGE)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the collector away from what the block makes, such as modules, both now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
