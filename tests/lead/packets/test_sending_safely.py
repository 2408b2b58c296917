"""Sending never destroys a rater's work, never counts a file that did not appear, and backs its keys up first."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from disks import failing_renames, read_only
from studies import add_items, labels_of, make_study, rate, text_items, text_settings

import annotator
from annotator import CasePacket, FileError, Packet, Study
from annotator.lead.packets import outbox
from annotator.model.values import Cell

CAT = {"label": "cat"}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(5), "r1,r2")


def grow(study, number=1):
    add_items(study, text_items(number, study.status().items + 1))
    study.assign()


def restored(study):
    study.close()
    study.path.unlink()
    return Study.open(annotator.restore(study.path))


def disputed(study):
    rate(study.rate_as("r1"), CAT)
    rate(study.rate_as("r2"), {"label": "dog"})


@pytest.mark.parametrize("update", [False, True])
def test_what_a_rater_submits_in_place_while_packets_are_written_survives(study, tmp_path, update):
    shared = tmp_path / "shared"
    study.packets(shared)
    grow(study)
    with Packet.open(shared / "r1.packet") as packet:
        tasks = list(packet.tasks())
        with study.together():
            study.post.send(shared, update=update)
            for task in tasks[:3]:
                packet.submit(task, CAT)
        for task in tasks[3:]:
            packet.submit(task, CAT)
    assert study.collect(shared).new == 5


def test_a_named_file_is_not_replaced_if_work_came_into_it_meanwhile(study, tmp_path):
    path = study.packet("r1", tmp_path / "r1.packet")
    grow(study)
    with Packet.open(path) as packet, pytest.raises(FileError, match="that the study lacks"), study.together():
        study.packet("r1", path)
        rate(packet, CAT)
    assert study.collect(path).new == 5
    assert study.post.delivered()[0].unsent == 1


def test_no_one_can_write_to_a_named_file_between_the_last_look_and_its_replacing(study, tmp_path, monkeypatch):
    path = study.packet("r1", tmp_path / "r1.packet")
    move_into_place = outbox.move_into_place
    attempts = []

    def write_then_move(scratch, target):
        with closing(sqlite3.connect(target, timeout=0)) as rater, pytest.raises(sqlite3.OperationalError) as error:
            rater.execute("BEGIN IMMEDIATE")
        attempts.append(error.value.sqlite_errorname)
        move_into_place(scratch, target)

    monkeypatch.setattr(outbox, "move_into_place", write_then_move)
    study.packet("r1", path)
    assert attempts == ["SQLITE_BUSY"]


def test_a_later_packet_cannot_be_saved_over_the_first_and_joins_it(study, tmp_path):
    home = tmp_path / "downloads"
    home.mkdir()
    own = shutil.copy(study.packets(tmp_path / "monday")[0], home)
    with Packet.open(own) as packet:
        packet.submit(next(packet.tasks()), CAT)
        sitting = packet.sitting()
        sitting.answer(Cell("label"), "dog")
        sitting.save()
    grow(study, 2)
    later = shutil.copy(study.packets(tmp_path / "tuesday")[0], home)
    assert later != own
    with Packet.open(later) as packet:
        assert str(packet.path) == own
        assert packet.joined.tasks == 2
        assert (packet.progress().done, packet.progress().left) == (1, 6)
        assert packet.sitting().draft.values == {Cell("label"): "dog"}
    assert study.collect(later).new == 1


def test_the_first_packet_takes_in_a_later_one_that_lies_beside_it(study, tmp_path):
    study.packets(tmp_path / "out")
    grow(study, 2)
    study.packets(tmp_path / "out")
    with Packet.open(tmp_path / "out" / "r1.packet") as packet:
        assert packet.joined.tasks == 2
    with Packet.open(tmp_path / "out" / "r1.packet") as packet:
        assert packet.joined is None


def test_a_later_packet_stands_alone_for_a_rater_who_lost_hers(study, tmp_path):
    with Packet.open(study.packets(tmp_path / "lost")[0]) as packet:
        packet.submit(next(packet.tasks()), CAT)
    study.collect(tmp_path / "lost")
    later = study.packets(tmp_path / "again")[0]
    assert "none of their work" in study.collect(later).refused[0].refusal
    with Packet.open(later) as packet:
        assert (packet.path, packet.progress().done) == (later, 1)
        rate(packet, CAT)
    (receipt,) = study.collect(later).receipts
    assert (receipt.new, receipt.second_copy) == (4, "")


def test_packets_that_are_up_to_date_are_not_written_again(study, tmp_path):
    first = study.packets(tmp_path / "out")
    assert study.packets(tmp_path / "out") == first
    study.post.limits(max_pixels=100)
    assert set(study.packets(tmp_path / "out")).isdisjoint(first)


def test_a_first_packet_whose_rename_fails_is_unsent_and_the_others_are_sent(study, tmp_path):
    with failing_renames("r1.packet"), pytest.raises(FileError, match=r"due to 'r1' is still unsent.*r2\.packet"):
        study.packets(tmp_path / "out")
    assert [(rater.sent, rater.unsent) for rater in study.post.delivered()] == [(0, 5), (1, 0)]
    assert [rater.unsent for rater in study.status().raters] == [5, 0]
    assert [entry.detail["rater"] for entry in study.record.entries() if entry.action == "packet"] == ["r2"]
    assert study.post.send(tmp_path / "out", update=True).paths == [tmp_path / "out" / "r1.packet"]
    assert not list((tmp_path / "out").glob(".*"))


@pytest.mark.parametrize("change", ["task", "withdrawal", "guideline"])
def test_an_update_whose_rename_fails_is_written_next_time(study, tmp_path, change):
    study.packets(tmp_path / "out")
    {
        "task": lambda: grow(study),
        "withdrawal": lambda: study.exclude("q1", reason="Broken."),
        "guideline": lambda: study.publish_guideline("# Second"),
    }[change]()
    with failing_renames(".packet"), pytest.raises(FileError):
        study.post.send(tmp_path / "out", update=True)
    (path,) = study.post.send(tmp_path / "out", rater="r1", update=True).paths
    assert path.name == "r1.update-2.packet"
    joined = Packet.open(path).joined
    expected = {"task": (1, 0, False), "withdrawal": (0, 1, False), "guideline": (0, 0, True)}
    assert (joined.tasks, joined.withdrawn, joined.guideline) == expected[change]


def test_a_batch_is_not_sent_without_the_one_before_it(study, tmp_path):
    study.post.limits(max_tasks=2)
    with failing_renames("update-2.packet"), pytest.raises(FileError):
        study.post.send(tmp_path / "out", rater="r1")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["r1.packet"]
    paths = study.post.send(tmp_path / "out", rater="r1", update=True).paths
    assert Packet.open(paths[-1]).progress().total == 5


def test_a_program_that_dies_before_its_files_appear_leaves_them_due(study, tmp_path, monkeypatch):
    study.packets(tmp_path / "out")
    grow(study)
    monkeypatch.setattr(outbox, "move_into_place", lambda *_: shutil.copy(study.path, tmp_path / "killed.study"))
    study.post.send(tmp_path / "never", update=True)
    monkeypatch.undo()
    killed = Study.open(tmp_path / "killed.study")
    assert [(rater.sent, rater.unsent) for rater in killed.post.delivered()] == [(1, 1), (1, 1)]
    assert Packet.open(killed.post.send(tmp_path / "out", update=True).paths[0]).joined.tasks == 1


def test_cases_whose_rename_fails_are_in_the_next_update(study, tmp_path):
    disputed(study)
    with failing_renames(".packet"), pytest.raises(FileError):
        study.experts.packet("expert-1", tmp_path / "out")
    (file,) = study.experts.packet("expert-1", tmp_path / "out", update=True).files
    assert (file.path.name, file.tasks) == ("expert-1.cases-1.packet", 5)


def test_a_study_that_is_lost_just_after_sending_takes_all_its_packets(study, tmp_path):
    paths = study.packets(tmp_path / "out")
    grow(study, 3)
    for path in study.post.send(tmp_path / "out", update=True).paths:
        rate(Packet.open(path), CAT)
    collected = restored(study).collect(*paths)
    assert (collected.new, collected.unusable) == (16, 0)
    assert not any(receipt.older_copy for receipt in collected.receipts)


def test_the_keys_of_an_experts_and_of_a_judges_packet_are_backed_up(study, tmp_path):
    disputed(study)
    study.backups.make()
    judge = study.judge_packet("a-judge", tmp_path / "judge.packet")
    rate(Packet.open(judge), CAT)
    study.experts.packet("expert-1", tmp_path / "out", cases=study.cases()[:1])
    backups = study.backups.list()
    (path,) = study.experts.packet("expert-1", tmp_path / "out", update=True).paths
    assert [backup.path for backup in study.backups.list()] == [backup.path for backup in backups]
    with CasePacket.open(path) as cases:
        for case in cases.docket():
            cases.rule(case, CAT)
    study = restored(study)
    assert annotator.verify(study.path).sound
    assert study.collect(judge, path).new == 5
    assert labels_of(study).count(("cat", "adjudicated")) == 4


def test_packets_that_are_written_one_by_one_share_a_backup_that_knows_them_all(study, tmp_path):
    for name in ("r1", "r2"):
        rate(Packet.open(study.packet(name, tmp_path / f"{name}.packet")), CAT)
    assert len(study.backups.list()) == 1
    study = restored(study)
    assert [(rater.sent, rater.unsent) for rater in study.post.delivered()] == [(1, 0), (1, 0)]
    assert not any(receipt.older_copy for receipt in study.collect(tmp_path).receipts)


def test_a_backup_that_the_lead_asked_for_is_never_changed(study, tmp_path):
    requested = study.backups.make().path
    before = requested.read_bytes()
    study.packets(tmp_path / "out")
    assert requested.read_bytes() == before


def test_nothing_is_sent_without_a_backup(study, tmp_path):
    study.backups.folder.mkdir()
    with read_only(study.backups.folder), pytest.raises(FileError, match="must be backed up first"):
        study.packets(tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert [rater.unsent for rater in study.status().raters] == [5, 5]


def test_the_keys_of_a_hubs_tie_breaks_are_backed_up_without_a_new_backup(hubs):
    study = hubs.study(text_settings(on_disagreement="extra_rater"), text_items(3), ["r1", "r2", "r3"])
    backups = len(study.backups.list())
    rate(hubs.rater("r1"), CAT)
    rate(hubs.rater("r2"), {"label": "dog"})
    assert study.hub.sync().tie_breaks == 3
    assert len(study.backups.list()) == backups == 1
    rate(hubs.rater("r3"), CAT)
    study = restored(study)
    synced = study.hub.sync(afresh=True)
    assert (synced.judgments, synced.refused) == (9, [])
    assert [value for value, _ in labels_of(study)] == ["cat"] * 3


def test_a_folder_with_another_studys_packets_is_refused(study, tmp_path):
    make_study(tmp_path, text_settings(), text_items(1), "r1,r2", name="other").packets(tmp_path / "out")
    with pytest.raises(FileError, match="another study"):
        study.packets(tmp_path / "out")
