"""The dataset: the lead's own rows and columns, and then each question's final label, its status and its votes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from annotator.base.words import count
from annotator.formats.table import table_reader
from annotator.formats.table.rows import as_text, plain_name
from annotator.formats.table.typed_text import TypedText
from annotator.lead.checks.export_masks import ExportMasks
from annotator.lead.core import output_score
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, label_of
from annotator.lead.core.part_columns import PartReader
from annotator.lead.core.runs import Runs
from annotator.lead.export import label_cells, transcript_export
from annotator.lead.export.label_cells import NO_LABEL, LabelCells
from annotator.lead.export.labelled_items import requoted
from annotator.lead.export.omissions import Omissions
from annotator.lead.export.own_rows import OwnRow, OwnRows
from annotator.lead.ingest.item_parts import FINAL, MADE_ID, NOT_OFFERED, SCORE, STATUS, VOTES
from annotator.model.cases import FinalLabel, Status
from annotator.model.settings import About, MarkUnit
from annotator.model.values import Target
from annotator.questions.base import Question
from annotator.store.file import File
from annotator.store.key import ledger, source_layouts

_SUFFIX_OF_FORMAT = {"xlsx": ".xlsx", "parquet": ".parquet", "json": ".jsonl", "jsonl": ".jsonl", "ndjson": ".jsonl"}
_VERSUS = " vs "
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')


def _together(labels: Mapping[str, LabelCells]) -> tuple[Any, ...]:
    """Return the cells of a column's one label, or for comparisons of runs a mapping in each cell."""
    if not labels or "" in labels:
        return labels.get("", NO_LABEL)
    return tuple(dict(zip(labels, cells, strict=True)) for cells in zip(*labels.values(), strict=True))


