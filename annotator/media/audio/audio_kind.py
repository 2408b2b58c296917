"""Audio as a kind of medium."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping

from annotator.base.errors import InputError
from annotator.media.media_kind import LowestValue, MediaKind, TypedBytes
from annotator.media.traits import MediaTrait
from annotator.model.settings import Kind, MarkUnit

RATE = "sample rate"
CHANNELS = "channels"
LOUDNESS = "loudness"
SILENCES = ("leading silence", "trailing silence")
_AUDIBLE = 2.0  # LU.


class AudioKind(MediaKind[str]):
    """The extent of a clip is its length in seconds, and its encoding is one of soundfile's subtypes."""

    kind = Kind.AUDIO
    endings = ("wav", "flac", "mp3", "ogg", "oga", "opus", "m4a")
    mark_unit = MarkUnit.SECONDS
    link_text = "[Play the clip]"
    usual_seconds = 8.0

    def clean(self, data: bytes) -> TypedBytes:
        from annotator.media.audio import audio_files

        return audio_files.clean(data)

    def extent(self, data: bytes) -> tuple[float, ...]:
        from annotator.media.audio import audio_files

        return (audio_files.seconds(data),)

    def form_traits(
        self, data: bytes, extent: tuple[float, ...], *, compared: bool, with_loudness: bool
    ) -> list[MediaTrait]:
        from annotator.media.audio import audio_files, loudness, silence

        clip = audio_files.decode(data)
        if not clip.samples.any():
            raise InputError("it holds only silence.")
        channels = clip.samples.shape[1]
        traits = [
            MediaTrait(RATE, f"{clip.rate:,} Hz", clip.rate),
            MediaTrait(CHANNELS, {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels"), channels),
        ]
        if not compared:
            return traits
        if with_loudness and math.isfinite(level := loudness.measure(clip)):
            traits.append(MediaTrait(LOUDNESS, f"{level:.0f} LUFS", level, _AUDIBLE))
        for name, seconds in zip(SILENCES, silence.at_ends(clip), strict=True):
            traits.append(MediaTrait(name, f"{seconds:.2f} s", seconds, silence.NOTICEABLE))
        return traits

    def encoding_traits(self, data: bytes, media_type: str) -> list[MediaTrait]:
        from annotator.media.audio import audio_encoding

        return audio_encoding.describe(data, media_type)

    def common_encoding(self, files: Iterable[bytes]) -> str:
        from annotator.media import reencoding

        return reencoding.sample_format(files)

    def reencode(self, data: bytes, encoding: str) -> TypedBytes:
        from annotator.media import reencoding

        return reencoding.clip(data, encoding)

    def levels_extent(self, differing: Collection[str]) -> bool:
        return any(name in differing for name in SILENCES)

    def level(
        self, files: Mapping[str, bytes], lowest: LowestValue, encoding: Callable[[], str], *, change_extent: bool
    ) -> Mapping[str, TypedBytes]:
        from annotator.media import levelling

        (rate,) = lowest(RATE, lambda clip: (clip.amount(RATE),))
        (channels,) = lowest(CHANNELS, lambda clip: (clip.amount(CHANNELS),))
        return levelling.clips(files, rate=rate, channels=channels, trim=change_extent)
