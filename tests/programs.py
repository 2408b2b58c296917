"""Finds the programs that tests run. Linux must have them all; on another system a missing one skips the test."""

import os
import shutil
import sys
from pathlib import Path

import pytest


def missing(what):
    """Stop a test that lacks a program."""
    if sys.platform == "linux":
        pytest.fail(f"This test needs {what}. `sh packaging/bootstrap.sh test` installs what the tests need.")
    pytest.skip(f"this test needs {what}")


def require_on_linux(*names):
    """Stop a test of X11 or PulseAudio unless this is Linux and has these programs."""
    if sys.platform != "linux":
        pytest.skip(f"{', '.join(names)}: used only on Linux")
    for name in names:
        if not shutil.which(name):
            missing(name)


def chrome():
    """Return the path of Chromium or Chrome, or of the Edge that comes with Windows."""
    # Ubuntu's Chromium is a snap, which cannot read the tests' files in /tmp, so Chrome comes first.
    places = ["google-chrome", "chromium", "chromium-browser"]
    places += [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in ("Google Chrome", "Chromium")]
    folders = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    for folder in folders:
        places += [f"{folder}/Google/Chrome/Application/chrome.exe", f"{folder}/Microsoft/Edge/Application/msedge.exe"]
    return next(filter(None, map(shutil.which, places)), None) or missing("Chromium or Chrome")


def headless_chrome():
    """Return the path of Chromium's headless shell, which has its engine without its window, or else of `chrome`."""
    return shutil.which("chromium-headless-shell") or chrome()


def postgres_folder():
    """Return the folder of PostgreSQL's programs: those on the PATH, or else the newest that an installer put aside."""
    on_path = shutil.which("initdb")
    if on_path:
        return Path(on_path).resolve().parent
    installed = [
        *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
        *Path("/opt/homebrew/opt").glob("postgresql@*/bin/initdb"),
        *Path("/usr/local/opt").glob("postgresql@*/bin/initdb"),
        *Path(os.environ.get("PROGRAMFILES", "/"), "PostgreSQL").glob("*/bin/initdb.exe"),
    ]
    if not installed:
        missing("the programs of a PostgreSQL server")
    return max(installed, key=lambda path: float(path.parts[-3].removeprefix("postgresql@"))).resolve().parent
