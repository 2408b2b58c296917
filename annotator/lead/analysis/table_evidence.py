"""Gathers the evidence of a plain table of ratings. Every figure of a table's agreement starts here."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import in_bulk
from annotator.base.words import listed, quoted
from annotator.formats.native import mqm
from annotator.formats.native.base import NativeRead
from annotator.formats.native.files import Head
from annotator.formats.ratings import rater_files, rating_row, reader, roles, run_columns
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table import run_names
from annotator.formats.table.rows import RowError, as_text
from annotator.lead.analysis import (
    exported_answers,
    pass_fail,
    table_answers,
    table_order,
    table_parts,
    table_runs,
    table_spellings,
    table_values,
)
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.exported_answers import ExportedSettings
from annotator.lead.analysis.table_answers import TableAnswer
from annotator.lead.analysis.table_order import NamedLevel
from annotator.lead.analysis.table_parts import TableParts
from annotator.lead.analysis.table_runs import RunNames
from annotator.lead.analysis.table_spellings import Spellings
from annotator.lead.analysis.table_values import FilledCells, ParsedValues
from annotator.model.cases import FinalLabel, Status
from annotator.model.results import TableAgreement
from annotator.model.settings import About, Better, Level
from annotator.model.settings_reader import Section
from annotator.model.sources import TableFile
from annotator.model.tasks import SEEN_SUGGESTION, RaterKind
from annotator.model.values import State, Target
from annotator.questions.spans import Spans

_NOBODY = "(not named)"
_MQM_QUESTION = "errors"
_EMPTY_STATES = {state.value: state for state in (State.SKIPPED, State.DECLINED, State.NOT_APPLICABLE)}


@dataclass(slots=True)
class _QuestionRows:
    """The rows of a table that answer one question."""

    answers: list[TableAnswer] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)  # The other rows, by why agreement leaves them out.
    settings_cells: set[str] = field(default_factory=set)  # The filled ones of an export's `question_settings`.
    raters: Spellings = field(default_factory=Spellings)  # Of the whole table.
    alone: bool = True  # The table has no other question.

    @property
    def settings(self) -> ExportedSettings | None:
        return exported_answers.settings_in(self.settings_cells)


def is_judge_row(rating: RatingRow) -> bool:
    """Tell whether a table that no study wrote marks a row as a judge's."""
    return "rater_kind" in rating.columns and rating.text("rater_kind") == RaterKind.JUDGE and not rating.exported


def gather(
    table: TableFile,
    named_columns: Mapping[str, str],
    level: str | None,
    is_verdict: Callable[[RatingRow], bool] = is_judge_row,
    *,
    judges_are_named: bool = False,
    names: RunNames | None = None,
) -> Evidence:
    """Read a table's evidence. The rows that `is_verdict` picks are left for the caller to read.

    A caller who has further files about the same outputs gives the `names` with which it will read those.
    """
    named_level = table_order.named_level(level)
    if not (named_columns or level) and (evidence := _of_mqm(table)):
        return evidence
    notes: list[str] = []
    with in_bulk():
        columns, rows = _read_rows(
            table, named_columns, notes, splits=named_level.splits, judges_are_named=judges_are_named
        )
        names = names or RunNames()
        by_question = _by_question(names.of_each(rows, columns), columns, is_verdict)
        questions = {name: _question(name, part, columns, named_level) for name, part in by_question.items()}
        answers = [answer for part in by_question.values() for answer in part.answers]
        taken = {*columns.values(), *(column for answer in answers for column in answer.rating.columns.values())}
        excluded = (answer.item for answer in answers if answer.rating.text("excluded") == "item")
        declared = [settings for part in by_question.values() if (settings := part.settings)]
        metadata = _metadata(answers, taken)
        taken.update(filterfalse(table_runs.describes_outputs, next(iter(metadata.values()), ())))
        output_names = {name for answer in answers for name in answer.systems}
        output_names.update(names.add(output) for settings in declared for _, output in settings.empty_outputs)
        return Evidence(
            title=table.path.name,
            asked=questions,
            metadata=metadata,
            systems=tuple(sorted(set(names.runs.systems(output_names)))),
            texts=dict,
            excluded=frozenset(excluded if "excluded" in columns else ()),
            columns=roles.shown(columns),
            notes=tuple(notes),
            exported=rating_row.is_export(columns),
            holds_labels=bool(answers) and rater_files.holds_final_labels(answers[0].rating.row.cells),
            from_frame=table.frame is not None,
            outputs=declared[0].outputs if declared else None,
            runs=names.runs,
            output_metadata=table_runs.output_metadata(answers, taken, with_runs=bool(names.runs)),
        )


