"""On a device that plays only one channel, all that counts as heard has sounded."""

import numpy as np

from annotator.media.audio.audio_files import Clip
from annotator.media.audio.timeline import Timeline

RATE = 8000
TONE = np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE).astype(np.float32) / 2


def played_in_mono(left, right):
    timeline = Timeline({"clip": Clip(np.column_stack([left, right]), RATE)}, RATE, 1)
    sound = timeline.read(len(left))[:, 0]
    assert timeline.heard("clip")
    return sound


def test_sound_in_opposite_phase_is_played():
    np.testing.assert_allclose(played_in_mono(TONE, -TONE), TONE, atol=1e-6)


def test_a_passage_in_opposite_phase_is_played_and_so_is_one_on_the_right_alone():
    sound = played_in_mono(np.concatenate([TONE, TONE, 0 * TONE]), np.concatenate([TONE, -TONE, TONE]))
    peaks = np.abs(sound).reshape(3, RATE)[:, RATE // 10 : -RATE // 10].max(axis=1)
    np.testing.assert_allclose(peaks, [0.5, 0.5, 0.25], atol=0.01)


def test_unrelated_channels_are_averaged():
    left, right = np.random.default_rng(0).uniform(-1, 1, (2, RATE)).astype(np.float32)
    np.testing.assert_allclose(played_in_mono(left, right), (left + right) / 2, atol=1e-6)
