"""Images and audio lose their names and tags, and not their quality."""

import io
import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest
import soundfile
from PIL import ExifTags, Image, ImageSequence, PngImagePlugin
from studies import LABEL, add_items, make_study

from annotator import InputError, Packet
from annotator.media.audio import audio_files
from annotator.media.image import images

TAG = "secret-maker"
IMAGES = ("jpg", "png", "webp", "gif", "tiff", "avif")
CLIPS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "ogg": None, "opus": "libopus", "m4a": "aac"}
AUDIO_SUFFIXES = {f".{suffix}" for suffix in CLIPS}


def settings(kind):
    return {"fields": [{"name": "medium", "kind": kind}], "questions": [LABEL], "plan": {"overlap": 1}}


def tone(rate, seconds=2, channels=1):
    return np.tile(0.5 * np.sin(2 * np.pi * 440 * np.arange(rate * seconds) / rate)[:, None], channels)


def encoded(samples, rate, kind="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=kind)
    return file.getvalue()


def write_image(path, orientation=1):
    """40 x 20 and white, with a black block from (0, 0) to (10, 5)."""
    image = Image.new("RGB", (40, 20), "white")
    exif = Image.Exif()
    text = PngImagePlugin.PngInfo()
    image.paste("black", (0, 0, 10, 5))
    exif.update({ExifTags.Base.Software: TAG, ExifTags.Base.Orientation: orientation})
    text.add_text("parameters", TAG)
    image.save(path, exif=exif, pnginfo=text, comment=TAG, xmp=TAG.encode())
    return path


def write_clip(path):
    if not (codec := CLIPS[path.suffix[1:]]):
        with soundfile.SoundFile(path, "w", 48000, 1) as file:
            file.title = TAG
            file.write(tone(48000))
        return path
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=48000, layout="mono")
        file.metadata["title"] = stream.metadata["title"] = TAG
        frame = av.AudioFrame.from_ndarray(tone(48000).T.astype(np.float32), format="flt", layout="mono")
        frame.sample_rate = 48000
        frame.pts = 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def write_medium(folder, suffix):
    path = folder / f"secret-name.{suffix}"
    return ("image", write_image(path)) if suffix in IMAGES else ("audio", write_clip(path))


def content(kind, data):
    if kind == "audio":
        clip = audio_files.decode(data)
        return clip.rate, clip.samples.shape, clip.samples.tobytes()
    with Image.open(io.BytesIO(data)) as image:
        frames = [(frame.size, np.asarray(frame).astype(int).tobytes()) for frame in ImageSequence.Iterator(image)]
    return frames, images.decode(data).tobytes()


@pytest.mark.parametrize("suffix", [*IMAGES, *CLIPS])
def test_a_packet_has_the_medium_without_its_name_or_tags(tmp_path, suffix):
    kind, path = write_medium(tmp_path, suffix)
    original = path.read_bytes()
    assert TAG.encode() in original
    study = make_study(tmp_path, settings(kind), [{"medium": path.name}], "r1")
    path.unlink()
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        assert content(kind, next(packet.tasks()).fields["medium"].read()) == content(kind, original)
    assert b"secret-" not in packet.path.read_bytes()


@pytest.mark.parametrize("suffix", [*IMAGES, *CLIPS])
def test_exported_media_are_the_same_media_when_added_again(tmp_path, suffix):
    kind, path = write_medium(tmp_path, suffix)
    study = make_study(tmp_path, settings(kind), [{"id": "q1", "medium": path.name}])
    study.export("items", tmp_path / "out" / "items.csv")
    assert [file.stem for file in (tmp_path / "out").glob("items_media/*/*")] == ["secret-name"]
    assert study.add(tmp_path / "out" / "items.csv").unchanged == 1


def test_every_public_sample_is_cleaned_once_and_for_all_with_no_loss(shared_data):
    paths = [path for path in (shared_data / "media").rglob("*.*") if path.suffix != ".txt"]
    assert len(paths) > 100
    for path in paths:
        kind, clean = ("audio", audio_files.clean) if path.suffix in AUDIO_SUFFIXES else ("image", images.clean)
        cleaned, _ = clean(path.read_bytes())
        same_content = content(kind, cleaned) == content(kind, path.read_bytes())
        settled = clean(cleaned)[0] == cleaned
        assert (path.name, same_content, settled) == (path.name, True, True)


def test_photographs_in_all_eight_orientations_decode_upright(shared_data):
    paths = sorted((shared_data / "media/exif_orientation").glob("Portrait_*.jpg"))
    first, *others = (np.asarray(images.decode(images.clean(path.read_bytes())[0]), dtype=int) for path in paths)
    # Each has its own number painted on it.
    assert [np.abs(other - first).mean() < 3 for other in others] == [True] * 7


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
def test_a_rotated_image_is_shown_upright(tmp_path, suffix):
    shown = images.decode(images.clean(write_image(tmp_path / f"a.{suffix}", orientation=6).read_bytes())[0])
    assert (shown.size, shown.convert("L").point(lambda grey: grey < 128).getbbox()) == ((20, 40), (15, 0, 20, 10))


def test_one_picture_under_two_names_is_stored_once(tmp_path):
    items = [{"id": name, "medium": write_image(tmp_path / name).name} for name in ("a.png", "b.png")]
    study = make_study(tmp_path, settings("image"), items, "r1")
    for path in (study.path, study.packet("r1", tmp_path / "r1.packet")):
        with closing(sqlite3.connect(path)) as file:
            assert file.execute("SELECT count(*) FROM media").fetchone() == (1,)


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("image", "gone.png", "there is no file"),
        ("image", "cut.png", "damaged"),
        ("image", "a.wav", "is no image"),
        ("audio", "a.png", "is no audio"),
        ("image", "../a.png", "--outside-media"),
        ("image", "https://example.invalid/a.png", "not the path of a file"),
    ],
)
def test_a_medium_that_cannot_be_used_is_refused_with_its_place(tmp_path, kind, name, message):
    (tmp_path / "cut.png").write_bytes(write_image(tmp_path / "a.png").read_bytes()[:-40])
    write_clip(tmp_path / "a.wav")
    with pytest.raises(InputError, match=f"line 1, column 'medium': .*{message}"):
        add_items(make_study(tmp_path, settings(kind)), [{"medium": name}])


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_every_sample_format_gives_the_same_waveform(subtype):
    low, high = audio_files.decode(audio_files.clean(encoded(tone(16000), 16000, subtype=subtype))[0]).peaks(10)
    assert [*-low, *high] == pytest.approx([0.5] * 20, abs=0.001)


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (48000, 2)])
def test_any_rate_is_played_at_its_length_and_pitch(rate, channels):
    played = audio_files.decode(encoded(tone(rate, channels=channels), rate)).converted(44100, 2)
    assert (played.seconds, played.samples.shape[1]) == (2, 2)
    assert np.abs(np.fft.rfft(played.samples[:, 0])).argmax() / played.seconds == 440


@pytest.mark.parametrize("kind", ["WAV", "MP3"])
def test_a_late_click_stays_at_its_time(kind):
    samples = np.zeros((8000 * 120, 2))
    samples[8000 * 115 + 20 : 8000 * 115 + 28] = 0.9
    clip = audio_files.decode(audio_files.clean(encoded(samples, 8000, kind))[0])
    assert (clip.seconds, clip.peaks(12000)[1].argmax()) == (120, 11500)
