"""Makes images and clips with chosen encoder settings. Each encoder takes a seed, and returns a suffix and bytes."""

import io
import re
import struct
import zlib

import av
import numpy as np
import soundfile
from PIL import ExifTags, Image
from scipy import signal

RATE = 48_000


def picture(seed, size=(128, 96)):
    """Draw smooth colours with grain, which compress as a photograph does."""
    random = np.random.default_rng(seed)
    smooth = Image.fromarray(random.integers(30, 220, (4, 4, 3), dtype=np.uint8)).resize(size)
    return Image.fromarray(np.asarray(smooth) + random.integers(0, 8, (size[1], size[0], 3), dtype=np.uint8))


def image(suffix, mode="RGB", size=(128, 96), frames=1, **options):
    def encode(seed):
        first, *rest = (picture(seed + 1000 * number, size).convert(mode) for number in range(frames))
        saved = io.BytesIO()
        more = {"save_all": True, "append_images": rest} if rest else {}
        first.save(saved, Image.registered_extensions()[f".{suffix}"], **more, **options)
        return suffix, saved.getvalue()

    return encode


def orientation(value):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = value
    return exif


def handmade_png(depth=8, chunk_bytes=65_536, filtered=True, extra=()):
    """Write PNG files in ways that Pillow does not offer."""

    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    def encode(seed):
        rows = np.repeat(np.asarray(picture(seed)).reshape(96, -1), depth // 8, axis=1)
        if filtered:
            rows = np.diff(rows, axis=0, prepend=np.uint8(0))
        stream = zlib.compress(np.insert(rows, 0, 2 if filtered else 0, axis=1).tobytes())
        pieces = [(b"IDAT", stream[at : at + chunk_bytes]) for at in range(0, len(stream), chunk_bytes)]
        chunks = [(b"IHDR", struct.pack(">IIBBBBB", 128, 96, depth, 2, 0, 0, 0)), *extra, *pieces, (b"IEND", b"")]
        return "png", b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks)

    return encode


def sound(seed, seconds=1.0, rate=RATE, before=0.0):
    """Make soft noise at one loudness, after so many seconds of silence."""
    noise = np.random.default_rng(seed).normal(0, 0.03, int(seconds * rate))
    return np.pad(signal.lfilter([1], [1, -0.9], noise), (int(before * rate), 0)).astype(np.float32)


def clip(suffix, subtype=None, container=None, rate=RATE, before=0.0, **options):
    def encode(seed):
        saved = io.BytesIO()
        soundfile.write(saved, sound(seed, 1, rate, before), rate, subtype, format=container or suffix, **options)
        return suffix, saved.getvalue()

    return encode


def ffmpeg(suffix, codec, bit_rate=64_000, seconds=1.0, muxer=None, **options):
    def encode(seed):
        saved = io.BytesIO()
        with av.open(saved, "w", format={"m4a": "mp4"}.get(suffix, suffix), container_options=muxer or {}) as target:
            stream = target.add_stream(codec, rate=RATE, layout="mono", options=options)
            stream.bit_rate = bit_rate
            frame = av.AudioFrame.from_ndarray(sound(seed, seconds)[None], format="fltp", layout="mono")
            frame.sample_rate = RATE
            frame.pts = 0
            target.mux(stream.encode(frame))
            target.mux(stream.encode(None))
        return suffix, saved.getvalue()

    return encode


def older_lame(encoder):
    """Stand in for another release of LAME, by changing its version wherever it is written."""

    def encode(seed):
        suffix, data = encoder(seed)
        return suffix, re.sub(rb"LAME\d", b"LAME2", data)

    return encode
