"""Makes the C library hand large blocks back to the system when they are freed."""

import ctypes
import sys

_TRIM_THRESHOLD = -1  # The numbers of glibc's options.
_MMAP_THRESHOLD = -3
_LARGE = 4 * 2**20  # Bytes.


def release_large_blocks() -> None:
    """Stop glibc from keeping freed blocks of up to 32 MB, as it does after decoding photos and clips."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_MMAP_THRESHOLD, _LARGE)
        set_option(_TRIM_THRESHOLD, 2 * _LARGE)
