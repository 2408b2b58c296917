"""Times every command on a study of a usual size, and on one with ten times as much of one thing. Linux only.

python benchmarks/scaling.py [DIMENSION...] [--scale FACTOR] [--keep FOLDER]

The dimensions are `items`, `raters`, `systems`, `photos`, `runs`, `steps` and `parts`. The default is all of them.
The raters are simulated, and the hub is a real PostgreSQL server on loopback.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path

import every_command
import made_up
from driving import compile_ahead
from lead import CHECKOUT, Cost, Workplace

MOST_GROWTH = 12


@dataclass(frozen=True)
class Design:
    """The kind and the size of a study."""

    kind: str
    size: int  # Its items, or its photos or runs, of which an item has two.
    raters: int = 3
    systems: int = 2
    parts: int = 0  # The steps of a run, or the criteria of an item.


PAIRS = Design("pairs", size=1500, raters=10, systems=10)
PHOTOS = Design("photos", size=12)
RUNS = Design("runs", size=50, parts=20)
RUBRICS = Design("rubrics", size=50, parts=10)

# The usual study, and what it has ten times as much of.
DIMENSIONS = {
    "items": (PAIRS, "size"),
    "raters": (PAIRS, "raters"),
    "systems": (PAIRS, "systems"),
    "photos": (PHOTOS, "size"),
    "runs": (RUNS, "size"),
    "steps": (RUNS, "parts"),
    "parts": (RUBRICS, "parts"),
}

Costs = list[tuple[str, Cost]]


@dataclass(frozen=True)
class Growth:
    """What a command took at both sizes."""

    line: str
    usual: Cost
    tenfold: Cost

    @property
    def ratio(self) -> float:
        return self.tenfold.cpu_seconds / self.usual.cpu_seconds

    @property
    def command(self) -> str:
        """The command's name, with its file unless that is a study."""
        return " ".join(word for word in self.line.split()[:2] if not word.endswith(".study"))


def write_items(design: Design, folder: Path) -> dict:
    """Write a study's items, and return its settings."""
    if design.kind == "pairs":
        made_up.write_pairs(folder, design.size, design.raters, design.systems)
        return made_up.PAIRS
    if design.kind == "photos":
        made_up.write_photos(folder, design.size)
        return made_up.PHOTOS
    if design.kind == "runs":
        made_up.write_runs(folder, design.size, design.parts)
        return made_up.RUNS
    made_up.write_rubrics(folder, design.size, design.parts)
    return made_up.RUBRICS


def run_job(design: Design, folder: Path, hub_url: str) -> Costs:
    """Run every command on a new study, and return what each took."""
    folder.mkdir(parents=True)
    # Linux counts a parent's peak memory as its children's, so the commands are started by a fresh, small process.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        settings = fresh.submit(write_items, design, folder).result()
        return fresh.submit(_run_commands, Workplace(CHECKOUT, folder), settings, design.raters, hub_url).result()


def _run_commands(place: Workplace, settings: dict, raters: int, hub_url: str) -> Costs:
    lines = every_command.whole_job(place, settings, raters, hub_url)
    costs = [(line, place.run(line)) for line in lines]
    every_command.require_all(place, [line for line, _ in costs])
    return costs


def print_table(title: str, growths: list[Growth]) -> None:
    print(f"{title:46}{'Usual':>17}{'Ten times':>17}{'CPU':>8}{'Memory':>8}")
    for growth in growths:
        costs = "".join(f"{cost.cpu_seconds:7.1f} s{cost.megabytes:5.0f} MB" for cost in (growth.usual, growth.tenfold))
        memory_ratio = growth.tenfold.megabytes / growth.usual.megabytes
        warning = f"  more than {MOST_GROWTH} times" if growth.ratio > MOST_GROWTH else ""
        print(f"  {growth.line[:43]:44}{costs}{growth.ratio:7.1f}x{memory_ratio:7.1f}x{warning}")
    print(flush=True)


def summary_row(dimension: str, usual_size: int, growths: list[Growth]) -> str:
    """Return a dimension's row of the manual's table."""
    steepest = max(growths, key=lambda growth: growth.ratio)
    slowest = max(growths, key=lambda growth: growth.tenfold.cpu_seconds)
    largest = max(growths, key=lambda growth: growth.tenfold.megabytes)
    cells = [
        dimension.capitalize(),
        f"{usual_size:,}",
        f"`{steepest.command}`, {steepest.ratio:.1f} times",
        f"`{slowest.command}`, {slowest.tenfold.cpu_seconds:.1f} s",
        f"`{largest.command}`, {largest.tenfold.megabytes:,.0f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def compare(dimensions: list[str], scale: float, measure: Callable[[Design], Costs]) -> Iterator[str]:
    """Print a table for each dimension, and yield its row of the summary."""
    for dimension in dimensions:
        design, growing = DIMENSIONS[dimension]
        usual = replace(design, size=max(round(design.size * scale), PHOTOS.size))
        usual_size = getattr(usual, growing)
        tenfold = replace(usual, **{growing: 10 * usual_size})
        pairs = zip(measure(usual), measure(tenfold), strict=True)
        growths = [Growth(line, before, after) for (line, before), (_, after) in pairs]
        print_table(f"{dimension}: {usual_size:,} and {10 * usual_size:,}", growths)
        yield summary_row(dimension, usual_size, growths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dimensions", nargs="*", metavar="DIMENSION", default=list(DIMENSIONS))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of items, photos and runs")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="a new folder that keeps the studies")
    arguments = parser.parse_args()
    if unknown := set(arguments.dimensions) - set(DIMENSIONS):
        parser.error(f"no such dimension: {', '.join(sorted(unknown))}")
    sys.path.insert(0, str(CHECKOUT / "tests"))
    from postgres import PASSWORD, Server  # Not at the top, where it would add to the memory of `run_job`'s processes.

    compile_ahead()
    with tempfile.TemporaryDirectory() as scratch, closing(Server()) as server:
        os.environ |= {
            "XDG_DATA_HOME": scratch,
            "PGPASSWORD": PASSWORD,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }

        @cache  # Dimensions share their usual study.
        def measure(design: Design) -> Costs:
            folder = (arguments.keep or Path(scratch)) / "-".join(map(str, astuple(design)))
            costs = run_job(design, folder, server.url(server.database()))
            if not arguments.keep:
                shutil.rmtree(folder)
            return costs

        rows = list(compare(arguments.dimensions, arguments.scale, measure))
    print("| Ten times the | From | Grows most | Slowest | Most memory |", "|---|---|---|---|---|", *rows, sep="\n")
    for command, reason in every_command.LEFT_OUT.items():
        print(f"`{command}` is left out. {reason}")


if __name__ == "__main__":
    main()
