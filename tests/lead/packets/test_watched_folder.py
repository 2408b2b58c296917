"""A watched folder, as a shared drive fills it."""

import shutil

import pytest
from studies import make_study, text_items, text_settings

from annotator import InputError, Packet


@pytest.fixture
def job(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(30), ["r1"])
    (tmp_path / "shared").mkdir()
    return study, Packet.open(study.packet("r1", tmp_path / "r1.packet")), tmp_path / "shared"


def judge(packet, number):
    for task in list(packet.tasks())[:number]:
        packet.submit(task, {"label": "cat"}, note="A long note. " * 200)
    return packet.write_return().read_bytes()


def test_a_return_is_taken_once_it_has_settled_and_again_when_it_grows(job):
    study, packet, shared = job
    (shared / "r1.return.packet").write_bytes(judge(packet, 2))
    assert [study.post.look(shared).new for _ in range(3)] == [0, 2, 0]
    (shared / "r1.return.packet").write_bytes(judge(packet, 3))
    assert [study.post.look(shared).new for _ in range(3)] == [0, 3, 0]


@pytest.mark.parametrize("padded", [False, True])
def test_a_file_that_stalls_half_copied_is_said_once_and_taken_when_whole(job, padded):
    study, packet, shared = job
    data = judge(packet, 30)
    path = shared / "r1.return.packet"
    for cut in (10, 100, 5000, len(data) // 2, len(data) - 1024, len(data) - 3000):
        path.write_bytes(data[:cut].ljust(len(data) * padded, b"\0"))
        assert sum(len(study.post.look(shared).refused) for _ in range(4)) <= 1
        assert study.judgments().empty, cut
    path.write_bytes(data)
    assert sum(study.post.look(shared).new for _ in range(2)) == 30


def test_conflicted_twins_and_outgoing_files_do_no_harm_and_the_folder_is_not_written_to(job):
    study, packet, shared = job
    (shared / "r1.return (conflicted copy 2026-01-05).packet").write_bytes(judge(packet, 2))
    (shared / "r1.return.packet").write_bytes(judge(packet, 2))
    (shared / "._r1.return.packet").write_bytes(b"\0" * 4096)
    study.publish_guideline("# Second")
    study.post.send(shared, update=True)
    before = {path: path.read_bytes() for path in shared.iterdir()}
    looks = [study.post.look(shared) for _ in range(3)]
    assert sum(one.new for one in looks) == len(study.judgments()) == 4
    assert not any(one.refused or any(r.conflicts for r in one.receipts) for one in looks)
    assert {path: path.read_bytes() for path in shared.iterdir()} == before


def test_a_packet_that_is_being_written_waits(job):
    study, packet, shared = job
    judge(packet, 1)
    shutil.copy(packet.path, shared)
    (shared / "r1.packet-journal").touch()
    assert sum(study.post.look(shared).new for _ in range(3)) == 0
    (shared / "r1.packet-journal").unlink()
    assert sum(study.post.look(shared).new for _ in range(2)) == 1


def test_a_drive_that_is_away_is_a_sentence(job):
    study, _, shared = job
    with pytest.raises(InputError, match="its drive is away"):
        study.post.look(shared / "gone")
