"""What comes out of a real sound server."""

import json
import os
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from driver import until
from programs import require_on_linux
from samples import RATE, media_settings, tone
from scipy import signal
from studies import BETTER, SCORE, add_items, make_study

from annotator.gui import typing_keys
from annotator.gui.rater.task_panel import TaskPanel
from annotator.media.audio import audio_files, loudness

QUALITY = SCORE | {"about": "output"}


def without_gaps(samples):
    """A zero between two sounds is a crossing, and stays."""
    silent = np.pad(samples == 0, 1, constant_values=True)
    return samples[~(silent[1:-1] & (silent[:-2] | silent[2:]))]


@pytest.fixture
def recording(sound_server, tmp_path):
    require_on_linux("pulseaudio", "parec")

    @contextmanager
    def record():
        """Gives a list, which afterwards holds the left channel without its silences.

        A busy machine may starve the device, which leaves a gap. It may lose or repeat nothing.
        """
        path = tmp_path / "heard.raw"
        heard = []
        command = [
            "parec",
            "-d",
            "nul.monitor",
            "--format=float32le",
            f"--rate={RATE}",
            "--channels=2",
            "--latency-msec=10",
        ]
        with path.open("wb") as out, subprocess.Popen(command, stdout=out) as recorder:
            try:
                until(lambda: path.stat().st_size)
                yield heard
                size = path.stat().st_size
                until(lambda: path.stat().st_size > size + RATE)
            finally:
                recorder.terminate()
        left = np.fromfile(path, "float32")[::2]
        heard.append(without_gaps(left))

    return record


def clips(app, folder, outputs, question=BETTER, show="pair", **rating):
    app.rate(make_study(folder, media_settings("audio", question, show=show, **rating), [{"outputs": outputs}], ["r1"]))
    return app.screen.task_panel.stage.player