def measure(table: TableFile, named_columns: Mapping[str, str], level: str | None, method: str) -> TableAgreement:
    """Measure agreement on each question of a table.

    It reads the questions as `gather` does, but needs a column of raters and spares itself the items' metadata.
    """
    named_level = table_order.named_level(level)
    if not (named_columns or level) and (evidence := _of_mqm(table)):
        agreements = tuple(CodedAnswers.of(asked).summary(method) for asked in evidence.asked.values())
        return TableAgreement(evidence.columns, agreements)
    notes: list[str] = []
    with in_bulk():
        columns, rows = reader.read(table, named_columns, notes=notes, splits=named_level.splits)
        by_question = _by_question(RunNames().of_each(rows, columns), columns, is_judge_row)
        # Each question's rows are freed as soon as they are read.
        questions = (_question(name, by_question.pop(name), columns, named_level) for name in list(by_question))
        agreements = tuple(CodedAnswers.of(asked).summary(method) for asked in questions)
        return TableAgreement(roles.shown(columns), agreements, tuple(notes))


def _of_mqm(table: TableFile) -> Evidence | None:
    """Read WMT's MQM table, whose rows are errors and not ratings. Return None for any other table."""
    head = Head(table.path, table.path.parent)
    if table.in_memory or not table.path.is_file() or not mqm.FORMAT.claims(head):
        return None
    dataset = mqm.FORMAT.read(NativeRead([head], encoding=table.encoding))
    settings = {"name": _MQM_QUESTION, "about": About.OUTPUT.value, "omissions": True, **dataset.changes[_MQM_QUESTION]}
    question = Spans(Section(settings, str(table.path)))
    answers = []
    texts = {}
    for example in dataset.examples:
        for system, text in example.outputs.items():
            texts[example.id, system] = text
        for verdict in example.verdicts:
            marks = question.check(verdict.values[_MQM_QUESTION][verdict.systems[0]])
            answers.append(
                Rated(
                    item=example.id,
                    systems=verdict.systems,
                    rater=verdict.rater,
                    kind=verdict.kind,
                    state=State.ANSWERED,
                    value=marks,
                    datum=question.datum(marks, verdict.systems),
                    shown=verdict.systems,
                    ordered=False,
                )
            )
    asked = QuestionEvidence(
        name=_MQM_QUESTION,
        prompt=_MQM_QUESTION,
        level=question.level,
        about=question.about,
        domain=(),
        question=question,
        answers=answers,
        verdicts=(),
    )
    return Evidence(
        title=table.path.name,
        asked={_MQM_QUESTION: asked},
        metadata={example.id: example.metadata for example in dataset.examples},
        systems=tuple(sorted({system for _, system in texts})),
        texts=texts.copy,
        columns={"item": "doc, seg_id", "rater": "rater", "system": "system", "value": "category, severity"},
    )


def _read_rows(
    table: TableFile, named_columns: Mapping[str, str], notes: list[str], *, splits: bool, judges_are_named: bool
) -> tuple[dict[str, str], Iterable[RatingRow]]:
    """Return the column of each role, and the rows. Comparisons and runs can be ranked though nobody is named."""
    try:
        return reader.read(table, named_columns, notes=notes, splits=splits, judges_are_named=judges_are_named)
    except InputError as error:
        if not (isinstance(error, run_columns.NoRatersError) or reader.has_anonymous_comparisons(table, named_columns)):
            raise
    notes.clear()
    return reader.read(table, named_columns, lone=_NOBODY, notes=notes)


