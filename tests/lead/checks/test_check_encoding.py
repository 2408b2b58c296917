"""Systems that the encoding of their media gives away, and the remedies for that."""

import io
import json
import struct

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from encoders import clip, ffmpeg, handmade_png, image, older_lame, orientation, sound
from PIL import Image, ImageCms
from studies import add_items, make_study, output_settings

from annotator import InputError, Packet, Study
from annotator.base.bundled import bundled, templates
from annotator.cli import main
from annotator.media import media_files
from annotator.media.audio import audio_files
from annotator.media.image import images, webp_quality
from annotator.model.settings import Kind

SCORE = {"name": "score", "type": "scale", "about": "output", "min": 1, "max": 5}
BOXES = {"name": "faults", "type": "boxes", "about": "output", "options": ["wrong"]}
SEGMENTS = BOXES | {"type": "segments"}
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MP3 = ffmpeg("mp3", "libmp3lame")
AAC = ffmpeg("m4a", "aac")
OPUS = ffmpeg("ogg", "libopus", 32_000)
# By the trait that the finding must name: the encoders of two systems.
DIFFERENCES = {
    "JPEG quantisation tables": (image("jpg", quality=90), image("jpg", quality=91)),
    "JPEG subsampling": (image("jpg", subsampling=0), image("jpg", subsampling=2)),
    "JPEG process": (image("jpg"), image("jpg", progressive=True)),
    "JPEG Huffman tables": (image("jpg"), image("jpg", optimize=True)),
    "JPEG restart interval": (image("jpg"), image("jpg", restart_marker_rows=1)),
    "orientation tag": (image("jpg"), image("jpg", size=(96, 128), exif=orientation(6))),
    "colour profile": (image("png"), image("png", icc_profile=SRGB)),
    "colour mode (RGB for 'x', RGBA": (image("png"), image("png", "RGBA")),
    "colour mode (RGB for 'x', P": (image("png"), image("png", "P")),
    "colour mode (RGB for 'x', CMYK": (image("tiff"), image("tiff", "CMYK")),
    "PNG compression level": (image("png"), image("png", compress_level=1)),
    "PNG bit depth": (handmade_png(), handmade_png(depth=16)),
    "PNG chunk size": (handmade_png(), handmade_png(chunk_bytes=8192)),
    "PNG row filters": (handmade_png(), handmade_png(filtered=False)),
    "PNG gamma": tuple(handmade_png(extra=[(b"gAMA", struct.pack(">I", gamma))]) for gamma in (45_455, 45_454)),
    "WebP compression": (image("webp"), image("webp", lossless=True)),
    "WebP quantiser": (image("webp", quality=75), image("webp", quality=90)),
    "WebP extended header": (image("webp"), image("webp", xmp=b"<x/>")),
    "palette": (image("gif"), image("gif", "P")),
    "GIF interlacing": (image("gif"), image("gif", interlace=False)),
    "loop count": (image("gif", frames=3, duration=[40, 70, 0], loop=0), image("gif", frames=3, duration=50, loop=2)),
    "colour mode (P for 'x', RGB": (image("tiff", "P", frames=2), image("tiff", frames=2)),
    "sample format (16 bit PCM for 'x', 24": (clip("wav", "PCM_16"), clip("wav", "PCM_24")),
    "sample format (24 bit PCM for 'x', 32": (clip("wav", "PCM_24"), clip("wav", "FLOAT")),
    "WAV header": (clip("wav"), clip("wav", container="WAVEX")),
    "FLAC block size": (clip("flac"), clip("flac", compression_level=0)),
    "MP3 bit rate (64 kbit/s for 'x', 128": (MP3, ffmpeg("mp3", "libmp3lame", 128_000)),
    "MP3 bit rate (64 kbit/s for 'x', variable": (MP3, clip("mp3", bitrate_mode="VARIABLE", compression_level=0.3)),
    "MP3 quality setting": tuple(clip("mp3", bitrate_mode="VARIABLE", compression_level=n) for n in (0.2, 0.5)),
    "MP3 info frame": (MP3, ffmpeg("mp3", "libmp3lame", muxer={"write_xing": "0"})),
    "encoder (LAME": (clip("mp3"), older_lame(clip("mp3"))),
    "encoder named in the frames": (MP3, older_lame(MP3)),
    "encoder (Lavc": (AAC, ffmpeg("m4a", "aac", flags="+bitexact")),
    "AAC bit rate": (AAC, ffmpeg("m4a", "aac", 128_000)),
    "codec": (clip("ogg"), OPUS),
    "Vorbis nominal bit rate": (clip("ogg"), clip("ogg", compression_level=0.2)),
    "Opus bit rate mode": (OPUS, ffmpeg("ogg", "libopus", 32_000, vbr="off")),
    "Opus variable bit rate": (OPUS, ffmpeg("ogg", "libopus", 128_000)),
    "Opus frame length": (OPUS, ffmpeg("ogg", "libopus", 32_000, frame_duration="40")),
    "Ogg page length": tuple(ffmpeg("ogg", "libopus", muxer={"page_duration": n}) for n in ("100000", "300000")),
}


