"""Plays clips through the default device. Without a device it says so, and never pretends to play."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QObject, QThread, QTimer, Signal

from annotator.gui.words import tr

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioDevice, QAudioFormat

    from annotator.media.audio.audio_files import Clip
    from annotator.media.audio.timeline import Timeline

_BUFFER = 0.12  # Seconds. A switch or a seek is heard this much later.
_STALLED_AFTER = 3000  # Milliseconds in which the device took nothing.
_REST = 4  # Milliseconds to sleep while the device's buffer is full.


class _Feeder(QThread):
    """Writes a timeline to the device on a thread of its own, so that the sound has no gap while the window is busy."""

    def __init__(self, parent: QObject, timeline: Timeline, device: QAudioDevice, audio_format: QAudioFormat) -> None:
        super().__init__(parent)
        self._timeline = timeline
        self._device = device
        self._format = audio_format
        self.buffered = 0  # Frames.
        self.failed = False

    def run(self) -> None:
        import numpy as np
        from PySide6.QtMultimedia import QAudioSink

        frame_bytes = self._format.bytesPerFrame()
        sink = QAudioSink(self._device, self._format)
        sink.setBufferSize(int(self._timeline.rate * _BUFFER) * frame_bytes)
        stream = sink.start()
        tail = int(2 * self._timeline.rate * _BUFFER)  # Frames of silence, which push the last sound out of the device.
        waited = 0
        while tail > 0 and not self.isInterruptionRequested():
            if stream is None or sink.error().name in ("OpenError", "IOError", "FatalError") or waited > _STALLED_AFTER:
                self.failed = True
                break
            free = sink.bytesFree() // frame_bytes
            queued = sink.bufferSize() // frame_bytes
            if not free:
                QCoreApplication.processEvents()
                self.msleep(_REST)
                waited += _REST
                continue
            block = self._timeline.read(free)
            waited = 0
            self.buffered = queued - free + len(block) if len(block) else max(self.buffered - free, 0)
            if not len(block):
                block = np.zeros((free, self._timeline.channels), np.float32)
                tail -= free
            stream.write(block.clip(-1, 1).tobytes())
        sink.reset()
        sink.stop()


class Player(QObject):
    """Plays one of several clips, which share a position and a loop."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.clips: Mapping[str, Clip] = {}
        self.current = ""
        self.loop: tuple[float, float] | None = None
        self.speed = 1.0
        self._position = 0.0  # The position while nothing plays.
        self._timeline: Timeline | None = None
        self._feeder: _Feeder | None = None
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._tick)

    def load(self, clips: Mapping[str, Clip]) -> None:
        """Stop, and take a new set of clips by their names. The first is the current one."""
        self.pause()
        self.clips = clips
        self.current = next(iter(clips), "")
        self.loop = None
        self._position = 0.0
        self._timeline = None
        self.changed.emit()

    @property
    def playing(self) -> bool:
        return self._feeder is not None

    @property
    def seconds(self) -> float:
        """The position of what is being heard."""
        return self._timeline.seconds(self._feeder.buffered) if self._timeline and self._feeder else self._position

    def heard(self, name: str) -> bool:
        """Tell whether a clip has been listened to."""
        return self._timeline is not None and self._timeline.heard(name)

    def choose(self, name: str) -> None:
        """Make a clip the current one. While playing, the sound goes on in it from the same sample."""
        if name != self.current and not self.playing and self._position >= self.clips[self.current].seconds:
            self._position = 0.0  # One that was heard to its end leaves the next to start afresh.
        self.current = name
        if self._timeline:
            self._timeline.current = name
        self.changed.emit()

    def seek(self, seconds: float) -> None:
        """Go to a position. Leaving the loop clears it."""
        self._position = min(max(seconds, 0), self.clips[self.current].seconds)
        if self.loop and not self.loop[0] <= self._position <= self.loop[1]:
            self.set_loop(None)
        if self._timeline:
            self._timeline.seek(self._position)
        self.changed.emit()

    def set_loop(self, span: tuple[float, float] | None) -> None:
        """Repeat the stretch between two times, or with None stop repeating."""
        self.loop = span
        if self._timeline:
            self._timeline.loop(span)
        self.changed.emit()

    def set_speed(self, speed: float) -> None:
        """Play at a multiple of the recorded speed, with the same pitch."""
        was_playing = self.playing
        self.pause()
        self.speed = speed
        if was_playing and self._position < self.clips[self.current].seconds:
            self.play()

    def toggle(self) -> None:
        """Play, or pause."""
        if self.playing:
            self.pause()
        else:
            self.play()

    def replay(self) -> None:
        """Play from the start of the loop, or else of the clip."""
        self.pause()
        self.seek(self.loop[0] if self.loop else 0)
        self.play()

    def play(self) -> None:
        """Start the sound, or emit `failed` with the reason why it cannot be played."""
        if self.playing or not self.clips:
            return
        try:
            from PySide6.QtMultimedia import QAudioFormat, QMediaDevices
        except ImportError as error:
            self.failed.emit(tr("Sound cannot play: {error}. Install libpulse0, libva2 and libva-drm2.", error=error))
            return
        device = QMediaDevices.defaultAudioOutput()
        if device.isNull():
            self.failed.emit(tr("There is no sound device, so nothing was played. Connect one, and play again."))
            return
        audio_format = QAudioFormat()
        audio_format.setSampleFormat(QAudioFormat.SampleFormat.Float)
        audio_format.setSampleRate(max(clip.rate for clip in self.clips.values()))
        audio_format.setChannelCount(min(max(clip.samples.shape[1] for clip in self.clips.values()), 2))
        if not device.isFormatSupported(audio_format):
            audio_format.setSampleRate(device.preferredFormat().sampleRate())
        if not device.isFormatSupported(audio_format):
            audio_format.setChannelCount(device.preferredFormat().channelCount())
        if not self._timeline or (self._timeline.rate, self._timeline.channels) != (
            audio_format.sampleRate(),
            audio_format.channelCount(),
        ):
            from annotator.media.audio.timeline import Timeline

            self._timeline = Timeline(self.clips, audio_format.sampleRate(), audio_format.channelCount())
        self._timeline.current = self.current
        self._timeline.speed = self.speed
        self._timeline.loop(self.loop)
        self._timeline.seek(self._position if self._position < self.clips[self.current].seconds - 0.01 else 0)
        self._feeder = _Feeder(self, self._timeline, device, audio_format)
        self._feeder.start(QThread.Priority.HighPriority)
        self._timer.start()
        self.changed.emit()

    def pause(self) -> None:
        """Stop the sound, and keep its position."""
        if feeder := self._feeder:
            self._position = (
                self.clips[self.current].seconds if feeder.isFinished() and not feeder.failed else self.seconds
            )
            feeder.requestInterruption()
            feeder.wait()
            feeder.deleteLater()
            self._feeder = None
            self._timer.stop()
            if feeder.failed:
                self._timeline = None  # What it took was not heard.
                self.failed.emit(tr("The sound device stopped. Check it, and play again."))
            self.changed.emit()

    def _tick(self) -> None:
        if self._feeder and self._feeder.isFinished():
            self.pause()
        self.changed.emit()
