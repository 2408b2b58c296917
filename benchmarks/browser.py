"""Times a page of text tasks in Chromium: `python benchmarks/browser.py [TASKS]`. The default is 5,000.

A simulated rater answers the first tasks. The page is then timed again, with nearly all its tasks judged.
"""

import hashlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from made_up import CHOICE, texts, write_lines
from playwright.sync_api import sync_playwright

from annotator import Study

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path[:0] = [str(TESTS / "browser"), str(TESTS)]  # First, since this folder has a pages.py too.

from pages import CONTEXT, RaterPage, launch_options, work_in  # noqa: E402

OPENINGS = 5
SUBMITS = 100
# Notes when each new screen has been painted, and when Enter was pressed.
WATCH_PAINTS = """
    window.painted = [];
    addEventListener("keydown", event => { if (event.key === "Enter") window.pressed = event.timeStamp; }, true);
    new MutationObserver(() => requestAnimationFrame(() => {
        const afterPaint = new MessageChannel();
        afterPaint.port1.onmessage = () => painted.push(performance.now());
        afterPaint.port2.postMessage(null);
    })).observe(document, { subtree: true, attributeFilter: ["data-screen"] });
"""
NEXT_PAINT = "async () => { while (!painted.length) await new Promise(requestAnimationFrame); return painted.pop(); }"


def write_page(folder: Path, tasks: int) -> Path:
    settings = CHOICE | {"plan": {"overlap": 1}}
    with Study.create(folder / "texts.study", settings, guideline="# Guideline\n") as study:
        study.add(write_lines(folder / "items.jsonl", texts(tasks)))
        study.assign(["r1"])
        start = time.perf_counter()
        path = study.packet("r1", folder / "r1.html")
    print(f"Wrote {tasks:,} tasks in {time.perf_counter() - start:.1f} s, as {path.stat().st_size / 1e6:.1f} MB.")
    return path


def measure(page: RaterPage, state: str) -> None:
    """Print how long the page takes to open, and from Submit to the next task."""
    tab = page.tab
    openings = [page.open().tab.evaluate(NEXT_PAINT) for _ in range(OPENINGS)]
    page.start().tab.evaluate(NEXT_PAINT)
    submits = []
    for _ in range(SUBMITS):
        page.press("1")
        tab.keyboard.press("Enter")
        submits.append(tab.evaluate(NEXT_PAINT) - tab.evaluate("pressed"))
    print(
        f"{state}: opens in {statistics.median(openings):.0f} ms (slowest {max(openings):.0f}); Submit to next "
        f"painted {statistics.median(submits):.0f} ms (95th percentile {statistics.quantiles(submits, n=20)[-1]:.0f})."
    )


def judge_nearly_all(page: RaterPage) -> None:
    """Load a return in which all tasks are judged, but for those that are still to be timed."""
    path = page.save_return()
    work = work_in(path)
    judged = {judgment["task"] for judgment in work["judgments"]}
    left = [task for task in work["tasks"] if task not in judged][: -SUBMITS - 1]
    work["judgments"] += [work["judgments"][0] | {"id": f"j{task}", "task": task} for task in left]
    body = json.dumps(work)
    head = {"annotator_return": 1, "sha256": hashlib.sha256(body.encode()).hexdigest()}
    path.write_text(f"{json.dumps(head, separators=(',', ':'))}\n{body}\n", encoding="utf-8")
    page.load_return(path)


def main(tasks: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        path = write_page(Path(scratch), tasks)
        # A profile on disk, so that each commit waits for the disk.
        profile = Path(scratch) / "profile"
        with playwright.chromium.launch_persistent_context(profile, **launch_options() | CONTEXT) as context:
            context.add_init_script(WATCH_PAINTS)
            page = RaterPage(context.new_page(), path)
            measure(page, "At the start")
            judge_nearly_all(page)
            measure(page, "Near the end")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
