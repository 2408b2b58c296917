"""Small studies, part judged by simulated raters, with tasks left for you and cases left to decide."""

import json
import random
from itertools import islice
from pathlib import Path
from typing import Any

import platformdirs

from annotator.base.bundled import bundled
from annotator.base.errors import FileError
from annotator.base.files import rename, scratch_folder
from annotator.media import media_files
from annotator.model.settings import Kind
from annotator.model.tasks import Content, Task
from annotator.model.values import TIE, Cell, Value, to_json
from annotator.packet import Packet
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.study import Study

NAMES = ("answers", "pictures", "speech", "agents", "rubrics")
YOU = "you"
_SIMULATED = [f"simulated-{n}" for n in range(1, 5)]
_DONE_BEFORE_YOU = 0.9
_SLIP_RATE = 0.03  # How often a simulated rater misses a matter of fact.
# The flags and the note of a judgment, and how often they are given.
_REMARKS = {
    ((), ""): 0.97,
    (("unsure",), "Simulated note: I could not check this."): 0.02,
    (("escalate",), "Simulated note: the guideline does not cover this."): 0.01,
}
_SEED = 3


def make(folder: Path | None = None) -> list[Path]:
    """Make the demo studies in a folder, and return their paths.

    Studies that are there already are kept, with whatever was done in them.
    """
    folder = folder or platformdirs.user_data_path("annotator", appauthor=False) / "demo"
    paths = [folder / f"{name}.study" for name in NAMES]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            if not path.exists():
                with scratch_folder(folder) as scratch:
                    built = _build(bundled("resources") / "demo" / path.stem, scratch / path.name)
                    rename(built, path)
    except OSError as error:
        raise FileError(f"The demo cannot be written to {folder}: {error.strerror}. Name another folder.") from error
    return paths


def _build(source: Path, path: Path) -> Path:
    rng = random.Random(_SEED)
    with Study.create(path, source / "study.toml", seed=_SEED) as study:
        if source.name == "agents":
            study.add(source / "items.jsonl", system_column="system", run_column="run")
        else:
            study.add(source / "items.jsonl")
        truth = _Truth(source, study.form)
        # You join late, so that most units are finished and there are figures to read.
        for team, share in ((_SIMULATED, _DONE_BEFORE_YOU), ([YOU, *_SIMULATED], 1)):
            study.assign(team)
            for name in _SIMULATED:
                _simulate(study.rate_as(name), share, truth, rng)
    return path


def _simulate(packet: Packet, share: float, truth: "_Truth", rng: random.Random) -> None:
    """Judge a share of a simulated rater's open tasks."""
    for task in islice(packet.tasks(), int(packet.progress().left * share)):
        values = {cell: truth.guess(rng, task, cell) for cell in packet.form.cells(task)}
        flags, note = rng.choices(list(_REMARKS), list(_REMARKS.values()))[0]
        packet.submit(task, packet.form.nest(values), flags=flags, note=note, seconds=rng.uniform(6, 28))


class _Truth:
    """What the demo's author meant, from each item's `simulate` key. Tasks are blind, so it is found by content."""

    def __init__(self, source: Path, form: Form) -> None:
        self._form = form
        self._meant: dict[tuple[object, ...], dict[str, Any]] = {}

        def loaded(cell: Any, kind: Kind) -> str | bytes:
            if kind is Kind.CHAT:
                return to_json(cell)  # The demo's runs are written as a study stores them.
            return media_files.read(source / cell, kind)[0] if kind.is_media else str(cell)

        for line in (source / "items.jsonl").read_text(encoding="utf-8").splitlines():
            item = json.loads(line)
            first_field = item[form.fields[0].name]
            self._meant[(first_field,)] = item["simulate"]
            if form.outputs and "output" in item:  # The row is one run.
                self._meant[first_field, loaded(item["output"], form.outputs.kind)] = item["simulate"]
            elif form.outputs:
                for system, output in item["outputs"].items():
                    self._meant[first_field, loaded(output, form.outputs.kind)] = item["simulate"][system]

    def _meant_for(self, task: Task, slot: str | None) -> dict[str, Any]:
        """Return the true answers about a task's item, or about the output in one slot."""
        shown: list[Content] = [task.fields[self._form.fields[0].name]]
        if slot:
            shown.append(task.outputs[slot])
        return self._meant[tuple(content if isinstance(content, str) else content.read() for content in shown)]

    def guess(self, rng: random.Random, task: Task, cell: Cell) -> Value:
        """Draw a simulated rater's answer to one cell."""
        question = self._form.questions[cell.question]
        if question.answer_is_winner:
            gap = self._meant_for(task, "A")[question.name] - self._meant_for(task, "B")[question.name]
            felt_gap = gap + rng.gauss(0, 0.7)
            if abs(felt_gap) < 0.5:
                return TIE
            return "A" if felt_gap > 0 else "B"
        meant = self._meant_for(task, cell.slot)[question.name]
        return _noisy_answer(rng, question, meant[cell.part - 1] if cell.part else meant)


def _noisy_answer(rng: random.Random, question: Question, meant: Value) -> Value:
    """Return the true answer with a rater's noise: a nearby point of a scale, or now and then a wrong option."""
    offered = [option.value for option in question.options]
    if isinstance(meant, float):
        felt = rng.gauss(meant, 0.6)
        return min(offered, key=lambda point: abs(point - felt))
    if rng.random() >= _SLIP_RATE:
        return meant
    if isinstance(meant, list):
        return set(meant) ^ {rng.choice(offered)}
    return rng.choice([value for value in offered if value != meant])
