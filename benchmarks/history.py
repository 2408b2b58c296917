"""Times the history, an explanation and an erasure in a study with 100,000 entries, in CPU seconds."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from annotator import Study

ITEMS = 20_000
ENTRIES = 100_000
SETTINGS = {"fields": [{"name": "text"}], "questions": [{"name": "label", "type": "choice", "options": ["a", "b"]}]}


def timed(what: str, work: Callable[[], object]) -> None:
    start = time.process_time()
    work()
    print(f"{what}: {time.process_time() - start:.3f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Study.create(Path(folder) / "a.study", SETTINGS, seed=1) as study:
        ids = [f"q{n}" for n in range(ITEMS)]
        study.add(pd.DataFrame({"id": ids, "text": [f"Text {one}" for one in ids]}))
        votes = [{"item": one, "rater": rater, "label": "a"} for one in ids for rater in ("r1", "r2", "r3")]
        study.import_judgments(pd.DataFrame(votes))
        with study.together():
            for n in range(ENTRIES // 2):
                study.exclude(ids[n % ITEMS], reason="A simulated reason.")
                study.include(ids[n % ITEMS])
        timed("Read the history", study.record.entries)
        entries = study.record.entries()
        timed(f"Search {len(entries):,} entries", lambda: [one for one in entries if one.matches(None, ["q1999"])])
        timed("Explain an item", lambda: study.record.explain("q7"))
        timed("Erase an item", lambda: study.record.erase_items("q7"))
        timed(f"Erase a rater with {ITEMS:,} judgments", lambda: study.record.erase_rater("r1"))


if __name__ == "__main__":
    main()
