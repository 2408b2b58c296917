"""Images and clips as they are converted for a page."""

import base64
import io
import re
import struct

import numpy as np
import pytest
import soundfile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from samples import media_settings
from studies import BETTER, make_study

from annotator.browser.media_table import MediaTable
from annotator.media.audio import audio_files, browser_clips, loudness
from annotator.media.image import browser_images, images
from annotator.model.tasks import Media

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# The same profile with red and blue exchanged, which no viewer can ignore unnoticed.
SWAPPED = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
RED = Image.new("RGB", (32, 16), (200, 30, 30))


def stored_image(image, image_format, **options):
    saved = io.BytesIO()
    image.save(saved, image_format, **options)
    return images.clean(saved.getvalue())[0]


def stored_clip(level=0.3, channels=1, container="WAV", subtype="PCM_16", rate=16000):
    wave = level * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    saved = io.BytesIO()
    soundfile.write(saved, np.tile(wave[:, None], channels), rate, subtype, format=container)
    return audio_files.clean(saved.getvalue())


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "GIF"])
def test_an_ordinary_image_is_not_touched(image_format):
    data = stored_image(RED, image_format)
    assert browser_images.pages(data) == [(data, f"image/{image_format.lower()}")]


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
def test_a_colour_profile_is_applied_and_the_format_stays(image_format):
    ((data, media_type),) = browser_images.pages(stored_image(RED, image_format, icc_profile=SWAPPED, quality=100))
    assert media_type == f"image/{image_format.lower()}"
    assert "icc_profile" not in opened(data).info
    assert opened(data).getpixel((4, 4)) == pytest.approx((30, 30, 200), abs=4)


def test_a_photograph_loses_an_srgb_profile_and_is_not_encoded_again():
    assert browser_images.pages(stored_image(RED, "JPEG", icc_profile=SRGB))[0][0] == stored_image(RED, "JPEG")


def test_cmyk_becomes_rgb():
    ((data, _),) = browser_images.pages(stored_image(RED.convert("CMYK"), "JPEG", quality=100))
    assert opened(data).getpixel((4, 4)) == pytest.approx((200, 30, 30), abs=3)


def test_twelve_bit_greys_fill_the_range_as_in_the_window():
    ((data, _),) = browser_images.pages(stored_image(Image.fromarray(np.array([[0, 4095]], np.uint16)), "PNG"))
    assert opened(data).getpixel((1, 0)) == (255, 255, 255)


def test_a_gamma_that_the_window_ignores_is_dropped():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    stored = stored_image(RED, "PNG", pnginfo=chunks)
    assert b"gAMA" in stored
    assert browser_images.pages(stored)[0][0] == stored_image(RED, "PNG")


@pytest.mark.parametrize("image_format", ["PNG", "WEBP"])
def test_an_image_is_turned_where_browsers_might_not(image_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    ((data, _),) = browser_images.pages(stored_image(RED, image_format, exif=exif))
    assert opened(data).size == (16, 32)
    assert not opened(data).getexif()


def test_each_page_of_a_tiff_becomes_a_png():
    pages = browser_images.pages(stored_image(RED, "TIFF", save_all=True, append_images=[Image.new("L", (8, 8))]))
    assert [(opened(data).size, media_type) for data, media_type in pages] == [
        ((32, 16), "image/png"),
        ((8, 8), "image/png"),
    ]


@pytest.mark.parametrize(("image_format", "loop"), [("GIF", {}), ("GIF", {"loop": 2}), ("PNG", {"loop": 1})])
def test_an_animation_repeats_for_ever(image_format, loop):
    stored = stored_image(RED, image_format, save_all=True, append_images=[Image.new("RGB", RED.size)], **loop)
    ((data, _),) = browser_images.pages(stored)
    assert (opened(data).format, opened(data).info["loop"], opened(data).n_frames) == (image_format, 0, 2)


def test_ordinary_clips_are_not_touched():
    files = {"A": stored_clip(), "B": stored_clip(container="OGG", subtype="VORBIS")}
    assert browser_clips.playable(files, match_loudness=False) == files


def test_flac_gets_an_index_and_keeps_its_samples():
    stored = stored_clip(container="FLAC")
    data, media_type = browser_clips.playable({"A": stored}, match_loudness=False)["A"]
    assert media_type == "audio/mp4"
    assert np.array_equal(audio_files.decode(data).samples, audio_files.decode(stored[0]).samples)


@pytest.mark.parametrize("odd", [{"subtype": "DOUBLE"}, {"subtype": "IMA_ADPCM"}, {"channels": 6}, {"rate": 2000}])
def test_one_unusual_clip_has_all_converted_alike(odd):
    converted = browser_clips.playable({"A": stored_clip(), "B": stored_clip(**odd)}, match_loudness=False)
    headers = [soundfile.info(io.BytesIO(data)) for data, _ in converted.values()]
    assert {(header.format, header.subtype, header.channels) for header in headers} == {("WAV", "PCM_24", 1)}
    assert [header.duration for header in headers] == pytest.approx([1, 1], abs=0.03)


def test_matched_clips_are_at_the_target_loudness_and_name_no_encoder():
    files = {"A": stored_clip(0.02), "B": stored_clip(0.8, container="OGG", subtype="VORBIS")}
    for data, media_type in browser_clips.playable(files, match_loudness=True).values():
        assert media_type == "audio/mp4"
        assert loudness.measure(audio_files.decode(data)) == pytest.approx(-23, abs=0.05)
        assert not re.search(b"libFLAC|Lavf|Lavc", data)


@pytest.fixture
def table(tmp_path):
    return MediaTable(make_study(tmp_path, media_settings("image", BETTER)).form)


def medium(data, media_type="image/png"):
    return Media("the-secret-id", media_type, (32, 16), lambda _: data)


def test_a_medium_is_offered_until_it_is_kept_and_then_written_once(table):
    red = medium(stored_image(RED, "PNG"))
    name = table.add(red)
    left_out = table.take_new()
    assert table.add(red) == name
    blocks = table.take_new()
    assert blocks == left_out
    assert table.keep(blocks) == blocks
    assert table.keep(left_out) == []
    table.add(red)
    assert table.take_new() == []
    assert "secret" not in blocks[0]
    assert base64.b64decode(re.search(">(.*)<", blocks[0])[1]) == red.read()


def test_a_damaged_clip_gets_an_empty_block(table):
    table.add_together({"A": medium(b"RIFF and then nothing", "audio/wav")})
    (block,) = table.take_new()
    assert "></script>" in block
