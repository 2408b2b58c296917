"""Backups, restoring, verifying, and rescuing a damaged packet."""

import json
import os
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from disks import full_disk
from studies import LABEL, add_items, make_study, rate, text_items, text_settings, write_medium

import annotator
from annotator import FileError, InputError, Packet, Study
from annotator.cli import main
from annotator.store import backups
from annotator.store.file import File
from annotator.store.schema import STUDY


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def dump(path):
    with closing(sqlite3.connect(path)) as file:
        tables = [name for (name,) in file.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        held = {name: file.execute(f"SELECT * FROM {name}").fetchall() for name in tables}
        numbered = {name: file.execute(f"SELECT rowid FROM {name}").fetchall() for name in ("judgments", "task_keys")}
        return held | {"media": sorted(held["media"])}, numbered, set(file.execute("SELECT sql FROM sqlite_schema"))


def dump_as_backed_up(restored):
    """A restored study has one more entry in its history."""
    tables, *rest = dump(restored)
    assert tables["events"].pop()[1] == "restore"
    return tables, *rest


def edit(path, sql):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(sql)


def pictures(folder, numbers):
    return [{"id": f"p{n}", "picture": write_medium(folder, "image", f"p{n}", n)} for n in numbers]


@pytest.fixture
def study(tmp_path):
    settings = {"title": "Pictures", "fields": [{"name": "picture", "kind": "image"}], "questions": [LABEL]}
    with make_study(tmp_path, settings, pictures(tmp_path, range(6)), "r1,r2") as made:
        rate(made.rate_as("r1"), {"label": "cat"})
        rate(made.rate_as("r2"), {"label": "dog"})
        made.rule(made.cases()[0], {"label": "dog"}, by="expert-1")
        yield made


def age(study, hours):
    """Moves its making and its backups into the past."""
    then = datetime.now(UTC) - timedelta(hours=hours)
    edit(study.path, f"UPDATE settings SET created = '{then.isoformat()}'")
    for one in reversed(study.backups.list()):
        made = datetime.fromisoformat(one.created) - timedelta(hours=hours)
        one.path.rename(one.path.with_name(f"{made:%Y-%m-%d_%H-%M-%S}.{one.path.name.partition('.')[2]}"))


def test_a_restored_study_is_the_one_that_was_backed_up_even_when_that_is_gone(study):
    study.record.erase_items("p0")  # Leaves gaps in the rows' numbers.
    before = dump(study.path)
    study.backups.make()
    study.close()
    study.path.unlink()
    restored = annotator.restore(study.path)
    assert restored.name == "test-restored.study"
    assert dump_as_backed_up(restored) == before
    assert annotator.verify(restored).sound
    assert annotator.restore(study.path).name == "test-restored-2.study"
    with pytest.raises(FileError, match="exists already"):
        annotator.restore(study.path, restored)


def test_media_are_kept_once(study):
    first = study.backups.make()
    folder = study.backups.folder / "media"
    stamps = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    add_items(study, pictures(study.path.parent, [9]))
    second = study.backups.make()
    assert len(stamps) == 6
    assert len(list(folder.iterdir())) == 7
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    assert b"\x89PNG" not in second.path.read_bytes()
    assert study.backups.list() == [second, first]
    with Study.open(annotator.restore(first.path)) as earlier:
        assert earlier.status().items == 6


def test_a_backup_is_not_taken_for_a_study_and_a_lost_medium_is_told(study):
    made = study.backups.make()
    with pytest.raises(FileError, match="is a backup"):
        Study.open(made.path)
    next((study.backups.folder / "media").iterdir()).unlink()
    with pytest.raises(FileError, match="missing from the folder"):
        annotator.restore(made.path)
    assert not list(study.path.parent.glob("*restored*"))


def test_a_block_that_changes_a_study_backs_it_up_once_an_hour(study):
    def after(action):
        with Study.open(study.path) as opened:
            action(opened)
        return len(study.backups.list())

    assert after(lambda one: one.escalate("p1")) == 0
    age(study, 2)
    assert after(Study.status) == 0
    assert after(lambda one: one.escalate("p2")) == 1
    assert after(lambda one: one.escalate("p3")) == 1
    age(study, 2)
    assert after(lambda one: one.escalate("p4")) == 2
    age(study, 2)
    os.utime(study.path, (0, 0))
    assert not study.backups.due


def test_old_backups_go_with_the_media_that_only_they_need(study):
    study.backups.make_if_due()
    age(study, 2)
    study.backups.make_if_due()
    erasure = study.record.erase_items("p0")
    assert [one.path for one in erasure.copies if one.kind == "backup"] == [study.backups.list()[0].path]
    kept = study.backups.make()
    for _ in range(9):
        age(study, 24)
        study.backups.make_if_due()
    assert [one.occasion for one in study.backups.list()] == ["automatic"] * 5 + [kept.occasion]
    assert len(list((study.backups.folder / "media").iterdir())) == 5


def test_a_backup_that_fails_is_told_and_undoes_no_work(study, caplog):
    age(study, 2)
    study.backups.folder.write_text("A file is in its way.")
    with Study.open(study.path) as opened:
        opened.exclude("p1", reason="Blurred.")
    assert "The hourly backup failed" in caplog.text
    assert study.status().labels["excluded"] == 1
    study.backups.folder.unlink()
    with full_disk(), pytest.raises(FileError, match="disk is full"):
        study.backups.make()
    assert study.backups.list() == []


def test_a_file_is_backed_up_before_it_takes_a_newer_format(study):
    before = dump(study.path)
    study.close()
    File.open(study.path, replace(STUDY, steps=(*STUDY.steps, "DELETE FROM rulings;"))).close()
    (made,) = backups.listed(study.path)
    assert made.occasion == "upgrade"
    assert dump_as_backed_up(annotator.restore(made.path)) == before != dump(study.path)


def test_the_commands_back_up_list_verify_and_restore(study):
    assert "no backups yet" in run("backup", study.path, "--list").stdout
    assert run("backup", study.path).stdout.startswith("Wrote ")
    (listed,) = json.loads(run("backup", study.path, "--list", "--json").stdout)["backups"]
    assert listed["occasion"] == "requested"
    assert "12 judgments, 1 ruling and 6 media files" in run("verify", study.path).stdout
    study.close()
    study.path.write_bytes(study.path.read_bytes()[:50_000])
    failed = run("verify", study.path)
    assert failed.exit_code == 1
    assert "is damaged" in failed.stdout
    assert "annotator restore" in failed.stdout
    run("restore", study.path, "-o", study.path.with_name("b.study"))
    assert json.loads(run("verify", study.path.with_name("b.study"), "--json").stdout)["sound"]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("UPDATE media SET data = x'00' WHERE rowid = 1", "bytes of 1 media file have changed"),
        ("DELETE FROM media WHERE rowid = 1", "missing in 1 place"),
        ("UPDATE contents SET body = '{' WHERE id = 1", "1 text cannot be read"),
        ("DELETE FROM tasks WHERE rowid = 1", "whose other part is missing"),
        ("UPDATE judgments SET answers = '[' WHERE rowid = 1", "a judgment in it cannot be read"),
        ("""UPDATE judgments SET answers = '{"other":1}' WHERE rowid = 1""", "do not fit each other"),
    ],
)
def test_verify_finds_damage_that_opening_does_not(study, sql, words):
    edit(study.path, sql)
    before = study.path.read_bytes()
    found = annotator.verify(study.path)
    assert not found.sound
    assert words in str(found)
    assert study.path.read_bytes() == before


