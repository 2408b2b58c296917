"""Writes images and clips again in one lossless encoding, with the pixels and samples that a rater gets from them."""

import io
from collections.abc import Iterable
from typing import NamedTuple

import soundfile

from annotator.base.errors import InputError
from annotator.media import media_files
from annotator.media.audio import audio_files
from annotator.media.image import images

_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
_FIT_16_BITS = {"PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"}


class ImageEncoding(NamedTuple):
    """A file format and a colour mode, by Pillow's names."""

    format: str
    mode: str


def image_encoding(files: Iterable[bytes]) -> ImageEncoding:
    """Choose one encoding that holds all these images: PNG, or TIFF if one has pages."""
    mode = "RGB"
    image_format = "PNG"
    for data in files:
        with images.opened(data) as image:
            several_frames = getattr(image, "is_animated", False)
            # A later frame of a GIF can bring transparency that the header does not announce.
            if image.has_transparency_data or (several_frames and image.format == "GIF"):
                mode = "RGBA"
            if several_frames and image.format == "TIFF":
                image_format = "TIFF"
    return ImageEncoding(image_format, mode)


def picture(data: bytes, encoding: ImageEncoding) -> tuple[bytes, str]:
    """Encode every frame as the viewer shows it, and return the file with its media type."""
    source = images.Frames(data)
    frames = []
    durations = []
    for number in range(source.count):
        shown, milliseconds = source.get(number)
        frame = shown.convert(encoding.mode)
        frame.info.clear()
        frames.append(frame)
        durations.append(milliseconds)
    if encoding.format == "TIFF" and source.count > 1 and any(durations):
        raise InputError("no format holds both its animation and another output's pages. Convert one of the two kinds.")
    saved = io.BytesIO()
    frames[0].save(saved, encoding.format, save_all=source.count > 1, append_images=frames[1:], duration=durations)
    _check_size(saved.tell())
    return images.clean(saved.getvalue())


def sample_format(files: Iterable[bytes]) -> str:
    """Choose the narrowest of soundfile's subtypes that holds the decoded samples of all these clips."""
    subtypes = set()
    for data in files:
        if not data.startswith((b"RIFF", b"fLaC")):
            return "FLOAT"
        subtypes.add(soundfile.info(io.BytesIO(data)).subtype)
    if subtypes <= _FIT_16_BITS:
        return "PCM_16"
    return "PCM_24" if subtypes <= _FIT_16_BITS | {"PCM_24"} else "FLOAT"


def clip(data: bytes, subtype: str) -> tuple[bytes, str]:
    """Encode a clip's samples as WAV, and return the file with its media type."""
    decoded = audio_files.decode(data)
    _check_size(decoded.samples.size * _SAMPLE_BYTES[subtype])
    saved = io.BytesIO()
    soundfile.write(saved, decoded.samples, decoded.rate, subtype, format="WAV")
    return audio_files.clean(saved.getvalue())


def _check_size(size: int) -> None:
    if size > media_files.MAX_BYTES:
        raise InputError(
            f"an output would take more than {media_files.MAX_BYTES // 10**6} MB without loss. "
            "Exclude the item, or add all outputs from one encoder."
        )
