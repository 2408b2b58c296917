"""Measures and trims the silence at the two ends of a clip."""

from collections.abc import Collection

import numpy as np

from annotator.media.audio.audio_files import Clip

NOTICEABLE = 0.1  # Seconds.
_KEPT = 0.05  # Seconds that trimming leaves, so that a soft onset is not cut.
_QUIET = 0.01  # 40 dB below the clip's peak.


def at_ends(clip: Clip) -> tuple[float, float]:
    """Return the seconds of silence before and after the sound."""
    magnitudes = np.abs(clip.samples).reshape(-1)
    loud = magnitudes >= _QUIET * magnitudes.max()
    per_second = clip.rate * clip.samples.shape[1]
    return int(loud.argmax()) / per_second, int(loud[::-1].argmax()) / per_second


def aligned(durations: Collection[float]) -> bool:
    """Tell whether an item's clips share a time line, as denoised or coded copies of one recording do.

    Where one of those is silent and another is not, that is what raters judge, and trimming would shift them apart.
    """
    return len(durations) > 1 and max(durations) - min(durations) < NOTICEABLE / 2


def trimmed(clip: Clip) -> Clip:
    """Cut the silence at both ends down to a twentieth of a second."""
    silence_before, silence_after = at_ends(clip)
    before = round(max(silence_before - _KEPT, 0) * clip.rate)
    after = round(max(silence_after - _KEPT, 0) * clip.rate)
    return Clip(clip.samples[before : len(clip.samples) - after], clip.rate)
