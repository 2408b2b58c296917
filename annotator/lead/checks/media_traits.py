"""Reads what could tell a system by an output's image or clip: its form, and how its file is encoded."""

import hashlib

from annotator.base.errors import InputError
from annotator.lead.checks.checked_content import ItemContent
from annotator.media import media_files
from annotator.media.registry import MEDIA_KINDS
from annotator.media.traits import Description, MediaTrait
from annotator.store import contents
from annotator.store.file import File

FORMAT = "file format"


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
    media_kind = MEDIA_KINDS[part.kind]
    form = [MediaTrait(FORMAT, media_files.suffix(medium.type)[1:].upper())]
    form += media_kind.form_traits(data, medium.extent, compared=compared, with_loudness=with_loudness)
    encoding = media_kind.encoding_traits(data, medium.type) if compared else []
    return Description(form, encoding, medium.extent)