def _by_question(
    rows: Iterable[RatingRow], columns: Mapping[str, str], is_verdict: Callable[[RatingRow], bool]
) -> dict[str, _QuestionRows]:
    """Group the rows that count by their question. A question that only judges answered is none of the table's."""
    by_question: dict[str, _QuestionRows] = defaultdict(_QuestionRows)
    verdicts = Counter[str]()
    for rating in rows:
        name = rating.text("question").strip() or columns["value"]
        if "question_settings" in columns and (cell := rating.text("question_settings")):
            by_question[name].settings_cells.add(cell)
        if "counts" in columns and rating.text("counts").casefold() == "false":
            continue
        if is_verdict(rating):
            verdicts[name] += 1
            continue
        try:
            by_question[name].answers.append(table_answers.answer_of(rating))
        except RowError:
            # A row that is left out anyway, such as that of an item which nobody has rated yet, may lack its names.
            reason = table_answers.left_out(rating)
            if not reason:
                raise
            by_question[name].unread[reason] += 1
    answers = (answer for part in by_question.values() for answer in part.answers)
    raters = table_spellings.of_raters(answers, exported=rating_row.is_export(columns))
    for name, part in by_question.items():
        part.unread["not_planned"] += verdicts[name]
        part.raters = raters
        part.alone = len(by_question) == 1
    numbers = {name: settings.number for name, part in by_question.items() if (settings := part.settings)}
    return {name: by_question[name] for name in sorted(by_question, key=lambda name: numbers.get(name, math.inf))}


def _shown(answer: TableAnswer) -> tuple[tuple[str, ...], bool]:
    """Return the systems of an answer's unit, and whether that is their order on the screen."""
    rating = answer.rating
    order = rating.names("order") if "order" in rating.columns else []
    if order and len(answer.systems) > 1 and not set(answer.systems) <= set(order):
        rating.row.refuse(f"the order {listed(order)} is not of the systems that were judged. Correct or remove it.")
    if order:
        return tuple(order), True
    if "left" in rating.columns:
        return tuple(rating.compared), True
    if "systems" in rating.columns:
        return tuple(rating.compared) or answer.systems, False
    return answer.systems, False


def _records(
    rows: _QuestionRows, parsed: ParsedValues, columns: Mapping[str, str], parts: TableParts | None
) -> list[Rated]:
    """Make a record of each answer, and mark those that agreement leaves out.

    As in a study, a rater's first rating counts, and not a repeat. An export marks its repeats, so a target that comes
    again there was shown in another unit, and then the last answer counts.
    """
    last_counts = "purpose" in columns
    filled = zip(parsed.values, parsed.data, parsed.extents, strict=True)
    names = rows.raters.commonest if "rater" in columns else {_NOBODY: ""}
    latest: dict[Hashable, int] = {}
    records: list[Rated] = []
    for answer in rows.answers:
        rating = answer.rating
        rater = names.get(answer.rater, answer.rater)
        value, datum, extent = next(filled) if answer.text else (None, None, ())
        state = State.ANSWERED if answer.text else _EMPTY_STATES.get(rating.text("state"), State.BLANK)
        by_person = "rater_kind" not in columns or rating.by_person
        reason = table_answers.left_out(rating) or ""
        if not by_person or reason in ("skipped", "declined", "blank"):  # The kind or the state says so already.
            reason = ""
        if not reason and state in (State.ANSWERED, State.NOT_APPLICABLE):
            key = (answer.item, answer.systems, answer.part, rater)
            if key in latest and last_counts:
                records[latest[key]] = replace(records[latest[key]], apart="repeated")
            elif key in latest:
                reason = "repeated"
            latest[key] = len(records)
        shown, ordered = _shown(answer)
        cells = rating.row.cells
        records.append(
            Rated(
                item=answer.item,
                systems=answer.systems,
                rater=rater,
                kind=RaterKind.PERSON if by_person else RaterKind(rating.text("rater_kind")),
                state=state,
                value=value,
                datum=datum,
                shown=shown,
                ordered=ordered,
                apart=reason,
                unsure="flags" in columns and "unsure" in rating.names("flags"),
                created=as_text(cells["created"]) if "created" in cells else "",
                cells=cells,
                suggested="seen" in columns and rating.text("seen") == SEEN_SUGGESTION,
                extent=extent,
                not_offered=tuple(rating.names("not_offered")) if "not_offered" in columns else (),
                part=parts.number(answer) if parts else None,
            )
        )
    return records


def _excluded_labels(name: str, answers: list[TableAnswer], records: list[Rated]) -> list[FinalLabel]:
    """Return a label for each target that an export marks as excluded."""
    excluded = (record for answer, record in zip(answers, records, strict=True) if answer.rating.text("excluded"))
    targets = dict.fromkeys((record.item, Target(name, record.systems, record.part)) for record in excluded)
    return [FinalLabel(item, target, Status.EXCLUDED) for item, target in targets]


