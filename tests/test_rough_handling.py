"""A little of what the benchmarks do at length: killing the process, and spoiling files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).resolve().parents[1] / "benchmarks"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they fork, which Windows lacks and macOS makes unsafe")


def lines_of(script, number, folder):
    done = subprocess.run(
        [sys.executable, BENCHMARKS / script, str(number)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_a_killed_process_leaves_every_acknowledged_action_whole(tmp_path, monkeypatch):
    if on_disk := os.environ.get("TMPDIR_ON_DISK"):  # There a commit takes long enough for kills to land in it.
        monkeypatch.setenv("TMPDIR", on_disk)
    scenes = [line.split(":")[0] for line in lines_of("killing.py", 25, tmp_path) if "5 kills" in line]
    assert scenes == ["rating", "adding", "collecting", "ruling", "migrating"]


def test_a_spoilt_file_is_taken_or_refused_and_never_a_crash(tmp_path):
    assert [line.rpartition(", ")[2] for line in lines_of("fuzzing.py", 40, tmp_path)] == ["0 crashed"] * 11
