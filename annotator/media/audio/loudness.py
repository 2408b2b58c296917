"""Brings clips to one loudness, by ITU-R BS.1770, so that the louder is not heard as the better."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from annotator.media.audio import k_weighting
from annotator.media.audio.audio_files import Clip

TARGET = -23.0  # LUFS.
_SHORTEST = 0.5  # Seconds that the meter needs. A shorter clip is measured repeated.
_BLOCK = 0.4  # Seconds.
_STEP = 0.25  # Of a block, from its start to that of the next.
_OFFSET = -0.691  # Decibels, which cancel the weighting's gain at 1 kHz.
_ABSOLUTE_GATE = -70.0  # LUFS. A quieter block is left out.
_RELATIVE_GATE = 0.1  # Of the mean power. So is a weaker one.


def _block_powers(channel: NDArray[np.float32], rate: int) -> NDArray[np.float64]:
    """Return the mean square of each of a channel's overlapping blocks, after weighting."""
    samples = k_weighting.weighted(channel, rate)
    powers = []
    for number in range(round((len(samples) / rate - _BLOCK) / (_BLOCK * _STEP)) + 1):
        start = int(_BLOCK * (number * _STEP) * rate)
        end = int(_BLOCK * (number * _STEP + 1) * rate)
        powers.append(np.square(samples[start:end], dtype=np.float64).sum() / (_BLOCK * rate))
    return np.array(powers)


def measure(clip: Clip) -> float:
    """Return a clip's loudness in LUFS, as it sounds from two speakers. Silence has minus infinity."""
    samples = clip.converted(clip.rate, 2).samples
    if clip.seconds < _SHORTEST:
        samples = np.tile(samples, (math.ceil(_SHORTEST / clip.seconds), 1))
    powers = _block_powers(samples[:, 0], clip.rate) + _block_powers(samples[:, 1], clip.rate)
    audible = powers[powers > 10 ** ((_ABSOLUTE_GATE - _OFFSET) / 10)]
    if not len(audible):
        return -math.inf
    return _OFFSET + 10 * math.log10(audible[audible > _RELATIVE_GATE * audible.mean()].mean())


def levelled(clips: Mapping[str, Clip]) -> dict[str, Clip]:
    """Bring clips to the target loudness. Where one would clip there, all are turned down alike."""
    levels = {name: measure(clip) for name, clip in clips.items()}
    gains = {name: 10 ** ((TARGET - level) / 20) if math.isfinite(level) else 1.0 for name, level in levels.items()}
    peak = max([1.0, *(float(np.abs(clips[name].samples).max()) * gain for name, gain in gains.items())])
    return {name: Clip(clip.samples * np.float32(gains[name] / peak), clip.rate) for name, clip in clips.items()}
