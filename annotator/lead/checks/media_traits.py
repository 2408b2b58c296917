"""Reads what could tell a system by an output's image or clip: its form, and how its file is encoded."""

import hashlib
import math
from dataclasses import dataclass

from annotator.base.errors import InputError
from annotator.lead.checks.material import ItemContent
from annotator.media import media_files
from annotator.media.traits import MediaTrait
from annotator.model.settings import Kind
from annotator.store import contents
from annotator.store.file import File

FORMAT = "file format"
SIZE = "image size"
RATE = "sample rate"
CHANNELS = "channels"
LOUDNESS = "loudness"
SILENCES = ("leading silence", "trailing silence")
_AUDIBLE = 2.0  # LU.


@dataclass(frozen=True, slots=True)
class Description:
    """The traits of one image or clip."""

    form: list[MediaTrait]
    encoding: list[MediaTrait]
    extent: tuple[float, ...]  # Width and height, or seconds.

    def amount(self, name: str) -> int:
        """Return the amount of one trait of the form."""
        return next(int(trait.amount) for trait in self.form if trait.name == name)


def describe(file: File, part: ItemContent, *, compared: bool, with_loudness: bool) -> Description:
    """Describe a medium, in full if it will be compared. Raise InputError for one that a rater could not be shown."""
    assert isinstance(part.stored, dict)
    if not contents.has_media(file, str(part.media)):
        raise InputError("it is not in the study's file.")
    medium = contents.medium(file, part.stored)
    data = medium.read()
    # An image was decoded when it was added, so it is whole if its bytes are those.
    if hashlib.sha256(data).hexdigest() != medium.id:
        raise InputError("its bytes have changed since it was added.")
    form = [MediaTrait(FORMAT, media_files.suffix(medium.type)[1:].upper())]
    if part.kind is Kind.IMAGE:
        from annotator.media.image import image_encoding

        width, height = medium.extent
        form.append(MediaTrait(SIZE, f"{width:.0f} x {height:.0f}", width * height))
        return Description(form, image_encoding.describe(data) if compared else [], medium.extent)

    from annotator.media.audio import audio_encoding, audio_files, loudness, silence

    clip = audio_files.decode(data)
    if not clip.samples.any():
        raise InputError("it holds only silence.")
    channels = clip.samples.shape[1]
    form.append(MediaTrait(RATE, f"{clip.rate:,} Hz", clip.rate))
    form.append(MediaTrait(CHANNELS, {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels"), channels))
    if not compared:
        return Description(form, [], medium.extent)
    if with_loudness and math.isfinite(level := loudness.measure(clip)):
        form.append(MediaTrait(LOUDNESS, f"{level:.0f} LUFS", level, _AUDIBLE))
    for name, seconds in zip(SILENCES, silence.at_ends(clip), strict=True):
        form.append(MediaTrait(name, f"{seconds:.2f} s", seconds, silence.NOTICEABLE))
    return Description(form, audio_encoding.describe(data, medium.type), medium.extent)
