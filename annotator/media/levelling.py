"""Gives the images or the clips of one item one form, so that the form tells no system from another."""

import io
from collections.abc import Mapping

import soundfile
from PIL import Image, ImageOps

from annotator.base.errors import InputError
from annotator.media.audio import audio_files, loudness, silence
from annotator.media.image import images


def pictures(files: Mapping[str, bytes], *, mode: str, size: tuple[int, int] | None) -> dict[str, tuple[bytes, str]]:
    """Make PNG files in sRGB, scaled if a size is given. One of another shape loses its edges: bars would be a tell."""
    if any(images.Frames(data).count > 1 for data in files.values()):
        raise InputError("an image has several frames. Convert those yourself, or choose another remedy.")
    levelled = {}
    for name, data in files.items():
        image = images.decode(data)
        if size and image.size != size:
            image = ImageOps.fit(image, size, Image.Resampling.LANCZOS)
        image = image.convert(mode)
        image.info.clear()
        saved = io.BytesIO()
        image.save(saved, "PNG")
        levelled[name] = images.clean(saved.getvalue())
    return levelled


def clips(files: Mapping[str, bytes], *, rate: int, channels: int, trim: bool) -> dict[str, tuple[bytes, str]]:
    """Make 16-bit WAV files of one loudness. Each keeps its length in time, unless its silence is trimmed."""
    decoded = {name: audio_files.decode(data).converted(rate, channels) for name, data in files.items()}
    if trim and not silence.aligned([clip.seconds for clip in decoded.values()]):
        decoded = {name: silence.trimmed(clip) for name, clip in decoded.items()}
    levelled = {}
    for name, clip in loudness.levelled(decoded).items():
        saved = io.BytesIO()
        soundfile.write(saved, clip.samples.clip(-1, 1), rate, "PCM_16", format="WAV")
        levelled[name] = audio_files.clean(saved.getvalue())
    return levelled