@pytest.fixture
def rated(tmp_path):
    """A study, and its rater's packet with 300 judgments, of which some are revised and some fill several pages."""
    with make_study(tmp_path, text_settings(overlap=1), text_items(300), "r1") as study:
        with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet, packet._writer.file.writing():
            for number, task in enumerate(list(packet.tasks())):
                if number % 10 == 0:
                    packet.submit(task, {"label": "bird"})
                packet.submit(task, {"label": "cat"}, note=f"{task.fields['text']} é" * (1 if number % 50 else 900))
        yield study, packet.path


def whole(study):
    rows = list(study.rows("judgments", history=True))
    assert all(row["value"] == "bird" or row["note"].startswith(f"Text {row['item'][1:]} é") for row in rows)
    assert all(len(set(row["note"].split("é"))) <= 2 for row in rows)
    return len(rows)


@pytest.mark.parametrize("returned", [False, True])
def test_all_is_rescued_from_a_packet_whose_start_is_gone(rated, returned):
    study, path = rated
    if returned:
        with Packet.open(path) as packet:
            path = packet.write_return()
    path.write_bytes(bytes(12_288) + path.read_bytes()[12_288:])
    assert study.collect(path).refused
    assert "annotator rescue" in str(annotator.verify(path))
    before = path.read_bytes()
    found = study.rescue(path)
    assert (found.rater, found.new, found.known, found.unusable, whole(study)) == ("r1", 330, 0, 0, 330)
    assert json.loads(run("rescue", study.path, path, "--json").stdout)["known"] == 330
    assert path.read_bytes() == before
    assert study.record.entries()[0].text.startswith("Rescued 330 new judgments")


def test_what_is_left_is_rescued_and_a_whole_copy_still_goes_in_afterwards(rated):
    study, path = rated
    data = bytearray(path.read_bytes())
    chance = random.Random(1)
    for page in chance.sample(range(len(data) // 4096), len(data) // 4096 // 4):
        data[page * 4096 : (page + 1) * 4096] = bytes(4096)
    data = data.replace(b'"label":"cat"', b'"label":"c@t"', 3)
    (damaged := path.with_name("damaged.packet")).write_bytes(data[: len(data) * 9 // 10])
    found = study.rescue(damaged)
    assert 100 < found.new == whole(study) < 330
    assert found.unusable >= 3
    assert (study.collect(path).new, whole(study)) == (330 - found.new, 330)


def test_nothing_is_rescued_from_another_studys_packet(rated, tmp_path):
    with make_study(tmp_path, text_settings(), text_items(3), "r1,r2", name="other") as other:
        with pytest.raises(InputError, match="No judgment on this study's tasks"):
            other.rescue(rated[1])
        assert other.judgments().empty
