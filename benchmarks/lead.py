"""Times the lead's whole commands on large studies, and optionally the same job with an earlier commit.

python benchmarks/lead.py [JOB...] [--beside COMMIT] [--keep FOLDER] [--scale FACTOR]

The jobs are `texts` and `pairs` (20,000 items, 3 simulated raters, 3 questions), `edits`, `image` and `million`.
"""

import argparse
import compileall
import io
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tomli_w
from made_up import PAIRS, WORDS, texts, write_lines, write_pairs

CHECKOUT = Path(__file__).resolve().parents[1]
ITEMS = 20_000
TEXT_QUESTIONS = [
    {"name": "label", "type": "choice", "options": ["good", "mixed", "bad"]},
    {"name": "score", "type": "scale", "min": 1, "max": 5},
    {"name": "topics", "type": "multi_choice", "options": ["food", "price", "service", "wait"]},
]
PAIR_QUESTIONS = [
    {"name": "better", "type": "pairwise"},
    {"name": "correct", "type": "choice", "about": "output", "options": ["yes", "no"]},
    {"name": "score", "type": "scale", "about": "output", "min": 1, "max": 5},
]


@dataclass(frozen=True)
class Cost:
    """What one command took."""

    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Workplace:
    """A folder in which one version of Annotator does a job."""

    source: Path
    folder: Path
    scale: float = 1.0

    def size(self, usual: int) -> int:
        """Return how many items a job has in this run."""
        return round(usual * self.scale)

    def python(self, *arguments: str) -> Cost:
        """Run Python with this version of Annotator, and return what that took."""
        environment = os.environ | {"PYTHONPATH": str(self.source)}
        command = [sys.executable, *arguments]
        with (
            (self.folder / "printed.txt").open("wb") as printed,
            subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=printed, stderr=subprocess.PIPE
            ) as child,
        ):
            errors = child.stderr.read()
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, f"{arguments}: {errors.decode()}"
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)

    def printed(self) -> str:
        """Return what the last command printed."""
        return (self.folder / "printed.txt").read_text(encoding="utf-8")

    def run(self, command: str) -> Cost:
        """Run one of Annotator's commands."""
        return self.python("-m", "annotator", *command.split())

    def configure(self, settings: dict) -> Cost:
        """Make the study with these settings, or give them to it."""
        (self.folder / "study.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
        if (self.folder / "s.study").exists():
            return self.run("configure s.study --config study.toml")
        return self.run("new s.study --config study.toml")

    def rate(self, folder: str = "packets") -> None:
        """Have simulated raters do all the packets in a folder."""
        self.python(str(CHECKOUT / "benchmarks" / "simulated_raters.py"), folder)


Steps = Iterator[tuple[str, Cost]]


def _through_packets(place: Workplace, settings: dict) -> Steps:
    place.configure(settings)
    yield "add", place.run("add s.study items.jsonl")
    yield "assign", place.run("assign s.study --raters r1,r2,r3")
    yield "packet", place.run("packet s.study -o packets/")
    place.rate()
    yield "collect", place.run("collect s.study packets/")
    yield "status", place.run("status s.study")


def _reading(place: Workplace) -> Steps:
    yield "raters", place.run("raters s.study")
    yield "report", place.run("report s.study -o report.html")
    yield "release", place.run("release s.study release")
    yield "export judgments", place.run("export s.study judgments -o judgments.csv")


def _whole_job(place: Workplace, settings: dict) -> Steps:
    yield from _through_packets(place, settings)
    yield from _reading(place)
    place.configure(settings | {"title": "Another title"})
    yield "status after a new title", place.run("status s.study")


def text_job(place: Workplace) -> Steps:
    """Texts, each with a choice, a scale and a list of topics."""
    write_lines(place.folder / "items.jsonl", texts(place.size(ITEMS)))
    settings = {"title": "Texts", "fields": [{"name": "text"}], "questions": TEXT_QUESTIONS, "plan": {"overlap": 3}}
    yield from _whole_job(place, settings)


def pair_job(place: Workplace) -> Steps:
    """Pairs of outputs from five systems, with a preference, and a choice and a scale for each output."""
    write_pairs(place.folder, place.size(ITEMS), raters=3, systems=5)
    yield from _whole_job(place, PAIRS | {"questions": PAIR_QUESTIONS})


def edit_job(place: Workplace) -> Steps:
    """Five texts of 90 KB, each edited by three raters."""
    chance = random.Random(4)
    rows = ({"text": "Source", "outputs": {"s": " ".join(chance.choices(WORDS, k=18_000))}} for _ in range(5))
    write_lines(place.folder / "items.jsonl", ({"id": f"i{number}"} | row for number, row in enumerate(rows)))
    question = {"name": "edited", "type": "text", "about": "output", "edit": True}
    yield from _through_packets(place, PAIRS | {"outputs": {"show": "one"}, "questions": [question]})


def image_job(place: Workplace) -> Steps:
    """2,000 rows that all name one photo of 2.5 MB."""
    from PIL import Image

    noise = Image.merge("RGB", [Image.effect_noise((2000, 1500), 60) for _ in range(3)])
    noise.save(place.folder / "photo.jpg", quality=91)
    write_lines(place.folder / "items.jsonl", (row | {"photo": "photo.jpg"} for row in texts(2000)))
    fields = [{"name": "text"}, {"name": "photo", "kind": "image"}]
    place.configure({"title": "One photo", "fields": fields, "questions": TEXT_QUESTIONS[:1]})
    yield "add", place.run("add s.study items.jsonl")


def million_job(place: Workplace) -> Steps:
    """333,334 pairs from 20 systems, each with three imported votes from a team of 50."""
    write_pairs(place.folder, place.size(333_334), raters=50, systems=20)
    place.configure(PAIRS)
    yield "add", place.run("add s.study items.jsonl")
    yield "import", place.run("import s.study votes.csv")
    yield "status", place.run("status s.study")
    yield from _reading(place)
    place.configure(PAIRS | {"plan": {"overlap": 3, "on_disagreement": "merge"}})
    yield "status that rebuilds the cache", place.run("status s.study")


JOBS = {"texts": text_job, "pairs": pair_job, "edits": edit_job, "image": image_job, "million": million_job}


def source_of(commit: str, folder: Path) -> Path:
    """Unpack a commit of this repository into a folder."""
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def compare(job: str, sources: dict[str, Path], folder: Path, scale: float) -> None:
    """Do a job with each version, taking turns at each command, and print the costs side by side."""
    runs = []
    for name, source in sources.items():
        place = Workplace(source, folder / job / name, scale)
        place.folder.mkdir(parents=True)
        runs.append(JOBS[job](place))
    print(f"{job:34}" + "".join(f"{name:>20}" for name in sources))
    for steps in zip(*runs, strict=True):
        costs = "".join(f"{cost.cpu_seconds:10.1f} s{cost.megabytes:5.0f} MB" for _, cost in steps)
        print(f"  {steps[0][0]:32}{costs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=["texts", "pairs", "edits", "image"])
    parser.add_argument("--beside", metavar="COMMIT")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="a new folder that keeps the studies")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of texts and pairs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sources = {"now": CHECKOUT}
        if arguments.beside:
            sources[arguments.beside] = source_of(arguments.beside, Path(scratch, "source"))
        for source in sources.values():
            compileall.compile_dir(source / "annotator", quiet=1)
        for job in arguments.jobs:
            compare(job, sources, arguments.keep or Path(scratch), arguments.scale)


if __name__ == "__main__":
    main()
