"""Brings clips to one loudness, by ITU-R BS.1770, so that the louder is not heard as the better."""

import math
from collections.abc import Mapping

import numpy as np

from annotator.media.audio.audio_files import Clip

TARGET = -23.0  # LUFS.
_SHORTEST = 0.5  # Seconds that the meter needs. A shorter clip is measured repeated.


def measure(clip: Clip) -> float:
    """Return a clip's loudness in LUFS, as it sounds from two speakers. Silence has minus infinity."""
    import pyloudnorm

    samples = np.tile(clip.converted(clip.rate, 2).samples, (math.ceil(_SHORTEST / clip.seconds), 1))
    return float(pyloudnorm.Meter(clip.rate).integrated_loudness(samples))


def levelled(clips: Mapping[str, Clip]) -> dict[str, Clip]:
    """Bring clips to the target loudness. Where one would clip there, all are turned down alike."""
    levels = {name: measure(clip) for name, clip in clips.items()}
    gains = {name: 10 ** ((TARGET - level) / 20) if math.isfinite(level) else 1.0 for name, level in levels.items()}
    peak = max([1.0, *(float(np.abs(clips[name].samples).max()) * gain for name, gain in gains.items())])
    return {name: Clip(clip.samples * np.float32(gains[name] / peak), clip.rate) for name, clip in clips.items()}
