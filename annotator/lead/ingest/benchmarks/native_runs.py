"""Fits the runs that a native reader found to those that a study holds, so that none is added twice or refused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.base.messages import joined
from annotator.formats.native.agents.study import TASK
from annotator.formats.native.base import Dataset, NativeItem, NativeRead, next_run
from annotator.formats.table import table_reader
from annotator.lead.ingest.item_extension import UPDATE
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.updates import same_cell
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.model import transcript
from annotator.model.corrections import ValueGroup
from annotator.model.runs import OutputDetails
from annotator.model.settings import Kind
from annotator.model.sources import TableFile
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items, ledger, remedies
from annotator.store.key.items import Item, Output

_ROW_OF_PLACE = re.compile(r", \w+ \d+$")
_SAMPLE_NUMBER = re.compile(r"#\d+$")


def takes_agent_runs(form: Form) -> bool:
    """Tell whether a study shows a task as text, and transcripts as its outputs."""
    has_task = any(field.name == TASK and field.kind is not Kind.CHAT for field in form.fields)
    return has_task and form.outputs is not None and form.outputs.kind is Kind.CHAT


def known_tasks(file: File, form: Form) -> dict[str, str] | None:
    """Return the task of each item, or None if the study is not one of agents' runs."""
    if not takes_agent_runs(form):
        return None
    return {name: str(fields.get(TASK, "")) for name, fields in items.fields_of_each(file)}


def _without_images(text: str) -> str:
    """Return a transcript with its images blanked, since a study holds links where a file holds their bytes."""
    if not transcript.may_have_images(text):
        return text
    return transcript.stored(transcript.with_images(transcript.turns(text, transcript.USER), lambda _: ""))


def _rename(example: NativeItem, row: ItemRow, changes: dict[str, OutputDetails]) -> None:
    """Give outputs other details, and with those their names, in a row and in the example that it came from."""

    def name_of(old: str) -> str:
        return changes[old].name if old in changes else old

    row.outputs = {name_of(name): value for name, value in row.outputs.items()}
    row.details = {name_of(name): changes.get(name, details) for name, details in row.details.items()}
    example.outputs = {name_of(name): value for name, value in example.outputs.items()}
    example.labels = {
        question: {name_of(name): label for name, label in labels.items()}
        for question, labels in example.labels.items()
    }
    for verdict in example.verdicts:
        if len(verdict.systems) == 1:
            (old,) = verdict.systems
            verdict.systems = (name_of(old),)
            verdict.values = {
                question: {name_of(old): answer[old]} if isinstance(answer, dict) and old in answer else answer
                for question, answer in verdict.values.items()
            }


def _systems_of(output: Output) -> set[str]:
    """Return the systems that an output may be of. A study can hold a second sample as the system `m#2`."""
    return {output.system} if output.run else {output.system, _SAMPLE_NUMBER.sub("", output.system)}


def _is_same_file(one: str, other: str) -> bool:
    return Path(one).absolute() == Path(other).absolute()


@dataclass(slots=True, eq=False)
class _Run:
    """An output of a file, whose item the study has."""

    example: NativeItem
    row: ItemRow
    details: OutputDetails
    known: Item
    held_as: Output | None = None  # The study's output that it is.

    @property
    def label(self) -> str:
        """Its run, if the file names that."""
        return self.details.run if self.example.run_is_given else ""

    @property
    def is_new_trial(self) -> bool:
        return bool(self.label) and self.details.name not in self.known.outputs


