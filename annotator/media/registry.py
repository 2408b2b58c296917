"""Every kind of medium."""

from typing import Any

from annotator.media.audio.audio_kind import AudioKind
from annotator.media.image.image_kind import ImageKind
from annotator.media.media_kind import MediaKind
from annotator.model.settings import Kind

MEDIA_KINDS: dict[Kind, MediaKind[Any]] = {media_kind.kind: media_kind for media_kind in (ImageKind(), AudioKind())}