def pitch(samples):
    """The median over windows of 50 ms, so that a seam in the recording does not move it."""
    windows = samples[: len(samples) // 2400 * 2400].reshape(-1, 2400) * np.hanning(2400)
    return np.median(np.abs(np.fft.rfft(windows, RATE)).argmax(axis=1))


def likeness_of(sounded, wanted):
    """The median over pieces of 100 ms of how well each is found in what sounded."""
    sounded = np.pad(sounded, RATE)
    energy_before = np.pad(np.cumsum(sounded.astype(float) ** 2), (1, 0))
    found = []
    for piece in np.array_split(wanted, max(len(wanted) // 4800, 1)):
        energy = (energy_before[len(piece) :] - energy_before[: -len(piece)]).clip(1e-9)
        found.append((signal.correlate(sounded, piece, "valid") / np.sqrt(energy * (piece @ piece))).max())
    return np.median(found)


def test_a_switch_of_slots_falls_on_the_same_sample(app, tmp_path, recording):
    ramp = np.linspace(0.1, 0.9, 2 * RATE, dtype="float32")
    for name, sign in (("up", 1), ("down", -1)):
        soundfile.write(tmp_path / f"{name}.wav", sign * ramp, RATE, "FLOAT")
    player = clips(app, tmp_path, {"up": "up.wav", "down": "down.wav"})
    with recording() as heard:
        app.press("A")
        until(lambda: player.seconds > 0.2)
        app.press("B")
        time.sleep(0.4)  # The window is blocked, and the sound must not be.
        until(lambda: not player.playing)
    np.testing.assert_allclose(np.abs(heard[0]), ramp, atol=1e-6)
    assert np.count_nonzero(np.diff(np.sign(heard[0]))) == 1


def test_clips_of_different_rates_keep_their_pitch_and_length(app, tmp_path, recording):
    player = clips(
        app, tmp_path, {"low": tone(tmp_path / "a.wav", 440, rate=16000), "high": tone(tmp_path / "b.wav", 440)}
    )
    for slot in "AB":
        with recording() as heard:
            app.press(slot)
            until(lambda: not player.playing)
        assert pitch(heard[0]) == pytest.approx(440, abs=2)
        assert len(heard[0]) / RATE == pytest.approx(0.6, abs=0.03)


def test_seeking_replaying_and_looping(app, tmp_path, recording):
    seconds = np.arange(3 * RATE) / RATE
    soundfile.write(tmp_path / "a.wav", 0.3 * np.sin(2 * np.pi * np.where(seconds < 2, 300, 900) * seconds), RATE)
    player = clips(app, tmp_path, {"one": "a.wav"}, QUALITY, "one")
    with recording() as heard:
        app.press("L P Space")
        started = time.monotonic()
        until(lambda: (tmp_path / "heard.raw").stat().st_size > 2 * RATE * 8 and time.monotonic() > started + 1.8)
        app.press("Space")
    spectrum = np.abs(np.fft.rfft(heard[0], 4 * RATE))[::4]
    assert len(heard[0]) > 1.2 * RATE
    assert spectrum[295:305].max() < spectrum[895:905].max() / 50
    with recording() as heard:
        app.press("P P R")
        until(lambda: 0.3 < player.seconds < 2)
        app.press("Space")
    assert pitch(heard[0]) == pytest.approx(300, abs=3)


def test_matched_loudness_makes_a_quiet_and_a_loud_clip_alike(app, tmp_path, recording):
    outputs = {"quiet": tone(tmp_path / "a.wav", 997, level=0.01), "loud": tone(tmp_path / "b.wav", 997, level=0.9)}
    player = clips(app, tmp_path, outputs, match_loudness=True)
    for slot in "AB":
        with recording() as heard:
            app.press(slot)
            until(lambda: not player.playing)
        # BS.1770: this tone at full scale in both channels is 0 LUFS.
        assert 20 * np.log10(heard[0].max()) == pytest.approx(loudness.TARGET, abs=0.2)


def test_an_answer_waits_until_both_clips_were_heard(app, tmp_path, recording):
    player = clips(
        app, tmp_path, {"x": tone(tmp_path / "a.wav", 300), "y": tone(tmp_path / "b.wav", 600)}, must_listen=True
    )
    for slot in "AB":
        app.press("1")
        assert app.ticked() == []
        assert app.shows("Listen to the end")
        app.press(slot)
        until(lambda: not player.playing)
    app.press("1 Enter")
    assert app.shows("You judged 1 task")


def test_a_submit_while_the_clip_plays_does_not_ask_for_the_key_that_would_pause_it(app, tmp_path, recording):
    app.rate(clip_study(tmp_path, TRANSCRIPT, [tone(tmp_path / "a.wav", 300, 60)], rating={"must_listen": True}))
    app.type("a tone")
    app.press(f"{app.find('Play').printed_key} Ctrl+Enter")
    assert app.shows("The clip is still playing")
    app.press(f"{app.find('Pause').printed_key} Ctrl+Enter")
    assert app.shows("to play.")


def play_each(app, folder, paths, recording, seconds):
    study = make_study(folder, media_settings("audio", QUALITY, show="one") | {"fields": [{"name": "name"}]})
    (folder / "items.jsonl").write_text(
        "".join(json.dumps({"name": str(one), "outputs": {"x": str(one)}}) + "\n" for one in paths), encoding="utf-8"
    )
    study.add(folder / "items.jsonl", outside_media=True)
    study.assign(["r1"])
    app.rate(study)
    player = app.screen.task_panel.stage.player
    for _ in paths:
        path = Path(app.screen.session.task.fields["name"])
        with recording() as heard:
            app.press("Space")
            until(lambda: not player.playing or player.seconds > seconds)
            app.press("3 Enter")
        clip = audio_files.decode(path.read_bytes())
        wanted = signal.resample_poly(clip.samples[: int(seconds * clip.rate), 0], RATE, clip.rate)
        yield path, likeness_of(heard[0], without_gaps(wanted))


def test_every_audio_format_is_heard_as_it_was_recorded(app, tmp_path, shared_data, recording):
    """With ANNOTATOR_EVERY_CLIP set, every clip of the samples is played, which takes minutes."""
    every = [
        path
        for path in (shared_data / "media").rglob("*")
        if path.suffix in (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")
    ]
    one_of_each = {
        (path.parent, path.suffix, path.stem.startswith("derived") and path.stem): path for path in sorted(every)
    }
    paths = every if os.environ.get("ANNOTATOR_EVERY_CLIP") else list(one_of_each.values())
    likeness = dict(play_each(app, tmp_path, paths, recording, 0.8))
    assert len(likeness) == len(paths) >= 10 and min(likeness.values()) > 0.9, likeness


def test_no_sound_device_is_a_notice_and_nothing_counts_as_heard(tmp_path):
    settings = media_settings("audio", QUALITY, show="one", must_listen=True)
    make_study(tmp_path, settings, [{"outputs": {"x": tone(tmp_path / "a.wav", 300, 0.1)}}], ["r1"]).close()
    script = """
import pathlib, driver, annotator
from PySide6.QtWidgets import QApplication
qt = QApplication(["annotator", "-platform", "offscreen"])
app = driver.App(pathlib.Path())
app.rate(annotator.Study.open("test.study"))
app.press("Space")
print(app.text())
app.press("3")
print(app.ticked())
app.close()
"""
    if sys.platform != "linux" or Path(os.environ.get("XDG_RUNTIME_DIR", "/none"), "pipewire-0").exists():
        pytest.skip("this machine's sound cannot be taken away")
    folders = os.pathsep.join(map(str, Path(__file__).parents[1:4]))
    alone = os.environ | {"PULSE_SERVER": f"unix:{tmp_path}/none", "PYTHONPATH": folders}
    shown = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=alone, capture_output=True, text=True, check=True
    ).stdout
    assert "There is no sound device" in shown
    assert shown.endswith("[]\n")


TRANSCRIPT = {"name": "words", "type": "text", "transcript": True}


def clip_study(folder, question, paths, raters=("r1",), **more):
    settings = {"fields": [{"name": "clip", "kind": "audio"}], "questions": [question]}
    study = make_study(folder, settings | {"plan": {"overlap": len(raters)}} | more)
    add_items(study, [{"clip": str(path)} for path in paths], outside_media=True)
    study.assign(raters)
    return study


def test_a_slower_clip_keeps_its_pitch_and_the_speed_is_remembered(app, tmp_path, recording):
    path = app.rate(clip_study(tmp_path, TRANSCRIPT, [tone(tmp_path / "a.wav", 440)]))
    app.press("Alt+Down Alt+Down Alt+Down")
    app.restart()
    app.open(path)
    app.press("Enter" * app.shows("Start rating"))
    assert app.shows("0.5×")
    with recording() as heard:
        app.press(app.find("Play").printed_key)
        until(lambda: not app.screen.task_panel.stage.player.playing)
    assert pitch(heard[0]) == pytest.approx(440, abs=2)
    assert len(heard[0]) / RATE == pytest.approx(1.2, abs=0.08)


@pytest.mark.parametrize("in_field", [True, False])
def test_a_listening_test_plays_at_the_recorded_speed(app, tmp_path, in_field):
    app.settings.setValue("playback/speed", "2")
    clip = tone(tmp_path / "a.wav", 440)
    if in_field:
        app.rate(clip_study(tmp_path, SCORE, [clip]))
    else:
        clips(app, tmp_path, {"one": clip}, TRANSCRIPT | {"about": "output"}, "one")
    app.press("Alt+Up")
    assert app.screen.task_panel.stage.player.speed == 1
    assert not app.shows("Faster")


def test_autoplay_waits_until_a_covered_item_is_revealed(app, tmp_path, recording):
    app.settings.setValue("playback/autoplay", True)
    app.rate(clip_study(tmp_path, TRANSCRIPT, [tone(tmp_path / "a.wav", 440)], care={"warning": "Loud"}))
    player = app.screen.task_panel.stage.player
    with recording() as heard:
        app.settle()
    assert not len(heard[0])
    app.press("Space")
    until(lambda: player.heard(".clip"))


def test_clips_are_transcribed_without_the_mouse_and_an_expert_has_the_same_keys(app, tmp_path, recording):
    paths = [tone(tmp_path / f"{pitch}.wav", pitch, 0.3) for pitch in (300, 400)]
    study = clip_study(tmp_path, TRANSCRIPT, paths, ["r1", "r2"], rating={"must_listen": True})
    app.settings.setValue("playback/autoplay", True)
    for rater, words in (("r1", "a low tone"), ("r2", "a slow tone")):
        path = app.rate(study, rater)
        for _ in paths:
            until(lambda: app.screen.task_panel.stage.player.heard(".clip"))
            app.type(words)
            app.press(app.find("Submit").printed_key)
        assert app.shows("You judged 2 tasks")
        study.collect(path)
    app.rule_on(study)
    panel = next(panel for panel in app.window.findChildren(TaskPanel) if panel.isVisible())
    until(lambda: panel.stage.player.heard(".clip") and not panel.stage.player.playing)
    panel.sheet.editor.enter()
    app.press(app.find("−2 s").printed_key)
    assert panel.stage.player.seconds == 0
    assert panel.sheet.editor.box.hasFocus()
    assert app.clicks == 0


def test_on_macos_option_space_plays_while_typing_since_command_space_is_spotlight(
    app, tmp_path, recording, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        on_macos = runpy.run_path(typing_keys.__file__)
    for table in ("_MODIFIER", "_STAND_INS", "_STANDS_FOR"):
        monkeypatch.setattr(typing_keys, table, on_macos[table])
    app.rate(clip_study(tmp_path, TRANSCRIPT, [tone(tmp_path / "a.wav", 300, 0.3)], ["r1"]))
    app.type("a tone")
    assert typing_keys.at_present("Space") == "Alt+Space"
    app.press("Alt+Space")
    panel = app.screen.task_panel
    until(lambda: panel.stage.player.heard(".clip"))
    assert panel.sheet.editor.box.toPlainText() == "a tone"


def test_a_surround_device_that_refuses_only_the_rate_still_plays_stereo(app, tmp_path, recording, monkeypatch):
    from PySide6.QtMultimedia import QAudioDevice, QAudioFormat

    preferred = QAudioFormat()
    preferred.setSampleRate(RATE)
    preferred.setChannelCount(6)
    monkeypatch.setattr(QAudioDevice, "preferredFormat", lambda _: preferred)
    monkeypatch.setattr(QAudioDevice, "isFormatSupported", lambda _, wanted: wanted.sampleRate() == RATE)
    wave = np.sin(np.arange(4000) / 3) / 4
    soundfile.write(tmp_path / "a.wav", np.column_stack([wave, -wave]), 16_000)
    app.rate(clip_study(tmp_path, TRANSCRIPT, [tmp_path / "a.wav"], ["r1"]))
    app.press(typing_keys.at_present("Space"))
    player = app.screen.task_panel.stage.player
    until(lambda: player.heard(".clip"))
    assert (player._timeline.rate, player._timeline.channels) == (RATE, 2)