class RunMatcher:
    """Gives each run the name that it has in the study, or a free one if it is new.

    A second trial often repeats the first word for word on some tasks. So equal runs are the same only if their file
    agrees throughout with the file that the study's came from.
    """

    def __init__(self, file: File, form: Form, reading: NativeRead, dataset: Dataset, *, updating: bool) -> None:
        """With `updating`, a run that differs from the study's run of that name is a correction of it."""
        self._file = file
        self._reading = reading
        self._dataset = dataset
        self._updating = updating
        self._comparison = CellComparison(file, form)
        self._origins: dict[int, str] = {}  # The file that each of the study's outputs came from.
        self._matched: set[int] = set()

    def fit(self, examples: Sequence[NativeItem], rows: Sequence[ItemRow]) -> None:
        """Rename the outputs of examples and of their rows, where the study has their item."""
        runs = self._runs(examples, rows)
        by_file = defaultdict(list)
        for run in runs:
            by_file[run.row.row.source].append(run)
        added_as = self._earlier_names(list(by_file))
        for source in sorted(by_file, key=lambda source: not added_as[source]):
            self._match_file(source, by_file[source], added_as[source])
        unchanged = [source for source in by_file if added_as[source]]
        if unchanged and not self._updating:
            for source in sorted(by_file, key=lambda source: not added_as[source]):
                self._keep_as_added(by_file[source], added_as[source], unchanged)
        self._name(runs)

    def _runs(self, examples: Sequence[NativeItem], rows: Sequence[ItemRow]) -> list[_Run]:
        known_items = {}
        for name in {example.id for example, row in zip(examples, rows, strict=True) if row.details}:
            if item := items.named(self._file, name):
                known_items[name] = remedies.as_added(self._file, item)
                for output_name, output in known_items[name].outputs.items():
                    self._origins[output.id] = _ROW_OF_PLACE.sub("", items.place(self._file, item.id, output_name))
        runs = []
        for example, row in zip(examples, rows, strict=True):
            if row.details and (known := known_items.get(example.id)):
                if self._dataset.has_agent_runs and not self._updating:
                    self._move_differing_metadata(known, row)
                runs += [_Run(example, row, row.details[name], known) for name in row.outputs]
        return runs

    def _earlier_names(self, sources: Sequence[str]) -> dict[str, set[str]]:
        """Return for each file the names under which the same bytes were added before."""
        names = defaultdict(set)
        for earlier in ledger.sources(self._file):
            names[earlier["sha256"]].add(earlier["file"])
        return {source: names[table_reader.fingerprint(TableFile(Path(source)))] for source in sources}

    def _candidates(self, run: _Run) -> list[Output]:
        """Return the study's outputs that a run may be. The one of its own name is first."""
        details = run.details
        outputs = [
            output
            for name, output in run.known.outputs.items()
            if output.id not in self._matched
            and (name == details.name or details.system in _systems_of(output))
            and not (run.is_new_trial and output.run)
        ]
        return sorted(outputs, key=lambda output: output.details.name != details.name)

    def _is_same(self, run: _Run, output: Output) -> bool:
        """Tell whether a run has the text and the metadata of one of the study's outputs."""
        metadata = output.metadata
        if not all(same_cell.is_same(metadata.get(key, value), value) for key, value in run.details.metadata.items()):
            return False
        stored = _without_images(str(contents.body(self._file, output.content)))
        text = _without_images(run.row.outputs[run.details.name])
        return not self._comparison.differs(run.known, ValueGroup.OUTPUTS, output.details.name, stored, text)

    def _hold(self, run: _Run, output: Output) -> None:
        run.held_as = output
        self._matched.add(output.id)

    def _compare(self, runs: Sequence[_Run], origin: str) -> tuple[dict[int, tuple[_Run, Output]], list[_Run]]:
        """Return the runs that equal outputs from an earlier file, by output, and those that differ from its own."""
        candidates = {
            run: [output for output in self._candidates(run) if self._origins[output.id] == origin]
            for run in runs
            if not run.held_as
        }
        equal: dict[int, tuple[_Run, Output]] = {}
        others = []
        for run, outputs in candidates.items():
            unmatched = (output for output in outputs if output.id not in equal)
            same = next((output for output in unmatched if self._is_same(run, output)), None)
            if same:
                equal[same.id] = (run, same)
            else:
                others.append(run)
        differing = []
        for run in others:
            labels_left = {output.run for output in candidates[run] if output.id not in equal}
            if run.label:
                labels_left &= {"", run.label}
            if labels_left:
                differing.append(run)
        return equal, differing

    def _match_file(self, source: str, runs: Sequence[_Run], added_as: set[str]) -> None:
        """Find the runs of one file that the study holds."""
        by_origin: dict[str, dict[_Run, None]] = defaultdict(dict)
        for run in runs:
            for output in self._candidates(run):
                by_origin[self._origins[output.id]][run] = None
        for origin in sorted(
            by_origin, key=lambda one: (not _is_same_file(one, source), Path(one).name not in added_as)
        ):
            equal, differing = self._compare(list(by_origin[origin]), origin)
            if not differing or self._updating or Path(origin).name in added_as:
                for run, output in equal.values():
                    self._hold(run, output)
            elif equal and _is_same_file(origin, source):
                self._refuse_changed(differing[0])

    def _refuse_changed(self, run: _Run) -> None:
        """Refuse a run that may as well be a correction as a further run."""
        if self._is_further_run(run.known, run.details):
            problem = "this run has changed since the file was added, and others have not."
            run.row.row.refuse(joined([problem, "If all are further runs, rename the file.", UPDATE]))

    def _may_be_from(self, output: Output, added_as: set[str], unchanged: Sequence[str]) -> bool:
        """Tell whether an output that no run equals may be from a file. `added_as` has that file's earlier names."""
        origin = self._origins[output.id]
        if added_as:
            return not self._reading.system or Path(origin).name in added_as
        # Several files' answers to one prompt can all be recorded as those of the first file.
        return not self._dataset.has_agent_runs and any(_is_same_file(origin, source) for source in unchanged)

    def _keep_as_added(self, runs: Sequence[_Run], added_as: set[str], unchanged: Sequence[str]) -> None:
        """Leave the study's text for the runs of an unchanged file, even if the study holds them in another form."""
        for run in runs:
            systems = {run.details.system}
            if not self._reading.system:  # The study may have them under the name of their model or of their file.
                systems |= {str(run.row.row.cells.get("model")), Path(run.row.row.source).stem}
            outputs = [
                output
                for output in run.known.outputs.values()
                if output.id not in self._matched
                and systems & _systems_of(output)
                and self._may_be_from(output, added_as, unchanged)
            ]
            if outputs and not run.held_as:
                self._hold(run, outputs[0])
                del run.row.outputs[run.details.name]
                run.row.fields = {}
            elif run.held_as and added_as:
                run.row.fields = {}

    def _name(self, runs: Sequence[_Run]) -> None:
        """Give the runs that the study holds their names there, and number its further runs on."""
        taken: dict[tuple[int, str], list[str]] = defaultdict(list)
        for known in {run.known.id: run.known for run in runs}.values():
            for output in known.outputs.values():
                taken[known.id, output.system].append(output.run)
        for run in runs:
            if run.example.run_is_given:
                taken[run.known.id, run.details.system].append(run.details.run)
        changes: dict[int, dict[str, OutputDetails]] = defaultdict(dict)  # By the row's identity.
        for run in runs:
            details = run.details
            if run.held_as:
                details = replace(details, system=run.held_as.system, run=run.held_as.run)
            elif not run.is_new_trial and self._is_further_run(run.known, details):
                labels = taken[run.known.id, details.system]
                details = replace(details, run=next_run(labels))
                labels.append(details.run)
                self._reading.note("Added as further runs of a system that has run the item already", run.known.name)
            changes[id(run.row)][run.details.name] = details
        for row_id, run in {id(run.row): run for run in runs}.items():
            _rename(run.example, run.row, changes[row_id])

    def _is_further_run(self, known: Item, details: OutputDetails) -> bool:
        """Tell whether a new run follows its system's others. A system that is named for a file may be another one."""
        if self._updating or not self._dataset.has_agent_runs or details.system in self._dataset.guessed_systems:
            return False
        return any(output.system == details.system for output in known.outputs.values())

    @staticmethod
    def _move_differing_metadata(known: Item, row: ItemRow) -> None:
        """Keep with the output what seemed to describe the task, and differs from what the item has."""
        differing = {
            key: value
            for key, value in row.metadata.items()
            if not same_cell.is_same(known.metadata.get(key, value), value)
        }
        row.metadata = {key: value for key, value in row.metadata.items() if key not in differing}
        row.details = {
            name: replace(details, metadata={**differing, **details.metadata}) for name, details in row.details.items()
        }
