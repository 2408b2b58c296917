"""The files of each released format version, in tests/released/, open whole, and their work goes on."""

import json
import shutil
from pathlib import Path

import pytest
from disks import read_only
from released import make

import annotator
from annotator import CasePacket, FileError, Packet, Study
from annotator.model.values import Cell
from annotator.store.schema import STUDY

KEPT = Path(__file__).parent / "released"


@pytest.fixture(params=range(1, STUDY.version + 1))
def folder(request, tmp_path):
    return shutil.copytree(KEPT / str(request.param), tmp_path / "copy")


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def holds(found, wanted):
    """A later version may add keys."""
    if isinstance(wanted, dict):
        return all(key in found and holds(found[key], one) for key, one in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


def test_no_released_step_has_been_edited(expected):
    assert {name: make.steps()[name][: len(steps)] for name, steps in expected["steps"].items()} == expected["steps"]


def test_a_study_has_all_that_it_had(folder, expected):
    with Study.open(folder / "example.study") as study:
        assert holds(make.read(study), expected["study"])
    assert len(expected["study"]["judgments"]) > 80
    files = [*folder.glob("*.study"), *folder.glob("*.packet")]
    assert [annotator.verify(path).problems for path in files] == [()] * 4


def test_a_packet_has_its_judgments_media_and_draft_and_goes_on(folder):
    with Packet.open(folder / "r1.packet") as packet:
        assert (packet.progress().done, packet.progress().left, packet.guideline.version) == (8, 2, 2)
        assert packet.sitting().draft.values == {Cell("better"): "tie"}
        for task in packet.tasks():
            assert task.fields["picture"].read().startswith(b"\x89PNG")
            assert task.fields["clip"].extent == (2,)
            make.judge(packet, task)
    with Study.open(folder / "example.study") as study:
        assert [study.collect(folder / name).new for name in ("r1.return.packet", "r1.packet")] == [1, 2]


@pytest.mark.parametrize("version", range(5, STUDY.version + 1))
def test_a_study_with_parts_has_them_all_and_its_packet_goes_on(version, tmp_path):
    folder = shutil.copytree(KEPT / str(version) / "parts", tmp_path / "copy")
    with Packet.open(folder / "r2.packet") as packet:
        (task,) = packet.tasks()
        assert packet.parts(task, "supported")[0].text == "Rest it."
        make.judge_parts(packet, task)
    with Study.open(folder / "parts.study") as study:
        assert holds(make.read(study), json.loads((folder / "expected.json").read_text(encoding="utf-8")))
        assert study.collect(folder / "r2.packet").new == 1


def test_an_experts_ruling_comes_back(folder):
    with CasePacket.open(folder / "cases.packet") as cases:
        assert cases.docket() == []
    with Study.open(folder / "example.study") as study:
        assert not study.collect(folder / "cases.packet").refused
        assert [row["value"] for row in study.rows("labels") if row["expert"] == "expert-2"] == ["model-y"]


def test_a_read_only_packet_and_study_open_and_go_on_in_a_copy(folder, expected, tmp_path):
    before = (folder / "r1.packet").read_bytes()
    with read_only(folder / "r1.packet"), Packet.open(folder / "r1.packet") as packet:
        task = next(packet.tasks())
        with pytest.raises(FileError, match="read-only"):
            make.judge(packet, task)
        packet.move_to(tmp_path / "mine.packet")
        make.judge(packet, task)
    assert (folder / "r1.packet").read_bytes() == before
    assert Packet.open(tmp_path / "mine.packet").progress().done == 9
    with read_only(folder / "example.study"), Study.open(folder / "example.study") as study, study.again() as again:
        assert holds(make.read(again), expected["study"])


def test_an_update_from_the_upgraded_study_joins_the_packet_that_it_sent_before(folder):
    with Study.open(folder / "example.study") as study:
        study.publish_guideline("# Third")
        (update,) = study.post.send(folder, rater="r1", update=True).paths
        with Packet.open(update) as packet:
            assert (packet.path.name, packet.guideline.version, packet.progress().left) == ("r1.packet", 3, 2)
            for task in packet.tasks():
                make.judge(packet, task)
        (receipt,) = study.collect(packet.path).receipts
        assert (receipt.new, receipt.older_copy, receipt.second_copy) == (3, False, "")
        assert {row["guideline_version"] for row in study.rows("judgments") if row["rater"] == "r1"} == {1, 2, 3}


def test_a_return_that_a_page_saved_is_collected_whole(tmp_path):
    folder = shutil.copytree(KEPT / "page-1", tmp_path / "copy")
    with Study.open(folder / "example.study") as study:
        (receipt,) = study.collect(folder / "r1.return.packet").receipts
        judgments = study.judgments()
    assert receipt.refusal is None
    assert receipt.new == 4  # An answer, its revision, a second answer and a skip.
    assert sorted(judgments["value"].dropna()) == ["bird", "dog"]
