"""Describes how a stored clip is encoded, from its headers and the sizes of its packets.

Whatever one encoder varies with the sound is left out: lengths, checksums, seek tables and levels.
"""

import io
import math
import re
import struct
from collections.abc import Iterator
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple

import av
import numpy as np
import soundfile

from annotator.media.audio import audio_files, ogg
from annotator.media.riff import first_riff_chunks
from annotator.media.traits import SAMPLE_FORMAT, MediaTrait, fingerprint, yes_or_no

_PACKETS_READ = 500
# At one setting, different voices moved the bit rate by a factor of 1.3 in AAC, and of 2.1 in variable-rate Opus.
_AAC_RATIO = 1.4
_OPUS_RATIO = 2.5
_CONSTANT_RATIO = 1.02
_OGG_PAGE_BYTES = 4096  # libogg ends a page with the packet that passes this size.
_MP3_CHANNEL_MODES = ("stereo", "joint stereo", "dual channel", "mono")
_MP3_INFO_FIELD_BYTES = {1: 4, 2: 4, 4: 100}  # By their flags: the frame count, the byte count and the seek table.
_MP3_HAS_QUALITY = 8
# LAME pads frames with its name and cuts that short where it lacks room, so only a name before more padding is whole.
_MP3_PADDING_NAME = re.compile(rb"LAME\d\.\d+[a-z]?(?=[U\xaa ])")
_AAC_ENCODER_NAME = re.compile(rb"(?:Lavc|libfaac )[\d.]+")


class _Packet(NamedTuple):
    data: bytes
    seconds: float
    start: int  # In samples. An encoder's delay makes the first negative.


class _Stream(NamedTuple):
    codec: str
    profile: str
    setup: bytes  # What the decoder is given before the first packet.
    bit_rate: int
    packets: list[_Packet]


def describe(data: bytes, media_type: str) -> list[MediaTrait]:
    """List the traits of a clip's encoding."""
    readers = {"audio/wav": _wav, "audio/flac": _flac, "audio/mpeg": _mp3, "audio/ogg": _ogg, "audio/mp4": _mp4}
    with audio_files.decoding_errors():
        return list(readers[media_type](data))


def _demux(data: bytes, container: str) -> _Stream:
    """Read a clip's first packets without decoding them."""
    try:
        with av.open(io.BytesIO(data), "r", format=container, metadata_errors="ignore") as source:
            stream = source.streams.audio[0]
            packets = [
                _Packet(bytes(packet), float(packet.duration * packet.time_base), packet.pts or 0)
                for packet in islice(source.demux(stream), _PACKETS_READ)
                if packet.size and packet.duration and packet.time_base
            ]
            context = stream.codec_context
            return _Stream(
                codec=context.name,
                profile=context.profile or "",
                setup=context.extradata or b"",
                bit_rate=context.bit_rate or 0,
                packets=packets,
            )
    except av.FFmpegError as error:
        raise ValueError(error) from error


def _measured_bit_rate(name: str, stream: _Stream, least_ratio: float) -> Iterator[MediaTrait]:
    """Measure the bit rate of a codec that records no setting. The upper quartile passes over pauses."""
    if rates := [8 * len(packet.data) / packet.seconds for packet in stream.packets[:-1]]:
        rate = float(np.quantile(rates, 0.75))
        words = f"about {rate / 1000:.0f} kbit/s"
        yield MediaTrait(name, words, math.log(rate), math.log(least_ratio))


def _sample_format(data: bytes) -> MediaTrait:
    return MediaTrait(SAMPLE_FORMAT, soundfile.info(io.BytesIO(data)).subtype_info.removeprefix("Signed "))


def _wav(data: bytes) -> Iterator[MediaTrait]:
    header = first_riff_chunks(data[12:])[b"fmt "]
    yield _sample_format(data)
    yield MediaTrait("WAV header", f"{len(header)} bytes")
    if header.startswith(b"\xfe\xff"):  # The extensible form.
        yield MediaTrait("WAV valid bits and channel mask", header[18:24].hex())


def _flac(data: bytes) -> Iterator[MediaTrait]:
    smallest_block, largest_block, smallest_frame, checksum = struct.unpack_from(">HH3s11x16s", data, 8)
    yield _sample_format(data)
    if soundfile.info(io.BytesIO(data)).frames > largest_block:
        yield MediaTrait("FLAC block size", str(largest_block) if smallest_block == largest_block else "variable")
    yield MediaTrait("FLAC checksum", yes_or_no(any(checksum)))
    yield MediaTrait("FLAC frame sizes in the header", yes_or_no(any(smallest_frame)))


