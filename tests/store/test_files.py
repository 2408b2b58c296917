"""Study and packet files: what is refused, and how an older format is brought up to date."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from studies import make_study, text_items, text_settings

from annotator import FileError, Packet, Study
from annotator.packet import kind_of
from annotator.store import connections
from annotator.store.file import File
from annotator.store.schema import PACKET, STUDY


@pytest.fixture(params=["study", "packet"])
def stored(request, tmp_path):
    with make_study(tmp_path, text_settings(), text_items(300), "r1,r2") as study:
        return (Study, study.path) if request.param == "study" else (Packet, study.packet("r1", tmp_path / "r.packet"))


def edited(sql):
    def change(path):
        with closing(sqlite3.connect(path)) as file:
            file.executescript(sql)

    return change


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (edited("PRAGMA user_version = 99"), "newer Annotator"),
        (edited("PRAGMA application_id = 0"), "not an Annotator"),
        (edited("DROP TABLE drafts"), "damaged"),
        (rewritten(lambda data: b""), "not an Annotator"),
        (rewritten(lambda data: b"id,text\n" * 50), "not an Annotator"),
        (rewritten(lambda data: data[: len(data) // 2]), "damaged"),
        (rewritten(lambda data: data[:-8192] + b"\xff" * 8192), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left_untouched(stored, spoil, message):
    door, path = stored
    spoil(path)
    before = {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()}
    with pytest.raises(FileError, match=message) as refusal:
        door.open(path)
    assert str(path) in str(refusal.value)
    assert {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()} == before


def test_a_study_and_a_packet_are_told_apart(stored):
    door, path = stored
    with pytest.raises(FileError, match=f"is a {door.__name__.lower()}"):
        (Packet if door is Study else Study).open(path)


def test_opening_a_missing_file_makes_none(tmp_path):
    with pytest.raises(FileError, match="does not exist"):
        Study.open(tmp_path / "typo.study")
    assert list(tmp_path.iterdir()) == []


def test_a_new_study_never_replaces_a_file(stored):
    with pytest.raises(FileError, match="exists already"):
        Study.create(stored[1], text_settings())


def next_format(door, step):
    known = STUDY if door is Study else PACKET
    return replace(known, steps=(*known.steps, step))


def test_an_older_file_takes_the_steps_that_it_lacks(stored):
    door, path = stored
    newer = next_format(door, "ALTER TABLE tasks ADD COLUMN due INTEGER; UPDATE tasks SET due = position + 1;")
    for _ in range(2):
        with closing(File.open(path, newer)) as file:
            assert file.value("PRAGMA user_version") == newer.version
            assert file.value("SELECT max(due) FROM tasks") == 301
    with pytest.raises(FileError, match="newer Annotator"):
        door.open(path)


def test_someone_elses_older_file_is_migrated_in_a_copy(stored):
    door, path = stored
    before = path.read_bytes()
    with closing(File.open(path, next_format(door, "CREATE TABLE later (a TEXT) STRICT;"), incoming=True)) as file:
        assert file.value("SELECT count(*) FROM later") == 0
    assert path.read_bytes() == before


def test_a_migration_that_fails_changes_nothing(stored):
    door, path = stored
    before = path.read_bytes()
    with pytest.raises(FileError):
        File.open(path, next_format(door, "DELETE FROM guidelines; UPDATE nowhere SET a = 1;"))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE raters SET kind = 'robot'",
        "UPDATE contents SET body = '[1]'",
        """UPDATE contents SET body = '{"text": 0.5}'""",
        "UPDATE tasks SET slots = '['",
        "UPDATE tasks SET suggested = '7'",
        "INSERT INTO drafts SELECT id, '{}', 0 FROM tasks",
        r"""UPDATE meta SET value = '"\ud800"' WHERE key = 'study'""",
    ],
)
def test_a_packet_with_a_senseless_cell_is_called_damaged(tmp_path, sql):
    with make_study(tmp_path, text_settings(), text_items(3), "r1,r2") as study:
        edited(sql)(path := study.packet("r1", tmp_path / "r.packet"))
    with pytest.raises(FileError, match="damaged"), Packet.open(path) as packet:
        packet.sitting()


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"C:\My work\50% #1.study"), "file:///C:/My%20work/50%25%20%231.study"),
        (PureWindowsPath(r"\\server\share\a.packet"), "file:////server/share/a.packet"),
        (PurePosixPath("/a?b/é.study"), "file:///a%3Fb/%C3%A9.study"),
    ],
)
def test_sqlite_gets_a_path_with_no_host_in_it(path, address):
    assert connections.uri(path) == address


def test_looking_at_an_open_file_keeps_its_lock(tmp_path):
    """On Unix, closing a file drops every lock that the process has on it."""
    writer = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    with make_study(tmp_path, text_settings(), text_items(1)) as study, study.together():
        assert kind_of(study.path) == "study"
        other = subprocess.run([sys.executable, "-c", writer, study.path], capture_output=True, text=True)
    assert "database is locked" in other.stderr