def write_items(folder, encoders, numbers):
    """Write items whose outputs all differ in content. A list of encoders is used in turn, and None gives no output."""
    items = []
    for number in numbers:
        outputs = {}
        for position, (system, choices) in enumerate(encoders.items()):
            encode = choices[number % len(choices)] if isinstance(choices, list) else choices
            if encode:
                suffix, data = encode(10 * number + position)
                outputs[system] = f"{system}{number}.{suffix}"
                (folder / outputs[system]).write_bytes(data)
        items.append({"id": f"q{number}", "prompt": f"Prompt {number}", "outputs": outputs})
    return items


def study_of(folder, encoders, count=3, question=SCORE):
    items = write_items(folder, encoders, range(count))
    kind = media_files.medium_of(folder / next(iter(items[0]["outputs"].values())))
    settings = output_settings(question, outputs={"kind": kind.value, "show": "one"}, overlap=1)
    return make_study(folder, settings, items, ["r1"])


def sent_files(study):
    with Packet.open(study.packet("r1", study.path.with_name("r1.packet"))) as packet:
        return [output.read() for task in packet.tasks() for output in task.outputs.values()]


def perceived(data, kind):
    """Return all that the viewer or the player takes from a file."""
    if kind is Kind.AUDIO:
        decoded = audio_files.decode(data)
        return decoded.rate, decoded.samples.shape, decoded.samples.tobytes()
    source = images.Frames(data)
    frames = [source.get(number) for number in range(source.count)]
    timing = [milliseconds for _, milliseconds in frames] if source.count > 1 else []
    return [(frame.size, frame.convert("RGBA").tobytes()) for frame, _ in frames], timing


def skeleton(data):
    """Return a file's bytes without its content and lengths, read with none of the product's code."""
    if data.startswith(b"RIFF"):
        return data[8 : data.index(b"data")]
    if data.startswith(b"II"):
        lengths = (273, 279)  # The offsets and sizes of the strips.
        return repr({tag: value for tag, value in Image.open(io.BytesIO(data)).tag_v2.items() if tag not in lengths})
    assert data.startswith(b"\x89PNG")
    parts = []
    at = 8
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        body = data[at + 8 : at + 8 + size]
        parts.append(name + {b"IDAT": body[:2], b"fdAT": b"", b"fcTL": body[24:]}.get(name, body))
        at += size + 12
    return b"".join(parts)


@pytest.mark.parametrize("trait", DIFFERENCES)
def test_a_difference_of_encoding_is_found_and_removed_with_the_content_kept(tmp_path, trait):
    with study_of(tmp_path, dict(zip("xy", DIFFERENCES[trait], strict=True))) as study:
        (finding,) = study.checks.leaks()
        assert (finding.kind, finding.items) == ("media_encoding", ("q0", "q1", "q2"))
        assert trait in finding.message
        study.checks.remedy(finding, finding.remedies[0])
        assert study.checks.find() == []
        files = sent_files(study)
    assert len({skeleton(data) for data in files}) == 1
    paths = list(tmp_path.glob("[xy]*"))
    kind = media_files.medium_of(paths[0])
    originals = [media_files.read(path, kind)[0] for path in paths]
    assert sorted(perceived(data, kind) for data in files) == sorted(perceived(data, kind) for data in originals)


@pytest.mark.parametrize("trait", DIFFERENCES)
def test_files_from_one_encoder_give_no_finding(tmp_path, trait):
    with study_of(tmp_path, dict.fromkeys("xyz", DIFFERENCES[trait][1])) as study:
        assert study.checks.find() == []


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif"])
def test_flat_and_detailed_pictures_from_one_encoder_give_no_finding(tmp_path, suffix):
    detailed = image(suffix, size=(400, 300), optimize=True)

    def flat(seed):
        saved = io.BytesIO()
        Image.new("RGB", (400, 300), (0, 0, seed)).save(
            saved, Image.open(io.BytesIO(detailed(0)[1])).format, optimize=True
        )
        return suffix, saved.getvalue()

    with study_of(tmp_path, {"x": flat, "y": detailed}, 6) as study:
        assert study.checks.leaks() == []


@pytest.mark.parametrize(
    "trait", [trait for trait in DIFFERENCES if trait.startswith(("colour mode (RGB", "sample", "MP3 b"))]
)
def test_levelling_leaves_no_difference_of_encoding(tmp_path, trait):
    with study_of(tmp_path, dict(zip("xy", DIFFERENCES[trait], strict=True))) as study:
        study.checks.remedy(study.checks.leaks()[0], "level")
        assert study.checks.find() == []
        assert len({skeleton(data) for data in sent_files(study)}) == 1