def _mp3(data: bytes) -> Iterator[MediaTrait]:
    stream = _demux(data, "mp3")
    headers = [packet.data[:4] for packet in stream.packets] or [data[:4]]
    info = re.search(rb"Xing|Info|VBRI", data[:48])
    info_name = info[0].decode() if info else "none"
    if info_name in ("Xing", "VBRI") or len({header[2] >> 4 for header in headers}) > 1:
        yield MediaTrait("MP3 bit rate", "variable")
    else:
        yield MediaTrait("MP3 bit rate", f"{stream.bit_rate / 1000:.0f} kbit/s")
    first = headers[0]
    yield MediaTrait("MP3 channel mode", _MP3_CHANNEL_MODES[first[3] >> 6])
    # The layer and the checksum bit, the private bit, and the bits for copyright and emphasis.
    yield MediaTrait("MP3 frame flags", bytes([first[1] & 7, first[2] & 1, first[3] & 15]).hex())
    yield MediaTrait("MP3 info frame", info_name)
    if info and info_name != "VBRI":
        yield from _mp3_info(data[info.end() : info.end() + 160])
    if name := _MP3_PADDING_NAME.search(data, 200 if info else 0):
        yield MediaTrait("encoder named in the frames", name[0].decode())


def _mp3_info(body: bytes) -> Iterator[MediaTrait]:
    """Read the encoder's name and settings from what follows "Xing" or "Info"."""
    flags = int.from_bytes(body[:4])
    at = 4 + sum(size for flag, size in _MP3_INFO_FIELD_BYTES.items() if flags & flag)
    if flags & _MP3_HAS_QUALITY:
        yield MediaTrait("MP3 quality setting", str(int.from_bytes(body[at : at + 4])))
        at += 4
    tag = body[at : at + 28]
    yield MediaTrait("encoder", re.sub(rb"[^ -~]", b"", tag[:9]).decode().strip() or "none")
    # The method and low-pass, the flags, bit rate and delay, and the preset. Levels and padding lie between them.
    yield MediaTrait("MP3 encoder settings", fingerprint(body[:4] + tag[9:11] + tag[19:22] + tag[24:25] + tag[26:28]))


def _ogg(data: bytes) -> Iterator[MediaTrait]:
    stream = _demux(data, "ogg")
    yield MediaTrait("codec", stream.codec)
    if stream.codec == "opus":
        yield MediaTrait("Opus header", fingerprint(stream.setup))
        if packets := stream.packets[:-1]:
            yield MediaTrait("Opus frame length", f"{1000 * median(packet.seconds for packet in packets):g} ms")
            mode = "constant" if len({len(packet.data) for packet in packets}) == 1 else "variable"
            yield MediaTrait("Opus bit rate mode", mode)
            ratio = _CONSTANT_RATIO if mode == "constant" else _OPUS_RATIO
            yield from _measured_bit_rate(f"Opus {mode} bit rate", stream, ratio)
    else:
        yield MediaTrait("Vorbis nominal bit rate", f"{stream.bit_rate / 1000:.0f} kbit/s")
        yield MediaTrait("Vorbis codebooks", fingerprint(stream.setup))
    rate = 48_000 if stream.codec == "opus" else soundfile.info(io.BytesIO(data)).samplerate
    yield from _ogg_paging(data, rate)


def _ogg_paging(data: bytes, rate: int) -> Iterator[MediaTrait]:
    """Say whether pages end at a size or after a time, if the clip has enough of them to show it."""
    pages = list(islice(ogg.read_pages(data), _PACKETS_READ))[:-1]
    # A page with a full table of segments ended because it had to.
    ended = [(before, page) for before, page in pairwise(pages) if page.granule > 0 and len(page.sizes) < 255]
    if len(ended) < 2:
        return
    durations = [(page.granule - before.granule) / rate for before, page in ended]
    sizes = [len(page.body) for _, page in ended]
    # At a high bit rate one packet takes a page well past the size, but such a page is brief.
    by_size = min(sizes) >= _OGG_PAGE_BYTES and (median(sizes) < 1.25 * _OGG_PAGE_BYTES or max(durations) < 0.2)
    by_time = max(durations) - min(durations) < 0.07
    if by_size and not by_time:
        yield MediaTrait("Ogg pages", "4 KB each")
    elif by_time and not by_size:
        yield MediaTrait("Ogg pages", "ended by time")
        seconds = max(median(durations), 0.001)
        yield MediaTrait("Ogg page length", f"{seconds:.2f} s", math.log(seconds), math.log(1.5))


def _mp4(data: bytes) -> Iterator[MediaTrait]:
    stream = _demux(data, "mp4")
    yield MediaTrait("codec", f"{stream.codec} {stream.profile}".strip())
    yield MediaTrait("encoder delay", f"{-stream.packets[0].start} samples")
    if stream.codec == "alac":
        yield MediaTrait("ALAC frame length and bit depth", stream.setup[12:18].hex())
    elif stream.codec == "aac":
        name = _AAC_ENCODER_NAME.search(b"".join(packet.data for packet in stream.packets[:4]))
        yield MediaTrait("encoder", name[0].decode() if name else "none")
        yield MediaTrait("AAC configuration", stream.setup.hex())
        yield from _measured_bit_rate("AAC bit rate", stream, _AAC_RATIO)
