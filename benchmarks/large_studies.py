"""Times whole commands on the largest studies.

python benchmarks/large_studies.py million [FOLDER]    a million votes; FOLDER keeps the study for the next run
python benchmarks/large_studies.py scores [FOLDER]     a million scores, and their ranking
python benchmarks/large_studies.py gigabytes           a study of 6.6 GB
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import made_up
from driving import compile_ahead
from lead import CHECKOUT, Workplace


def timed(place: Workplace, line: str) -> tuple[float, float, float]:
    """Run a command, and return its seconds, its seconds of CPU, and its peak memory in MB."""
    start = time.perf_counter()
    cost = place.run(line)
    return time.perf_counter() - start, cost.cpu_seconds, cost.megabytes


def show(place: Workplace, line: str, repeats: int = 1) -> None:
    """Run a command, and print the figures of the run with the median time."""
    seconds, cpu_seconds, megabytes = sorted(timed(place, line) for _ in range(repeats))[repeats // 2]
    print(f"  {line:45}{seconds:7.1f} s{cpu_seconds:7.1f} s of CPU{megabytes:7.0f} MB", flush=True)


def _import_votes(place: Workplace, settings: dict) -> None:
    place.configure(settings)
    show(place, "add s.study items.jsonl")
    show(place, "import s.study votes.csv")


def million(place: Workplace) -> None:
    """333,334 items, each with a pair out of 20 systems and three votes out of 50 simulated raters."""
    if not (place.folder / "s.study").exists():
        made_up.write_pairs(place.folder, 333_334, 50, 20)
        _import_votes(place, made_up.PAIRS)
    place.run("status s.study")  # After a change to the code, this rebuilds the results cache.
    for command in ("status", "agreement", "cases", "labels", "rank"):
        show(place, f"{command} s.study --json", repeats=3)
    if os.environ.get("DISPLAY"):
        import pages

        pages.measure(place.folder / "s.study", "overview", "items", "cases")


def scores(place: Workplace) -> None:
    """16,667 items, each with outputs of 20 systems, and three scores of each out of 50 simulated raters."""
    if not (place.folder / "s.study").exists():
        made_up.write_scores(place.folder, 16_667, 50, 20)
        _import_votes(place, made_up.SCORES)
    place.run("status s.study")
    show(place, "rank s.study --json", repeats=3)
    show(place, "rank s.study --json --over both", repeats=3)


def gigabytes(place: Workplace) -> None:
    """2,600 photos of 2.5 MB, each judged by two simulated raters."""
    made_up.write_photos(place.folder, 2600)
    place.configure(made_up.PHOTOS | {"plan": {"overlap": 2}})
    for line in ("add s.study items.jsonl", "assign s.study --raters r0,r1", "packet s.study -o packets/"):
        show(place, line)
    place.rate()
    show(place, "collect s.study packets/")
    print(f"The study is {(place.folder / 's.study').stat().st_size / 1e9:.1f} GB.")
    for command in ("status", "cases", "check", "verify", "backup", "restore"):
        show(place, f"{command} s.study")
    show(place, "export s.study items -o out/items.jsonl")
    show(place, "report s.study -o report.html")


def main() -> None:
    jobs = {"million": million, "scores": scores, "gigabytes": gigabytes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", nargs="?", type=Path)
    arguments = parser.parse_args()
    compile_ahead()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[arguments.job](Workplace(CHECKOUT, arguments.folder or Path(scratch)))


if __name__ == "__main__":
    main()
