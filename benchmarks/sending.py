"""Times what must happen before tasks leave a large study: the check for leaks, and the backup of their keys.

python benchmarks/sending.py [ITEMS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from made_up import PAIRS, write_lines, write_pairs

from annotator import Study
from annotator.lead.backups import backup_schedule

RATERS = [f"r{number}" for number in range(10)]


def show(title: str, work: Callable[[], object]) -> None:
    """Run some work, and print how long it took by the clock."""
    start = time.perf_counter()
    work()
    print(f"{title:55} {time.perf_counter() - start:7.3f} s", flush=True)


def main(folder: Path, size: int) -> None:
    items, _ = write_pairs(folder, size, raters=len(RATERS), systems=2)
    with Study.create(folder / "large.study", PAIRS) as study:
        study.add(items)
        study.assign(RATERS)
        show("The first check for leaks", study.checks.require_blind)
        show("The same, with nothing new", study.checks.require_blind)
        late = ({"id": f"late{n}", "text": "More", "outputs": {"s0": f"{n} a", "s1": f"{n} b"}} for n in range(10))
        study.add(write_lines(folder / "late.jsonl", late))
        show("The same, after 10 items were added", study.checks.require_blind)
        study.assign()
        show("A new backup", lambda: backup_schedule.secure_keys(study._file))
        show("Adding to it, as a sync with a hub does", lambda: backup_schedule.secure_keys(study._file))
        show("All packets, with adding their keys to it", lambda: study.packets(folder / "packets"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), int(sys.argv[1]) if sys.argv[1:] else 100_000)
