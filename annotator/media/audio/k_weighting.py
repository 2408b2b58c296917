"""The K-weighting of ITU-R BS.1770, which approximates how loud each frequency sounds.

It filters through numpy's FFT, because loading SciPy's filters would cost a rater 100 MB of memory.
"""

import math

import numpy as np
from numpy.typing import NDArray

_RINGING = 0.25  # Seconds, after which the response to a sample is far below the precision of any sound.

Biquad = tuple[list[float], list[float]]  # The coefficients of the numerator and of the denominator.


def _high_shelf(rate: int) -> Biquad:
    """Return the filter that adds 4 dB above 1,500 Hz, as a listener's head does."""
    gain = 10 ** (4 / 40)
    angle = 2 * math.pi * 1500 / rate
    cosine = math.cos(angle)
    slope = math.sqrt(2 * gain) * math.sin(angle)
    above = (gain + 1) + (gain - 1) * cosine
    below = (gain + 1) - (gain - 1) * cosine
    numerator = [gain * (above + slope), -2 * gain * ((gain - 1) + (gain + 1) * cosine), gain * (above - slope)]
    return numerator, [below + slope, 2 * ((gain - 1) - (gain + 1) * cosine), below - slope]


def _high_pass(rate: int) -> Biquad:
    """Return the filter that takes out sound below 38 Hz."""
    angle = 2 * math.pi * 38 / rate
    cosine = math.cos(angle)
    sine = math.sin(angle)
    return [(1 + cosine) / 2, -(1 + cosine), (1 + cosine) / 2], [1 + sine, -2 * cosine, 1 - sine]


def weighted(channel: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """Return one channel's samples after the weighting."""
    overlap = math.ceil(_RINGING * rate)
    size = 2 ** (4 * overlap).bit_length()
    response = np.ones(size // 2 + 1, np.complex128)
    for numerator, denominator in (_high_shelf(rate), _high_pass(rate)):
        response *= np.fft.rfft(numerator, size) / np.fft.rfft(denominator, size)
    result = np.empty(len(channel), np.float32)
    step = size - overlap
    for start in range(0, len(channel), step):
        lead_in = min(start, overlap)
        piece = channel[start - lead_in : start + step].astype(np.float64)
        filtered = np.fft.irfft(np.fft.rfft(piece, size) * response, size)
        result[start : start + step] = filtered[lead_in : len(piece)]
    return result
