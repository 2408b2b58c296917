"""Batches, updates and returns."""

import io
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from studies import add_items, make_study, rate, text_items, text_settings

from annotator import AnnotatorError, InputError, Packet
from annotator.cli import main

CAT = {"label": "cat"}
BOXES = {"name": "things", "type": "boxes", "options": ["thing"]}


def texts(packet, **options):
    return [task.fields["text"] for task in packet.tasks(**options)]


def photos(folder, count, size=(400, 300), start=0):
    for n in range(start, start + count):
        pixels = np.random.default_rng(n).integers(0, 255, (size[1], size[0], 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"{n}.jpg", quality=90)
    return [{"id": f"p{n}", "photo": f"{n}.jpg"} for n in range(start, start + count)]


def photo_study(folder, count, question=None):
    settings = text_settings(*[question] * bool(question), overlap=1) | {"fields": [{"name": "photo", "kind": "image"}]}
    return make_study(folder, settings, photos(folder, count), ["r1"])


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"])
    study.packets(tmp_path / "out")
    return study


def update(study, items=0, **options):
    if items:
        add_items(study, text_items(items, study.status().items + 1))
        study.assign()
    (path,) = study.post.send(study.path.parent / "mail", rater="r1", update=True, **options).paths
    return path


def test_an_update_carries_only_what_is_new_and_keeps_the_work(study, tmp_path):
    with Packet.open(tmp_path / "out" / "r1.packet") as packet:
        packet.submit(next(packet.tasks()), CAT)
        study.publish_guideline("# Second")
        path = update(study, 2)
        assert b"Text 4" in path.read_bytes()
        assert b"Text 1" not in path.read_bytes()
        assert "2 new tasks" in str(packet.join(path))
        assert (packet.progress().done, packet.progress().left, packet.guideline.text) == (1, 4, "# Second")
        assert packet.join(path).already
        assert packet.progress().total == 5
        rate(packet, CAT)
        returned = packet.write_return()
    assert b"Text " not in returned.read_bytes()
    assert study.collect(returned).new == 5
    assert study.collect(tmp_path / "out").new == 0
    assert [(one.sent, one.opened, one.unsent) for one in study.post.delivered()] == [(2, 2, 0), (1, 1, 2)]


def test_nothing_new_writes_nothing_and_a_packet_written_again_keeps_its_number(study, tmp_path):
    assert str(study.post.send(tmp_path / "mail", update=True)) == "Nothing is new for anyone."
    assert not (tmp_path / "mail").exists()
    study.packets(tmp_path / "again")
    assert Packet.open(tmp_path / "out" / "r1.packet").join(update(study, 1)).tasks == 1


def test_an_update_out_of_order_is_refused_and_one_since_an_earlier_number_mends_the_gap(study, tmp_path):
    lost = update(study, 1)
    third = update(study, 1)
    lost.rename(tmp_path / "lost")
    with Packet.open(tmp_path / "out" / "r1.packet") as packet:
        with pytest.raises(InputError, match=r"follows number 2, and your packet has reached 1.*an update since 1"):
            packet.join(third)
        assert packet.progress().total == 3
        assert packet.join(update(study, since=1)).tasks == 2
        assert packet.join(tmp_path / "lost").already
        assert packet.join(third).already


def test_an_update_for_someone_else_or_another_study_changes_nothing(study, tmp_path):
    path = update(study, 1)
    other = tmp_path / "out" / "r2.packet"
    before = other.read_bytes()
    with Packet.open(other) as packet, pytest.raises(InputError, match="is for r1, and this packet is for r2"):
        packet.join(path)
    with pytest.raises(InputError, match="an update for r1, whose packet is not here"):
        Packet.open(path, near=[other])
    assert other.read_bytes() == before
    stranger = make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"], name="other")
    with pytest.raises(InputError, match="another study"):
        Packet.open(stranger.packet("r1", tmp_path / "s.packet")).join(path)
    assert "holds none of their work" in study.collect(path).refused[0].refusal


def test_an_update_goes_to_the_copy_with_most_work(study, tmp_path):
    worked = shutil.copy(tmp_path / "out" / "r1.packet", tmp_path / "mine.packet")
    rate(Packet.open(worked), CAT)
    path = update(study, 1)
    shutil.copy(tmp_path / "out" / "r1.packet", path.parent)
    assert Packet.open(path, near=[worked]).path == worked


def test_a_withdrawn_task_leaves_and_can_come_back(study, tmp_path):
    packet = Packet.open(tmp_path / "out" / "r1.packet")
    study.exclude("q2", reason="Broken.")
    assert packet.join(update(study)).withdrawn == 1
    assert "Text 2" not in texts(packet)
    study.include("q2")
    study.assign()
    assert packet.join(update(study)).tasks == 1
    assert "Text 2" in texts(packet)


def test_feedback_travels_in_an_update(tmp_path):
    study = make_study(tmp_path, text_settings(feedback=True), text_items(1), ["r1", "r2"])
    packet = Packet.open(study.packet("r1", tmp_path / "r1.packet"))
    rate(packet, CAT)
    rate(study.rate_as("r2"), {"label": "dog"})
    study.collect(packet.write_return())
    study.rule(study.cases()[0], {"label": "dog"}, by="expert-1", reason="It barks.")
    packet.join(update(study))
    assert packet.lesson(next(packet.tasks(include_done=True))).reason == "It barks."


def test_batches_by_tasks_join_in_one_opening(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(7), ["r1"])
    study.post.limits(max_tasks=3)
    sent = study.post.send(tmp_path / "out")
    assert [(one.path.name, one.tasks) for one in sent.files] == [
        ("r1.packet", 3),
        ("r1.update-2.packet", 3),
        ("r1.update-3.packet", 1),
    ]
    assert Packet.open(sent.paths[0]).more_to_come
    packet = Packet.open(sent.paths[2])
    assert packet.joined.tasks == 4
    assert not packet.more_to_come
    assert texts(packet) == texts(study.rate_as("r1"))


def test_tasks_beyond_the_batches_stay_unsent_and_can_go_to_a_newcomer(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(8), ["r1"])
    study.post.limits(max_tasks=2)
    assert "Later batches will carry 6 tasks" in str(study.post.send(tmp_path / "out", batches=1))
    assert study.assign(["r1", "r2"]).given["r2"] == 4
    assert Packet.open(tmp_path / "out" / "r1.packet").join(update(study)).tasks == 2


def test_no_file_passes_the_megabytes_and_media_go_once(tmp_path):
    study = photo_study(tmp_path, 12)
    study.post.limits(max_megabytes=0.5)
    paths = study.packets(tmp_path / "out")
    assert len(paths) > 2
    assert all(path.stat().st_size <= 500_000 for path in paths)
    packet = Packet.open(paths[-1])
    assert len({bytes(task.fields["photo"]) for task in packet.tasks()}) == 12
    rate(packet, CAT)
    study.publish_guideline("# Second")
    assert packet.write_return().stat().st_size < 50_000
    assert update(study).stat().st_size < 50_000
    study.post.limits(max_megabytes=0.1)
    with pytest.raises(InputError, match=r"the limit is 0\.1 MB"):
        study.packets(tmp_path / "small")
    assert not (tmp_path / "small").exists()


def test_marks_on_a_scaled_image_are_in_the_originals_pixels(tmp_path):
    study = photo_study(tmp_path, 1, BOXES)
    study.post.limits(max_pixels=100)
    packet = Packet.open(study.packet("r1", tmp_path / "r1.packet"))
    (task,) = packet.tasks()
    assert Image.open(io.BytesIO(task.fields["photo"].read())).size == (100, 75)
    box = {"x": 300, "y": 200, "width": 100, "height": 100, "label": "thing"}
    packet.submit(task, {"things": [box]})
    assert study.collect(packet.path).new == 1
    assert list(study.labels()["value"]) == [[box]]
    assert "to as few as 100 pixels" in study.report().methods


def test_a_changed_return_is_refused_and_a_return_is_no_packet(study, tmp_path):
    packet = Packet.open(tmp_path / "out" / "r1.packet")
    rate(packet, CAT)
    returned = packet.write_return()
    with pytest.raises(InputError, match="is a return"):
        Packet.open(returned)
    with closing(sqlite3.connect(returned)) as db, db:
        db.execute("DELETE FROM judgments WHERE rowid = 2")
    assert "not whole" in study.collect(returned).refused[0].refusal
    assert study.judgments().empty


def test_a_return_never_replaces_another_copys(study, tmp_path):
    copies = [Packet.open(study.packet("r1", tmp_path / name / "r1.packet")) for name in "ab"]
    for packet in copies:
        rate(packet, CAT)
    names = [packet.write_return(tmp_path).name for packet in (*copies, *copies)]
    assert names == ["r1.return.packet", "r1.return-2.packet"] * 2
    with pytest.raises(AnnotatorError, match="no earlier return"):
        copies[0].write_return(copies[0].path)


@pytest.mark.parametrize("seed", range(8))
def test_whatever_is_lost_repeated_or_late_the_packet_ends_as_the_study_has_it(tmp_path, seed):
    chance = random.Random(seed)
    study = photo_study(tmp_path, 3)
    packet = Packet.open(study.packet("r1", tmp_path / "r1.packet"))
    post = []
    items = 3
    judged = 0
    for step in range(14):
        deed = chance.choice(["add", "exclude", "include", "guideline", "whole", "judge"])
        item = f"p{chance.randrange(items)}"
        if deed == "add":
            add_items(study, photos(tmp_path, 2, (40, 30), items))
            items += 2
        elif deed == "exclude" and item != "p0":
            study.exclude(item, reason="Blurred.")
        elif deed == "include":
            study.include(item)
        elif deed == "guideline":
            study.publish_guideline(f"{step} " + study.attach(tmp_path / f"{chance.randrange(2)}.jpg", "Example"))
        elif deed == "judge" and (task := next(packet.tasks(), None)):
            packet.submit(task, CAT)
            judged += 1
        study.assign()
        study.post.limits(max_tasks=chance.choice([0, 1, 2]))
        sent = study.post.send(tmp_path / str(step), update=deed != "whole", batches=chance.choice([None, 1]))
        post += sent.files
        for one in chance.sample(post, min(len(post), 3)):
            try:
                packet.join(one.path)
            except InputError as error:
                assert "nothing was changed" in str(error)
    with closing(sqlite3.connect(packet.path)) as db:
        ((reached,),) = db.execute("SELECT json_extract(value, '$.number') FROM meta WHERE key = 'cover'")
    assert study.collect(packet.write_return()).new == judged
    for path in study.post.send(tmp_path / "last", rater="r1", since=reached).paths:
        packet.join(path)
    wanted = {task.id: bytes(task.fields["photo"]) for task in study.rate_as("r1").tasks()}
    assert {task.id: bytes(task.fields["photo"]) for task in packet.tasks()} == wanted
    assert packet.guideline == study.guideline


def test_the_commands_carry_a_job_through_batches_and_a_return(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_study(tmp_path, text_settings(overlap=1), text_items(3), ["r1"])

    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False).output

    assert "Later batches will carry 1 task" in run("packet test.study -o out --max-tasks 2 --batches 1")
    assert "r1.update-2.packet" in run("packet test.study -o mail --update")
    assert "1 new task" in run("join mail/r1.update-2.packet --into out/r1.packet")
    rate(Packet.open("out/r1.packet"), CAT)
    assert "r1.return.packet" in run("return out/r1.packet -o mail")
    assert run("collect test.study mail") == "mail/r1.return.packet: 3 new judgments from r1.\n"
