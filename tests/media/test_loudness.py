"""Loudness is that of pyloudnorm, another implementation of ITU-R BS.1770."""

import math

import numpy as np
import pyloudnorm
import pytest

from annotator.media.audio import loudness
from annotator.media.audio.audio_files import Clip


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
@pytest.mark.parametrize("seconds", [0.5, 1.26, 7.03])
@pytest.mark.parametrize("sound", ["noise", "hum", "pauses"])
def test_loudness_equals_the_reference(rate, seconds, sound):
    frames = math.ceil(rate * seconds)
    samples = np.random.default_rng(1).uniform(-0.3, 0.3, (frames, 2))
    times = np.arange(frames)[:, None] / rate
    if sound == "hum":
        samples = samples / 100 + 0.2 + 0.5 * np.sin(2 * np.pi * 30 * times)
    if sound == "pauses":  # Loud, below the relative gate, and below the absolute one.
        samples *= np.array([1, 0.03, 1e-5])[times.astype(int) % 3]
    samples = samples.astype(np.float32)
    expected = pyloudnorm.Meter(rate).integrated_loudness(samples)
    assert loudness.measure(Clip(samples, rate)) == pytest.approx(expected, abs=1e-5)


def test_silence_has_no_loudness():
    assert loudness.measure(Clip(np.zeros((8000, 1), np.float32), 8000)) == -math.inf