def test_all_24_bits_survive_reencoding(tmp_path):
    with study_of(tmp_path, {"x": clip("wav", "PCM_16"), "y": clip("flac", "PCM_24")}) as study:
        finding = study.checks.leaks()[0]
        assert (finding.kind, finding.remedies[0]) == ("media_form", "reencode")
        study.checks.remedy(finding, "reencode")
        sent = {soundfile.read(io.BytesIO(data), dtype="int32")[0].tobytes() for data in sent_files(study)}
    assert sent == {soundfile.read(path, dtype="int32")[0].tobytes() for path in tmp_path.glob("[xy]*")}


def qualities(*values):
    return [value and image("jpg", quality=value) for value in values]


@pytest.mark.parametrize(
    "encoders",
    [
        {"x": qualities(75), "y": qualities(75), "z": qualities(90)},
        {"x": qualities(75), "y": qualities(*range(70, 82))},
        {"x": qualities(75), "y": qualities(75, 90)},
        {"x": qualities(70, 75), "y": qualities(90, 65)},
        {"x": qualities(*range(60, 72)), "y": qualities(*range(80, 92))},
        {"x": qualities(75, None), "y": qualities(None, 90)},
        {"x": [image("png"), None], "y": [None, image("png", "RGBA")]},
        {"x": [clip("wav"), None], "y": [None, clip("wav", "PCM_24")]},
    ],
    ids=["third", "varied", "half", "two each", "ranges", "unshared", "unshared alpha", "unshared depth"],
)
def test_a_system_is_found_in_any_design(tmp_path, encoders):
    with study_of(tmp_path, encoders, 12) as study:
        (finding,) = study.checks.leaks()
        study.checks.remedy(finding, "reencode")
        assert study.checks.leaks() == []
        assert len({skeleton(data) for data in sent_files(study)}) == 1


@pytest.mark.parametrize(
    "encoders",
    [
        {"x": qualities(70, 80, 90), "y": qualities(70, 80, 90)},
        {"x": qualities(70, 80, 90), "y": qualities(80, 90, 70)},
        {"x": qualities(*[75] * 12), "y": qualities(90, *[75] * 11)},
        {"x": qualities(70, 90, 90, 90), "y": qualities(70, None, None, None)},
    ],
    ids=["by item", "mixed alike", "one stray", "by item, partly shared"],
)
def test_an_encoding_that_does_not_follow_the_system_gives_no_finding(tmp_path, encoders):
    with study_of(tmp_path, encoders, 24) as study:
        assert study.checks.leaks() == []


@pytest.mark.parametrize(
    ("first", "second"),
    [(image("png"), image("png", size=(64, 48))), (clip("wav"), clip("wav", rate=44_100))],
    ids=["size", "rate"],
)
def test_systems_that_share_no_item_are_levelled_to_one_form(tmp_path, first, second):
    with study_of(tmp_path, {"x": [first, None], "y": [None, second]}, 6) as study:
        (finding,) = study.checks.leaks()
        study.checks.remedy(finding, "level")
        assert study.checks.leaks() == []
        assert len({skeleton(data) for data in sent_files(study)}) == 1


def test_a_few_items_that_are_added_after_the_remedy_are_found(tmp_path):
    encoders = {"x": qualities(75), "y": qualities(90)}
    with study_of(tmp_path, encoders, 12) as study:
        study.checks.remedy(study.checks.leaks()[0], "reencode")
        add_items(study, write_items(tmp_path, encoders, [12, 13]))
        (finding,) = study.checks.leaks()
        assert finding.items == ("q12", "q13")


def test_images_with_boxes_are_reencoded_at_their_own_size(tmp_path):
    with study_of(tmp_path, {"x": image("png"), "y": image("png", "RGBA", (64, 48))}, question=BOXES) as study:
        form, encoding = study.checks.leaks()
        assert encoding.remedies == ("reencode", "accept")
        study.checks.remedy(encoding, "reencode")
        assert study.checks.leaks() == [form]
        study.checks.remedy(form, "accept")
        assert {Image.open(io.BytesIO(data)).size for data in sent_files(study)} == {(128, 96), (64, 48)}


def mushra_study(folder, reference, codec):
    items = write_items(folder, {"x": codec, "y": codec, "original": reference}, range(3))
    for item in items:
        item["original"] = item["outputs"].pop("original")
    outputs = {"kind": "audio", "show": "all", "hidden_reference": "original", "anchors": [3500]}
    settings = output_settings(SCORE, outputs=outputs, overlap=1)
    settings["fields"].append({"name": "original", "kind": "audio"})
    return make_study(folder, settings, items, ["r1"])


