"""Takes a clip in without its tags, and decodes it for playing."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.typing import NDArray

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.media import video
from annotator.media.audio import ogg
from annotator.media.audio.mono_mix import mono_mix
from annotator.media.riff import riff

MAX_SECONDS = 2 * 3600


@dataclass(frozen=True, slots=True)
class Clip:
    """Decoded sound."""

    samples: NDArray[np.float32]  # Frames x channels.
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def peaks(self, columns: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the lowest and the highest sample in each of `columns` equal parts."""
        starts = np.arange(columns) * len(self.samples) // columns * self.samples.shape[1]
        flat = self.samples.reshape(-1)
        return np.minimum.reduceat(flat, starts), np.maximum.reduceat(flat, starts)

    def converted(self, rate: int, channels: int) -> "Clip":
        """Return the same sound, at the same pitch, with another rate or number of channels."""
        samples = self.samples
        if samples.shape[1] != channels:
            samples = np.repeat(mono_mix(samples, self.rate)[:, None], channels, axis=1)
        if rate != self.rate:
            from scipy.signal import resample_poly

            samples = resample_poly(samples, rate, self.rate, axis=0).astype(np.float32)
        return Clip(samples, rate)


@contextmanager
def decoding_errors() -> Iterator[None]:
    """Turn whatever a decoder raises for a bad file into an InputError."""
    try:
        yield
    except (RuntimeError, OSError, ValueError, EOFError, IndexError, struct.error) as error:
        raise InputError(Message("it is damaged, or is no audio. Use WAV, FLAC, MP3, Ogg, Opus or M4A.")) from error


def _is_mp4(data: bytes) -> bool:
    return data[4:8] == b"ftyp"


def _wav(data: bytes) -> bytes:
    """Return a WAV file with its format and its samples alone."""
    chunks: dict[bytes, bytes] = {}
    at = 12
    while at + 8 <= len(data) and len(chunks) < 2:
        name, size = struct.unpack_from("<4sI", data, at)
        if name in (b"fmt ", b"data"):
            chunks[name] = data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    return riff(b"WAVE", sorted(chunks.items(), reverse=True))


def _flac(data: bytes) -> bytes:
    """Return a FLAC file with no metadata block but the first."""
    at = 4
    last = False
    while not last:
        last = bool(data[at] & 0x80)
        at += 4 + int.from_bytes(data[at + 1 : at + 4])
    return b"fLaC\x80" + data[5:42] + data[at:]  # The stream's description, marked as the last block.


def _without_outer_tags(data: bytes) -> bytes:
    """Remove ID3, APE and Lyrics3 tags, which are glued before and after MP3 and sometimes FLAC."""
    while True:
        if data.startswith(b"ID3"):
            size = sum(byte << shift for byte, shift in zip(data[6:10], (21, 14, 7, 0), strict=True))
            data = data[10 + size + (10 if data[5] & 0x10 else 0) :].lstrip(b"\0")
        elif data[-32:-24] == b"APETAGEX":
            size, _, flags = struct.unpack("<III", data[-20:-8])
            data = data[: -(max(size, 32) + (32 if flags >> 31 else 0))]
        elif data[-128:-125] == b"TAG":
            data = data[: -355 if data[-355:-351] == b"TAG+" else -128]
        elif data.endswith(b"LYRICS200"):
            data = data[: -(15 + abs(int(data[-15:-9])))]
        elif data[-10:-7] == b"3DI":
            data = data[: data.rindex(b"ID3")]
        else:
            return data


def remuxed(data: bytes, old_format: str, new_format: str) -> bytes:
    """Return the same coded frames in a new container."""
    import av

    packed = io.BytesIO()
    options = {"fflags": "+bitexact"}
    try:
        with (
            av.open(io.BytesIO(data), "r", format=old_format) as source,
            av.open(packed, "w", format=new_format, container_options=options) as target,
        ):
            stream = target.add_stream_from_template(source.streams.audio[0])
            for packet in source.demux(source.streams.audio[0]):
                if packet.size:
                    packet.stream = stream
                    target.mux(packet)
    except av.FFmpegError as error:
        raise ValueError(error) from error
    return packed.getvalue()


def clean(data: bytes) -> tuple[bytes, str]:
    """Return the same sound with no tags, and its media type."""
    with decoding_errors():
        if _is_mp4(data):
            cleaned = remuxed(data, "mp4", "mp4")
            kind = "mp4"
        elif data.startswith(video.WEBM_START):  # Its sound is Opus or Vorbis, which Ogg holds too.
            cleaned = ogg.strip(remuxed(data, "webm", "ogg"))
            kind = "ogg"
        elif data.startswith(b"OggS"):
            cleaned = ogg.strip(data)
            kind = "ogg"
        elif data.startswith(b"RIFF"):
            cleaned = _wav(data)
            kind = "wav"
        elif (bare := _without_outer_tags(data)).startswith(b"fLaC"):
            cleaned = _flac(bare)
            kind = "flac"
        elif bare.startswith(b"\xff"):
            cleaned = bare
            kind = "mpeg"
        else:
            raise ValueError("no known container")
        if not len(decode(cleaned, first_seconds=1).samples):
            raise InputError(Message("it holds no sound. Replace it, or leave the item out."))
    return cleaned, f"audio/{kind}"


def _check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(Message("it lasts more than {0} hours. Cut it into shorter clips.", MAX_SECONDS // 3600))


def decode(data: bytes, first_seconds: int | None = None) -> Clip:
    """Decode a clip, or about its `first_seconds`."""
    with decoding_errors():
        if _is_mp4(data):
            return _decode_mp4(data, first_seconds)
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            _check_length(file.frames / file.samplerate)
            frames = first_seconds * file.samplerate if first_seconds else -1
            return Clip(np.nan_to_num(file.read(frames, "float32", always_2d=True), copy=False), file.samplerate)


def _decode_mp4(data: bytes, first_seconds: int | None) -> Clip:
    import av

    try:
        with av.open(io.BytesIO(data), "r", format="mp4") as source:
            stream = source.streams.audio[0]
            _check_length((source.duration or 0) / av.time_base)
            as_float = av.AudioResampler(format="fltp")
            blocks = []
            for frame in source.decode(stream):
                blocks += [converted.to_ndarray().T for converted in as_float.resample(frame)]
                if first_seconds and (frame.time or 0) > first_seconds:
                    break
            return Clip(np.ascontiguousarray(np.concatenate(blocks), dtype=np.float32), stream.rate)
    except av.FFmpegError as error:
        raise ValueError(error) from error


def seconds(data: bytes) -> float:
    """Return a clip's length."""
    with decoding_errors():
        return decode(data).seconds if _is_mp4(data) else float(soundfile.info(io.BytesIO(data)).duration)