class LabelledDataset:
    """Iterates over the rows of the dataset, whose `columns` are known from the start."""

    def __init__(
        self, file: File, questions: Sequence[Question] | None, suffix: str, media: Path | None, omissions: Omissions
    ) -> None:
        """`suffix` names the format that the cells are for. Without `questions`, it has them all."""
        self._file = file
        self._suffix = suffix
        self._omissions = omissions
        cache = results_cache.read(file, CacheTable.LABELS)
        self._form = cache.context.settings.form
        self._masks = ExportMasks(file, self._form)
        self._runs = Runs.of(file)
        self._own_rows = OwnRows(file, cache.context.settings, self._masks, media)
        table = cache[CacheTable.LABELS]
        self._label_texts = table.columns[0]
        self._label_items = table.items
        self._decoded = lru_cache(4096)(label_of)
        self._plain_cells = lru_cache(4096)(lambda text: self._cells(self._decoded(text)))
        self.columns = list(self._own_rows.columns)
        # By question, and then by the systems that tell its columns apart.
        self._label_columns: dict[str, dict[tuple[str, ...], str]] = {}
        self._one_per_row: set[str] = set()  # The questions whose columns need no systems.
        self._by_runs: set[str] = set()  # The questions whose cells have an entry for each comparison of runs.
        self._with_not_offered: set[str] = set()  # The label columns that have a fourth.
        self._with_score: set[str] = set()
        self._parts = PartReader(file, self._form)
        self._add_label_columns(questions or list(self._form.questions.values()))
        self._adds_ids = self._own_rows.lacks_ids and MADE_ID not in self.columns
        if self._adds_ids:
            self.columns.append(MADE_ID)

    def _add_label_columns(self, questions: Sequence[Question]) -> None:
        targets = self._targets() if self._form.outputs else {}
        own = [*self.columns, *(field.name for field in self._form.fields), "id", "outputs", "gold", "suggestions"]
        taken = {plain_name(column) for column in own}
        lacking_labels = self._questions_with_labels_not_offered()
        for question in questions:
            keys = self._column_keys(question, targets.get(question.name, {}))
            names = {key: ".".join([question.name, _VERSUS.join(key)]) if key else question.name for key in keys}
            ends = ["", STATUS, VOTES, *([SCORE] if question.score else [])]
            while any(plain_name(name + end) in taken for name in names.values() for end in (*ends, NOT_OFFERED)):
                names = {key: FINAL + name for key, name in names.items()}
            self._label_columns[question.name] = names
            if question.score:
                self._with_score.update(names.values())
            if question.name in lacking_labels:
                ends.append(NOT_OFFERED)
                self._with_not_offered.update(names.values())
            columns = [name + end for name in names.values() for end in ends]
            taken.update(map(plain_name, columns))
            self.columns += columns

    def _questions_with_labels_not_offered(self) -> set[str]:
        """Return the questions that take many labels, and had one that some row's raters could not pick."""
        names = {name for name, question in self._form.questions.items() if question.takes_many_labels}
        if not (names and self._form.earlier):
            return set()
        labels = map(self._decoded, map(self._label_texts.__getitem__, range(len(self._label_items))))
        return names & {label.target.question for label in labels if label.not_offered}

    def _targets(self) -> dict[str, dict[tuple[str, ...], list[int]]]:
        """Return the items that have a label, by its question and then by its systems."""
        targets: dict[str, dict[tuple[str, ...], list[int]]] = defaultdict(dict)
        of_labels = self._label_texts.distinct().map(lambda text: label_of(text).target.whole)
        for target, rows in of_labels.groups().items():
            targets[target.question][target.systems] = list(dict.fromkeys(self._label_items[rows].tolist()))
        return targets

    def _column_keys(self, question: Question, targets: dict[tuple[str, ...], list[int]]) -> list[tuple[str, ...]]:
        """Return the systems that name each of a question's columns. They are () where one column is enough."""
        labelled = [item for of_target in targets.values() for item in of_target]
        one_each = len(set(labelled)) == len(labelled)
        if len(targets) <= 1 or (one_each and question.about is About.COMPARISON):
            self._one_per_row.add(question.name)
            return [()]
        if question.about is About.COMPARISON and self._runs:
            self._by_runs.add(question.name)
            return sorted(set(map(self._systems_compared, targets)))
        keys = set()
        for systems, of_target in targets.items():
            for is_long in set(map(self._own_rows.is_long, of_target)):
                keys.add(() if is_long and question.about is About.OUTPUT else systems)
        return sorted(keys)

    def _systems_compared(self, outputs: tuple[str, ...]) -> tuple[str, ...]:
        """Return the systems that name the columns of a comparison of runs. One that meets itself comes twice."""
        systems = tuple(sorted(set(self._runs.systems(outputs))))
        return systems if len(systems) > 1 else systems * 2

    def _cells(self, label: FinalLabel) -> LabelCells:
        question = self._form.questions[label.target.question]
        if question.is_free_text or question.mark_unit is MarkUnit.CHARACTERS:
            votes = tuple(map(self._masks.value, label.votes))
            label = replace(label, value=self._masks.value(label.value), votes=votes)
        return label_cells.of(self._form, label, flat=self._suffix in (".csv", ".xlsx"))

    def _span_cells(self, label: FinalLabel, row: OwnRow) -> LabelCells:
        """Return the cells of spans, which quote the exported text and not the masked one that raters saw."""
        question = self._form.questions[label.target.question]
        texts = row.texts
        subject = texts.fields.get(question.on) if question.on else texts.outputs.get(label.target.systems[0])
        content = json.loads(subject) if subject and question.name in self._form.on_transcripts else subject
        text = transcript_export.subject(self._masks.value(content or ""))

        def quoting(spans: Any) -> Any:
            spans = transcript_export.located_in(text, spans)
            return (requoted(text, spans) or spans) if isinstance(spans, list) else spans

        return self._cells(replace(label, value=quoting(label.value), votes=tuple(map(quoting, label.votes))))

    def _column_of(self, target: Target, row: OwnRow) -> str | None:
        """Return the column in which a row shows a label, or None if the label is not about that row."""
        columns = self._label_columns.get(target.question)
        if columns is None or (row.system is not None and target.systems and row.system not in target.systems):
            return None
        if target.question in self._one_per_row or target.systems == (row.system,):
            return columns[()]
        if target.question in self._by_runs:
            return columns[self._systems_compared(target.systems)]
        return columns[target.systems]

    def _labels_of(self, row: OwnRow) -> dict[str, dict[str, LabelCells]]:
        """Return a row's labels by column, and then by the runs that were compared, or else under ""."""
        by_column: dict[str, dict[str, LabelCells]] = defaultdict(dict)
        of_parts: dict[tuple[str, Target], list[str]] = defaultdict(list)
        start, end = np.searchsorted(self._label_items, [row.item.id, row.item.id + 1]).tolist()
        for text in map(self._label_texts.__getitem__, range(start, end)):
            label = self._decoded(text)
            target = label.target
            column = self._column_of(target, row)
            if column and target.part:
                of_parts[column, target.whole].append(text)
            elif column:
                has_spans = self._form.questions[target.question].mark_unit is MarkUnit.CHARACTERS
                runs = _VERSUS.join(target.systems) if target.question in self._by_runs else ""
                by_column[column][runs] = self._span_cells(label, row) if has_spans else self._plain_cells(text)
        for (column, whole), texts in of_parts.items():
            by_column[column][""] = self._part_cells(whole, texts, row)
        return by_column

    def _part_cells(self, whole: Target, texts: Sequence[str], row: OwnRow) -> LabelCells:
        """Return the cells of an output's parts, given their labels as the cache has them."""
        entries = self._parts.entries(row.item, whole)
        labels = list(map(self._decoded, texts))
        by_part = {label.target.part: self._plain_cells(text) for label, text in zip(labels, texts, strict=True)}
        score = output_score.of_labels(self._form, self._form.questions[whole.question], labels, entries)
        return label_cells.of_parts([by_part.get(part, NO_LABEL) for part in range(1, len(entries) + 1)], score)

    def _own_cell(self, value: Any) -> Any:
        """Return one of the lead's cells as the format's writer takes it."""
        if self._suffix == ".jsonl" and isinstance(value, TypedText):
            return value.json_value
        if self._suffix == ".xlsx" and isinstance(value, bool):
            return TypedText(as_text(value))
        return value

    def __iter__(self) -> Iterator[dict[str, Any]]:
        label_columns = [column for names in self._label_columns.values() for column in names.values()]
        unfinished = 0
        for own_row in self._own_rows:
            # In a spreadsheet, the labels must line up with the lead's table.
            if self._suffix in (".csv", ".xlsx"):
                yield from (dict.fromkeys(self.columns) for _ in range(own_row.blanks_above))
            row = {column: self._own_cell(value) for column, value in own_row.cells.items()}
            labels = self._labels_of(own_row)
            for column in label_columns:
                row[column], row[column + STATUS], row[column + VOTES], not_offered, score = _together(labels[column])
                if column in self._with_score:
                    row[column + SCORE] = score
                if column in self._with_not_offered:
                    row[column + NOT_OFFERED] = not_offered
            if self._adds_ids:
                row[MADE_ID] = own_row.item.name
            statuses = (
                status for by_runs in labels.values() for cells in by_runs.values() for status in cells.statuses
            )
            unfinished += any(status in (Status.PENDING, Status.UNRESOLVED) for status in statuses)
            yield row
        self._remark(unfinished)

    def _remark(self, unfinished: int) -> None:
        if unfinished:
            self._omissions.remark(f"Still waiting for raters or for an expert: {count(unfinished, 'row')}.")
        if any(source["sample"] for source in ledger.sources(self._file)):
            self._omissions.remark("The study holds a sample of your rows, so only those are exported.")
        if self._with_not_offered:
            self._omissions.remark(
                f"Some rows were rated while a label was not offered, so they may lack it. See NAME{NOT_OFFERED}."
            )
        if self._masks.any:
            self._omissions.remark("The private data that you masked stays masked.")


def rows_and_columns(file: File) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the whole dataset for Python, with None in every cell that a row lacks."""
    dataset = LabelledDataset(file, None, ".jsonl", None, Omissions())
    return [dict.fromkeys(dataset.columns) | row for row in dataset], dataset.columns


def proposed_path(file: File) -> Path:
    """Return a file for the dataset: named after the lead's first file, in its format, and beside it if it is there."""
    folder = file.path.absolute().parent
    first = source_layouts.first_source(file)
    if first is None or not first.name:
        return folder / f"{file.path.stem}-labelled.csv"
    given_folder, found, _ = first.place.rpartition(first.name)
    own_file = Path(given_folder) / first.name
    if found and own_file.is_absolute() and own_file.exists():
        folder = own_file.parent
    source_format = first.layout.format if first.layout else table_reader.ending(own_file)
    is_named = source_format != table_reader.FRAME
    stem = _NOT_IN_FILE_NAMES.sub("_", table_reader.stem(folder / first.name)) if is_named else file.path.stem
    return folder / f"{stem}-labelled{_SUFFIX_OF_FORMAT.get(source_format, '.csv')}"
