"""What Windows and macOS do differently, simulated on any system."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from studies import make_study, text_settings, write_jsonl

from annotator import demo
from annotator.base import files
from annotator.base.errors import FileError
from annotator.cli import main, paths
from annotator.formats.out.staging import staged

WINDOWS = SimpleNamespace(platform="win32")


@pytest.fixture
def run_on_windows(monkeypatch, tmp_path):
    """Run a command as Windows starts it: with its arguments as they were typed, and click in its Windows mode."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paths, "sys", WINDOWS)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**(vars(os) | {"name": "nt"})))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["annotator", *arguments])
        main(standalone_mode=False)

    return run


def test_on_windows_only_paths_are_expanded(run_on_windows, tmp_path, monkeypatch):
    monkeypatch.setenv("word", "expanded")
    folder = tmp_path / "pa$word [1]"
    folder.mkdir()
    for number in (1, 2):
        write_jsonl(folder / f"{number}.jsonl", [{"id": f"q{number}", "text": f"Text {number}"}])
    with make_study(tmp_path, text_settings(overlap=1), []) as study:
        run_on_windows("add", f"~/{study.path.name}", "~/pa$word [1]/*.jsonl")
        assert [row["id"] for row in study.rows("items")] == ["q1", "q2"]
        run_on_windows("assign", study.path.name, "--raters", "pa$word")
        assert study.team == ["pa$word"]


@pytest.fixture
def moved_from_private(monkeypatch, tmp_path):
    """The files that were renamed out of a folder for its owner only. On Windows no one else could read them."""
    if os.name != "posix":
        pytest.skip("a folder's mode shows that it is private")
    moved = []
    replace = Path.replace

    def recording_replace(source, target):
        left = set(source.parents) - set(target.parents)
        if any(not folder.stat().st_mode & stat.S_IRGRP for folder in left):
            moved.append(target)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", recording_replace)
    mask = os.umask(0o022)
    yield moved
    os.umask(mask)


def test_an_exports_media_never_come_from_a_private_folder(tmp_path, moved_from_private):
    with staged(tmp_path / "items.csv", replace=False) as stage:
        (stage.folder / "cat.png").write_bytes(b"cat")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cat.png", "items.csv"]
    assert moved_from_private == []


def test_a_demo_study_never_comes_from_a_private_folder(tmp_path, moved_from_private, monkeypatch):
    monkeypatch.setattr(demo, "NAMES", demo.NAMES[:1])
    assert demo.make(tmp_path)[0].is_file()
    assert moved_from_private == []


def hold_open(monkeypatch, tries):
    """Refuse so many renames, as Windows does while another program has the file open."""
    refusals = iter(range(tries))
    replace = Path.replace

    def replace_unless_open(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: None))


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_written(tmp_path, monkeypatch):
    hold_open(monkeypatch, tries=2)
    with files.replacing(tmp_path / "labels.csv") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "labels.csv").read_text() == "new"


def test_a_file_that_stays_open_is_kept_and_the_message_says_to_close_it(tmp_path, monkeypatch):
    path = tmp_path / "labels.csv"
    path.write_text("old")
    hold_open(monkeypatch, tries=100)
    with pytest.raises(FileError, match="open in another program"), files.replacing(path) as scratch:
        scratch.write_text("new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


START_ON_MACOS = """
import sys
from types import SimpleNamespace
from PySide6.QtGui import QFileOpenEvent
from annotator.gui import app

def launch(application):
    # Cocoa sends each argument as a file to open. Qt drops those that it was given.
    for name in [*sys.orig_argv[1:], "double-clicked.packet"]:
        if name not in application.arguments():
            application.sendEvent(application, QFileOpenEvent(name))

app.sys = SimpleNamespace(**(vars(sys) | {"platform": "darwin"}))
app.QApplication.exec = launch
app.Window.open = lambda window, paths: print(*paths)
app.run(None, [])
"""


def test_on_macos_the_commands_own_arguments_are_not_opened_as_data(tmp_path):
    launcher = tmp_path / "launcher"
    launcher.write_text(START_ON_MACOS)
    own = {name: str(tmp_path) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    environment = os.environ | own | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([sys.executable, launcher, "demo"], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["double-clicked.packet"], done.stderr
