"""Publishing guidelines with their media, and what else goes out with packets."""

import pytest
import soundfile
from click.testing import CliRunner
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from studies import make_study, text_items, text_settings

from annotator import FileError, InputError, Packet, Study
from annotator.cli import main
from annotator.model.tasks import Draft, media_in_guideline
from annotator.model.values import Cell


@pytest.fixture
def study(tmp_path):
    tags = PngInfo()
    tags.add_text("Author", "secret")
    (tmp_path / "art").mkdir()
    Image.new("RGB", (2, 2)).save(tmp_path / "art" / "secret (é).png", pnginfo=tags)
    return make_study(tmp_path, text_settings(), text_items(2), ["r1", "r2"])


def publish(study, text):
    path = study.path.with_name("guideline.md")
    path.write_text(text, encoding="utf-8")
    return study.publish_guideline(path)


@pytest.mark.parametrize(
    "link",
    [
        "![Good](<art/secret (é).png>)",
        '![Good](art/secret%20(%C3%A9).png "A title")',
        "![Good](<art\\secret (é).png>)",
        "![Good][1]\n\n[1]: <./art/secret (é).png>",
    ],
)
def test_a_linked_image_travels_without_its_name_or_tags(study, tmp_path, link):
    assert publish(study, link) == publish(study, link) == 2
    path = study.packet("r1", tmp_path / "r1.packet")
    assert b"secret" not in path.read_bytes()
    with Packet.open(path) as packet:
        (medium,) = media_in_guideline(packet.guideline.text)
        assert packet.media(medium).startswith(b"\x89PNG")


def test_a_linked_clip_travels_without_its_name_or_tags(study, tmp_path):
    with soundfile.SoundFile(tmp_path / "secret.flac", "w", 8000, 1) as clip:
        clip.title = "secret"
        clip.write([0.1] * 800)
    publish(study, "[A hum](secret.flac)")
    sent = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert (b"fLaC" in sent, b"secret" in sent) == (True, False)


def test_links_in_code_and_to_the_web_stay_as_they_are(study):
    text = "`![a](a.png)`\n\n```\n![b](b.png)\n```\n\n![c](https://example.org/c.png) [d](d.md)\n"
    publish(study, text)
    assert study.guideline.text == text


@pytest.mark.parametrize(
    ("name", "problem"), [("gone.png", "no file"), ("../a.png", "outside"), ("C:\\art\\a.png", "outside")]
)
def test_a_link_that_cannot_travel_is_refused(study, name, problem):
    with pytest.raises(InputError, match=problem):
        publish(study, f"![a]({name})")
    assert study.guideline.version == 1


def test_an_empty_file_does_not_replace_the_guideline(study):
    with pytest.raises(InputError, match="is empty"):
        publish(study, "\n")


def test_a_draft_and_its_media_reach_no_packet(study, tmp_path):
    study.save_guideline_draft("Unfinished " + study.attach(tmp_path / "art" / "secret (é).png", "Good"))
    sent = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert (b"Unfinished" in sent, b"\x89PNG" in sent) == (False, False)
    assert study.publish_guideline(study.guideline_draft) == 2


def test_the_commands_compare_versions_and_write_settings_that_read_back(study, tmp_path):
    publish(study, "# Guideline\nA lion is a cat.")
    assert (
        CliRunner().invoke(main, ["guideline", str(study.path), "--since", "1"]).stdout.endswith("+A lion is a cat.\n")
    )
    CliRunner().invoke(main, ["configure", str(study.path), "-o", str(tmp_path / "out.toml")])
    assert Study.create(tmp_path / "again.study", tmp_path / "out.toml").settings | {"plan": {}} == study.settings
    study.configure(tmp_path / "out.toml")
    assert study.guideline.version == 2


def test_a_page_on_how_to_start_lies_beside_the_packets(study, tmp_path):
    study.packets(tmp_path / "out")
    assert "Texts" in (tmp_path / "out" / "How to start.txt").read_text(encoding="utf-8")


def test_a_fresh_packet_keeps_the_drafts_of_the_one_that_it_replaces(study, tmp_path):
    path = study.packet("r1", tmp_path / "r1.packet")
    draft = Draft({Cell("label"): "cat"}, frozenset(), "Half done")
    with Packet.open(path) as packet:
        kept, judged = packet.tasks()
        for task in (kept, judged):
            packet._writer.queue.save_draft(task.id, draft, 3.0)
    study.rate_as("r1").submit(judged, {"label": "dog"})
    with pytest.raises(FileError, match="another rater's drafts"):
        study.packet("r2", path)
    with Packet.open(study.packet("r1", path)) as packet:
        assert [packet._writer.queue.draft(task.id) for task in (kept, judged)] == [(draft, 3.0), None]