def _refuse_repeated_run(answers: list[TableAnswer], records: list[Rated]) -> None:
    """Refuse a run's second outcome. With no raters, it must be of a system or an item that was not told apart."""
    for answer, record in zip(answers, records, strict=True):
        if record.apart == "repeated":
            cure = Cure(
                "Name the column of systems with --system, or all of the item’s columns with --item.",
                window="Choose the column of systems, or type all of the item’s columns.",
            )
            answer.rating.row.refuse(Message("this run of {0} has an earlier row too. {1}", quoted(answer.item), cure))


def _as_outcomes(asked: QuestionEvidence) -> QuestionEvidence:
    """Return a benchmark's outcomes with what their column's name says: that more is better, and perhaps who judged."""
    passing = pass_fail.passing_answers(asked)
    automatic = run_names.is_by_a_program(asked.name)
    if passing is None or asked.level is not Level.NOMINAL:
        return replace(asked, automatic=automatic, better=Better.HIGHER if automatic else None)
    good = tuple(sorted(map(str, passing))) or ("1",)
    return replace(asked, automatic=automatic, good=good, domain=list(dict.fromkeys([*asked.domain, *good])))


def _question(name: str, rows: _QuestionRows, columns: Mapping[str, str], named_level: NamedLevel) -> QuestionEvidence:
    filled = [answer for answer in rows.answers if answer.text]
    settings = rows.settings
    cells = FilledCells(name=name, answers=filled, columns=columns, settings=settings, alone=rows.alone)
    parsed = table_values.parse(cells, named_level)
    parts = table_parts.of(rows.answers, settings)
    records = _records(rows, parsed, columns, parts)
    by_people = [record for record in records if record.kind is RaterKind.PERSON]
    verdicts = [record for record in records if record.kind is not RaterKind.PERSON]
    most_systems = max((len(record.systems) for record in records), default=0)
    if "rater" not in columns and "run" in columns and most_systems == 1:
        _refuse_repeated_run(rows.answers, records)
    counted = (
        (answer, record.datum)
        for answer, record in zip(rows.answers, records, strict=True)
        if record.kind is RaterKind.PERSON and record.state is State.ANSWERED and not record.apart
    )
    spelling_note = joined([parsed.spelling_note, rows.raters.note])
    asked = QuestionEvidence(
        name=name,
        prompt=parsed.question.prompt if parsed.question and parsed.declared else name,
        level=parsed.level,
        about=(About.ITEM, About.OUTPUT, About.COMPARISON)[min(most_systems, 2)],
        domain=parsed.domain(),
        question=parsed.question,
        answers=by_people,
        verdicts=verdicts,
        labels=_excluded_labels(name, rows.answers, records) if "excluded" in columns else (),
        better=settings.better if settings else None,
        good=settings.good if settings and (parsed.declared or not parsed.question) else None,
        follows=settings.follows if settings else "",
        parts=parts.evidence(parsed, filled) if parts else None,
        declared=parsed.declared,
        other_rows=rows.unread + Counter(not_planned=len(verdicts)),
        remark=joined([parsed.remark, spelling_note, parts.note if parts else ""]),
        no_agreement="" if parsed.question else table_answers.why_no_agreement(counted, parsed.level),
        spelling_note=spelling_note,
        has_variants=parsed.respelled or bool(rows.raters.commonest),
        label_data=parsed.labels,
    )
    if "rater" not in columns and run_names.is_outcome(name) and not parts:
        asked = _as_outcomes(asked)
    if parsed.may_be_sets:
        return replace(asked, sets_request=table_order.ask_about_sets(name, map(str, parsed.data)))
    if parsed.may_be_scale:
        return replace(asked, level_request=table_order.ask_for_level(name, asked.counted()))
    return asked


def _metadata(answers: list[TableAnswer], taken: set[str]) -> dict[str, dict[str, str]]:
    """Return each item's cells in the columns that are not taken and never vary within an item."""
    by_item: dict[str, dict[str, str]] = defaultdict(dict)
    varying = set(taken)
    for answer in answers:
        for column, cell in answer.rating.row.cells.items():
            if column not in varying and by_item[answer.item].setdefault(column, as_text(cell)) != as_text(cell):
                varying.add(column)
    return {item: {key: text for key, text in cells.items() if key not in varying} for item, cells in by_item.items()}
