"""Does a whole job with an installed `annotator`, as a check of a wheel or of the self-contained app."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from annotator import Packet
from annotator.base.bundled import bundled
from annotator.browser.document import script

_PATIENCE = 120  # Seconds.


def _runner(command: list[str], folder: Path) -> Callable[..., str]:
    def run(line: str, *more: object) -> str:
        words = [*command, *line.split(), *map(str, more)]
        done = subprocess.run(words, cwd=folder, env=_own(folder), capture_output=True, timeout=300)
        assert done.returncode == 0, f"{line}: {done.stdout + done.stderr!r}"
        return done.stdout.decode(errors="replace")  # The app on Windows prints in the system's code page.

    return run


def _own(folder: Path) -> dict[str, str]:
    """The user's settings and logs are left alone, and the checkout cannot be imported."""
    places = {f"XDG_{kind}_HOME": str(folder / "home") for kind in ("CONFIG", "DATA", "STATE")}
    places["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(folder / "home")
    return {key: one for key, one in os.environ.items() if key not in ("PYTHONPATH", "QT_QPA_PLATFORM")} | places


@contextmanager
def _display() -> Iterator[str]:
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def _done(packet: Path) -> int:
    with Packet.open(packet) as opened:
        return opened.progress().done


def rate_in_the_window(command: list[str], packet: Path, keys: list[str], tasks: int, language: str = "en") -> bool:
    """With real key presses. False where there is no virtual screen to do it on."""
    if sys.platform != "linux" or not (shutil.which("Xvfb") and shutil.which("xdotool")):
        return False
    with _display() as display:
        own = _own(packet.parent) | {"DISPLAY": display, "LANG": "C.UTF-8", "LANGUAGE": "en"}
        with subprocess.Popen([*command, "open", packet, "--language", language], env=own) as window:
            try:
                found = ["xdotool", "search", "--sync", "--onlyvisible", "--name", packet.name, "windowfocus", "--sync"]
                subprocess.run(found, env=own, check=True, timeout=_PATIENCE)
                end = time.monotonic() + _PATIENCE
                while _done(packet) < tasks:
                    assert time.monotonic() < end and window.poll() is None, f"{packet.name} could not be rated"
                    subprocess.run(["xdotool", "key", "--delay", "150", *keys, "Return"], env=own, check=True)
            finally:
                window.terminate()
    logs = [path.read_text(encoding="utf-8") for path in packet.parent.rglob("errors.log")]
    assert not logs, logs
    return True


def loop(command: list[str], folder: Path) -> list[dict[str, Any]]:
    """Two simulated raters disagree on everything, and an expert rules. Gives the labels."""
    run = _runner(command, folder)
    samples = bundled("guidelines") / "pairwise-preference" / "items.jsonl"
    run("new a.study --template pairwise-preference")
    run("add a.study", samples)
    run("assign a.study --raters r1,r2")
    run("packet a.study -o packets/")
    rate_in_the_window(command, folder / "packets" / "r1.packet", ["1"], len(samples.read_bytes().splitlines()))
    for name, pick in (("r1", "A"), ("r2", "tie")):
        with Packet.open(folder / "packets" / f"{name}.packet") as packet:
            for task in packet.tasks():
                packet.submit(task, {"better": pick})
    run("collect a.study packets")
    assert json.loads(run("agreement a.study --json"))["questions"][0]["observed"] == 0
    for case in json.loads(run("cases a.study --json"))["cases"]:
        run("rule a.study", case["id"], "--answer", "better=A", "--by", "expert-1")
    return [json.loads(line) for line in run("export a.study labels").splitlines()]


def browser_page(command: list[str], folder: Path) -> str:
    """Write a page whose questions are about sentences, and return its text."""
    run = _runner(command, folder)
    run("new sentences.study --template factuality")
    run("add sentences.study", bundled("guidelines") / "factuality" / "items.jsonl")
    run("assign sentences.study --raters r1,r2")
    run("packet sentences.study --browser -o pages/")
    (page,) = (folder / "pages").glob("r1*.html")
    return page.read_text(encoding="utf-8")


def whole(command: list[str], folder: Path) -> None:
    """The loop, and then whatever loads a library late: a bundle may lack one, and nothing else would tell."""
    assert {row["status"] for row in loop(command, folder)} == {"adjudicated"}
    assert script() in browser_page(command, folder)
    run = _runner(command, folder)
    for line in (
        *("rank a.study", "report a.study -o report.html", "check a.study --json", "release a.study release"),
        *("export a.study judgments -o j.xlsx", "agreement j.xlsx", "backup a.study", "restore a.study"),
        *("verify a-restored.study", "demo demo --no-window", "--version", "seal a.study"),
        "packet a.study --rater r1 -o sealed.packet",
    ):
        run(line)
    for name, keys, language in (("answers", "1", "es"), ("pictures", "1 1", "en"), ("speech", "space 1", "en")):
        run(f"packet demo/{name}.study --rater you -o demo/{name}.packet")
        rate_in_the_window(command, folder / "demo" / f"{name}.packet", keys.split() * 3, 3, language)
    print("The app did a whole job.")


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        whole(sys.argv[1:], Path(scratch))