@pytest.mark.parametrize(
    "encoder", [clip("wav"), clip("wav", "PCM_24", "WAVEX"), clip("wav", "FLOAT"), clip("flac", "PCM_24")]
)
def test_mushra_controls_are_encoded_as_their_reference_is(tmp_path, encoder):
    with mushra_study(tmp_path, encoder, encoder) as study:
        assert study.checks.leaks() == []


def test_reencoding_hides_mushra_controls_and_keeps_the_hidden_reference(tmp_path):
    with mushra_study(tmp_path, clip("wav", "PCM_24"), MP3) as study:
        (finding,) = study.checks.leaks()
        assert finding.remedies == ("reencode", "accept")
        study.checks.remedy(finding, "reencode")
        assert study.checks.leaks() == []
        assert len({skeleton(data) for data in sent_files(study)}) == 1
        for task in study.rate_as("r1").tasks():
            reference = task.fields["original"]
            expected = audio_files.decode(reference.read()).samples
            outputs = task.outputs.values()
            assert (
                sum(np.array_equal(audio_files.decode(output.read()).samples[:-1], expected) for output in outputs) == 1
            )
            assert reference.id not in {output.id for output in outputs}


def test_leading_silence_is_found_and_trimmed(tmp_path):
    with study_of(tmp_path, {"x": clip("wav", before=0.05), "y": clip("wav", before=0.2)}) as study:
        (finding,) = study.checks.leaks()
        assert "leading silence (0.05 s for 'x', 0.20 s for 'y')" in finding.message
        study.checks.remedy(finding, "level")
        assert study.checks.leaks() == []
        lengths = [soundfile.info(io.BytesIO(data)).duration for data in sent_files(study)]
    assert lengths == pytest.approx([1.05] * 6, abs=0.001)


def test_silence_is_not_trimmed_under_segments(tmp_path):
    with study_of(tmp_path, {"x": clip("wav"), "y": clip("wav", before=0.2)}, question=SEGMENTS) as study:
        assert [finding.remedies for finding in study.checks.leaks()] == [("accept",)]


def test_a_denoised_pause_in_aligned_clips_is_no_leading_silence(tmp_path):
    def denoised(seed):
        saved = io.BytesIO()
        soundfile.write(saved, sound(seed, seconds=0.75, before=0.25), 48_000, format="WAV")
        return "wav", saved.getvalue()

    with study_of(tmp_path, {"noisy": clip("wav"), "denoised": denoised}) as study:
        assert study.checks.leaks() == []


def test_a_clip_that_would_be_too_large_is_refused_and_nothing_changes(tmp_path, monkeypatch):
    with study_of(tmp_path, {"x": MP3, "y": clip("mp3")}) as study:
        monkeypatch.setattr(media_files, "MAX_BYTES", 100_000)
        with pytest.raises(InputError, match="'q0' cannot be re-encoded"):
            study.checks.remedy(study.checks.leaks()[0], "reencode")
        assert study.checks.applied() == []


@pytest.mark.parametrize(("quality", "quantiser"), [(0, 127), (100, 0)])
def test_the_ends_of_webp_s_quality_scale_are_the_ends_of_its_quantiser(quality, quantiser):
    _, data = image("webp", quality=quality)(1)
    assert webp_quality.read_header(data[20:]).quantiser == quantiser


def test_the_commands_reencode_and_undo(tmp_path):
    def run(command, *arguments):
        return CliRunner().invoke(main, [command, str(tmp_path / "test.study"), *arguments])

    study_of(tmp_path, {"x": qualities(75), "y": qualities(90)}).close()
    (finding,) = json.loads(run("check", "--json").stdout)["findings"]
    assert finding["unblinds"]
    assert "Re-encoded 3 items" in run("remedy", finding["id"], "reencode").stdout
    assert run("check", "--strict").exit_code == 0
    assert run("remedy", "--undo", "1").exit_code == 0
    assert json.loads(run("check", "--json").stdout)["findings"] == [finding]


@pytest.mark.parametrize(
    "settings", [bundled("resources") / "demo/speech/study.toml", templates()["mushra"], templates()["listening-test"]]
)
def test_the_sample_clips_tell_no_system(tmp_path, settings):
    with Study.create(tmp_path / "sample.study", settings) as study:
        study.add(settings.with_name("items.jsonl"))
        assert study.checks.leaks() == []


def test_segments_cannot_be_asked_once_silence_is_trimmed(tmp_path):
    with study_of(tmp_path, {"x": clip("wav"), "y": clip("wav", before=0.2)}) as study:
        study.checks.remedy(study.checks.leaks()[0], "level")
        with pytest.raises(InputError, match="would not fit the originals"):
            study.configure(output_settings(SEGMENTS, outputs={"kind": "audio", "show": "one"}, overlap=1))
