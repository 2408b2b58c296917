"""Makes a task's clips sound in any browser as they do in the window."""

import io
from collections.abc import Mapping

import soundfile

from annotator.media.audio import audio_files, loudness
from annotator.media.audio.audio_files import Clip
from annotator.media.media_kind import TypedBytes

# By media type, the subtypes of soundfile that Chromium and Firefox both play. Some builds of each lack AAC.
_PLAYABLE = {
    "audio/wav": {"PCM_U8", "PCM_16", "PCM_24", "FLOAT"},
    "audio/flac": {"PCM_16", "PCM_24"},
    "audio/mpeg": {"MPEG_LAYER_III"},
    "audio/ogg": {"VORBIS", "OPUS"},
}
_RATES = range(8_000, 192_001)
_USUAL_RATE = 48_000


def playable(files: Mapping[str, TypedBytes], *, match_loudness: bool) -> dict[str, TypedBytes]:
    """Return stored clips with their coding as it is, or else convert them all alike, so that none stands out."""
    if not match_loudness and all(_plays_rightly(data, media_type) for data, media_type in files.values()):
        return {name: _seekable(*file) for name, file in files.items()}
    clips = {name: audio_files.decode(data) for name, (data, _) in files.items()}
    if match_loudness:
        clips = loudness.levelled(clips)
    # WAV files stay WAV files, like those of other tasks that need no conversion.
    as_wav = all(media_type == "audio/wav" for _, media_type in files.values())
    return {name: _encoded(clip, as_wav=as_wav) for name, clip in clips.items()}


def _plays_rightly(data: bytes, media_type: str) -> bool:
    if media_type not in _PLAYABLE:
        return False
    with audio_files.decoding_errors():
        header = soundfile.info(io.BytesIO(data))
    return header.subtype in _PLAYABLE[media_type] and header.channels <= 2 and header.samplerate in _RATES


def _encoded(clip: Clip, *, as_wav: bool) -> TypedBytes:
    """Write a clip as WAV or FLAC with no tags. More than two channels are mixed to one, as the window mixes them."""
    channels = clip.samples.shape[1]
    mixed = clip.converted(clip.rate if clip.rate in _RATES else _USUAL_RATE, channels if channels <= 2 else 1)
    container, subtype = ("WAV", "PCM_24") if as_wav else ("FLAC", "PCM_16")
    saved = io.BytesIO()
    soundfile.write(saved, mixed.samples.clip(-1, 1), mixed.rate, subtype, format=container)
    return _seekable(*audio_files.clean(saved.getvalue()))


def _seekable(data: bytes, media_type: str) -> TypedBytes:
    """Put FLAC into MP4, which has an index. Without one, Chromium fails when it seeks close to a clip's end."""
    if media_type != "audio/flac":
        return data, media_type
    with audio_files.decoding_errors():
        return audio_files.remuxed(data, "flac", "mp4"), "audio/mp4"
