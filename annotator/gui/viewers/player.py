"""Sounds a tape through the default device. Without a device it says so, and never pretends to play."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QCoreApplication, QObject, QThread, QTimer, Signal

from annotator.gui.words import tr
from annotator.media.audio.audio_files import Clip
from annotator.media.audio.timeline import Timeline

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioDevice, QAudioFormat

_BUFFER = 0.12  # Seconds. A switch or a seek is heard this much later.
_STALLED_AFTER = 3000  # Milliseconds in which the device took nothing.
_REST = 4


class _Feeder(QThread):
    """A thread of its own, so that the sound has no gap while the window is busy."""

    def __init__(self, parent: QObject, tape: Timeline, device: "QAudioDevice", form: "QAudioFormat") -> None:
        super().__init__(parent)
        self._tape = tape
        self._device = device
        self._form = form
        self.buffered = 0  # Frames.
        self.failed = False

    def run(self) -> None:
        from PySide6.QtMultimedia import QAudioSink

        frame = self._form.bytesPerFrame()
        sink = QAudioSink(self._device, self._form)
        sink.setBufferSize(int(self._tape.rate * _BUFFER) * frame)
        stream = sink.start()
        tail, waited = int(2 * self._tape.rate * _BUFFER), 0  # Silence pushes the last frames out of the device.
        while tail > 0 and not self.isInterruptionRequested():
            if stream is None or sink.error().name in ("OpenError", "IOError", "FatalError") or waited > _STALLED_AFTER:
                self.failed = True
                break
            free = sink.bytesFree() // frame
            queued = sink.bufferSize() // frame
            if not free:
                QCoreApplication.processEvents()
                self.msleep(_REST)
                waited += _REST
                continue
            block = self._tape.read(free)
            waited = 0
            self.buffered = queued - free + len(block) if len(block) else max(self.buffered - free, 0)
            if not len(block):
                block = np.zeros((free, self._tape.channels), np.float32)
                tail = tail - free
            stream.write(block.clip(-1, 1).tobytes())
        sink.reset()
        sink.stop()


class Player(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.clips: Mapping[str, Clip] = {}
        self.current = ""
        self.loop: tuple[float, float] | None = None
        self._mark = 0.0  # The position while nothing plays.
        self._tape: Timeline | None = None
        self._feeder: _Feeder | None = None
        self._ticks = QTimer(self, interval=30)
        self._ticks.timeout.connect(self._tick)

    def load(self, clips: Mapping[str, Clip]) -> None:
        self.pause()
        self.clips, self.current = clips, next(iter(clips), "")
        self.loop = None
        self._mark = 0.0
        self._tape = None
        self.changed.emit()

    @property
    def playing(self) -> bool:
        return self._feeder is not None

    @property
    def seconds(self) -> float:
        return self._tape.seconds(self._feeder.buffered) if self._tape and self._feeder else self._mark

    def heard(self, name: str) -> bool:
        return self._tape is not None and self._tape.heard(name)

    def choose(self, name: str) -> None:
        """While playing, the sound goes on in the other clip from the same sample."""
        if name != self.current and not self.playing and self._mark >= self.clips[self.current].seconds:
            self._mark = 0.0  # One that was heard to its end leaves the next to start afresh.
        self.current = name
        if self._tape:
            self._tape.current = name
        self.changed.emit()

    def seek(self, seconds: float) -> None:
        self._mark = min(max(seconds, 0), self.clips[self.current].seconds)
        if self.loop and not self.loop[0] <= self._mark <= self.loop[1]:
            self.set_loop(None)
        if self._tape:
            self._tape.seek(self._mark)
        self.changed.emit()

    def set_loop(self, span: tuple[float, float] | None) -> None:
        self.loop = span
        if self._tape:
            self._tape.loop(span)
        self.changed.emit()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def replay(self) -> None:
        self.pause()
        self.seek(self.loop[0] if self.loop else 0)
        self.play()

    def play(self) -> None:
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
        form = QAudioFormat()
        form.setSampleFormat(QAudioFormat.SampleFormat.Float)
        form.setSampleRate(max(clip.rate for clip in self.clips.values()))
        form.setChannelCount(min(max(clip.samples.shape[1] for clip in self.clips.values()), 2))
        if not device.isFormatSupported(form):
            form.setSampleRate(device.preferredFormat().sampleRate())
            form.setChannelCount(device.preferredFormat().channelCount())
        if not self._tape or (self._tape.rate, self._tape.channels) != (form.sampleRate(), form.channelCount()):
            self._tape = Timeline(self.clips, form.sampleRate(), form.channelCount())
        self._tape.current = self.current
        self._tape.loop(self.loop)
        self._tape.seek(self._mark if self._mark < self.clips[self.current].seconds - 0.01 else 0)
        self._feeder = _Feeder(self, self._tape, device, form)
        self._feeder.start(QThread.Priority.HighPriority)
        self._ticks.start()
        self.changed.emit()

    def pause(self) -> None:
        if feeder := self._feeder:
            self._mark = self.clips[self.current].seconds if feeder.isFinished() and not feeder.failed else self.seconds
            feeder.requestInterruption()
            feeder.wait()
            feeder.deleteLater()
            self._feeder = None
            self._ticks.stop()
            if feeder.failed:
                self._tape = None  # What it took was not heard.
                self.failed.emit(tr("The sound device stopped. Check it, and play again."))
            self.changed.emit()

    def _tick(self) -> None:
        if self._feeder and self._feeder.isFinished():
            self.pause()
        self.changed.emit()
