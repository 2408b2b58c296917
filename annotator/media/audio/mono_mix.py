"""Mixes channels into one, without losing sound that they carry in opposite phase."""

import numpy as np
from numpy.typing import NDArray

_BLOCK_SECONDS = 0.05
# Unrelated channels keep 1/n of their power in an average of n. Far less than that means that they cancel.
_CANCELLED = 0.25


def mono_mix(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """Return the average of the channels, fading over to the loudest channel wherever they cancel each other."""
    frames, channels = samples.shape
    average: NDArray[np.float32] = samples.mean(axis=1)
    if channels == 1 or not frames:
        return average
    block = max(round(rate * _BLOCK_SECONDS), 1)
    starts = np.arange(0, frames, block)
    power = np.add.reduceat(samples**2, starts, axis=0)
    cancels = np.add.reduceat(average**2, starts) < power.mean(axis=1) * _CANCELLED / channels
    if not cancels.any():
        return average
    loudest = samples[:, power[cancels].sum(axis=0).argmax()]
    share = np.interp(np.arange(frames), starts + block / 2, cancels).astype(np.float32)
    mixed: NDArray[np.float32] = average + share * (loudest - average)
    return mixed
