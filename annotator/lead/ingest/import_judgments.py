"""Takes a table of judgments that were made elsewhere: all of it, or none."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotator.base.errors import AnswerError, InputError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted, suggestion
from annotator.formats import ratings, verdicts
from annotator.formats.ratings import RatingRow
from annotator.formats.table import table_reader
from annotator.formats.table.rows import RowError, TableRow, raising
from annotator.lead.core import raters, slot_mapping
from annotator.lead.ingest.erased_rows import Bar
from annotator.lead.ingest.rejected_rows import Rejects
from annotator.model.cases import RaterDeed
from annotator.model.judges import Verdicts
from annotator.model.reports import Imported
from annotator.model.settings import About, Level, Purpose, Show
from annotator.model.sources import TableFile
from annotator.model.tasks import SEEN, Flag, Judgment, Rater, RaterKind, Task, counting, now, random_id
from annotator.model.values import BOTH_BAD, NOT_APPLICABLE, SLOTS, State, Target, Value
from annotator.questions.base import Question
from annotator.questions.form import Form, check_flags
from annotator.questions.text import check_text
from annotator.rater.judgment_writer import check_seconds
from annotator.store import judgments, open_half
from annotator.store.file import File
from annotator.store.key import item_records, items, ledger, marks, units
from annotator.store.key.item_records import Showing
from annotator.store.key.items import Item

_MAX_RAW = 2000  # Characters of an unparsable verdict that are kept, as its note.


@dataclass(slots=True)
class _Sheet:
    """The rows that make one judgment."""

    order: tuple[str, ...]  # Empty where it is not known.
    purpose: Purpose | None  # As an export says, like the round.
    round: int | None
    values: dict[Target, Value] = field(default_factory=dict)
    flags: set[Flag] = field(default_factory=set)
    note: str = ""
    seconds: float | None = None
    skipped: bool = False
    declined: bool = False
    seen: str = ""
    dependent: dict[Target, TableRow] = field(
        default_factory=dict
    )  # Where questions that depend on another are answered.


def import_table(
    file: File,
    form: Form,
    path: Path | TableFile,
    named: Mapping[str, str],
    question: str | None,
    encoding: str | None = None,
    *,
    skip_bad: bool = False,
    judge: str | Sequence[str] | bool = False,
    spellings: Mapping[str, str] | None = None,
) -> Imported:
    """`judge` names the raters who are judges, or the judge of a table that names none. True makes all judges."""
    if spellings and not judge:
        raise InputError("Other spellings are read for a judge's verdicts only. Name the judge with --judge.")
    judges = [judge] if isinstance(judge, str) else [] if isinstance(judge, bool) else list(judge)
    if question is not None and question not in form.questions:
        named, question = {**named, "question": question}, None  # Then it names a column.
    table = table_reader.of(path, encoding=encoding)
    with file.writing(), Rejects(file) as rejects:
        bad = rejects.add if skip_bad else raising
        source = Verdicts(table, judges[0] if judge and judges else "", named, spellings or {})
        columns, rows = verdicts.read(source, judges, bad=bad) if judge else ratings.read(table, named, bad=bad)
        importer = _Importer(file, form, question, Imported(ratings.shown(columns)), for_judges=bool(judge))
        for rating in rows:
            try:
                importer.read(rating)
                rejects.any_good = True
            except AnswerError as error:
                bad(RowError(rating.row, str(error)))
            except RowError as error:
                bad(error)
        rejects.check()
        result = importer.write(table.path.name)
        result.notices += importer.on_judges()
        if rejects.rows:
            result.rejected = rejects.rows
            result.notices.append(str(rejects))
        if result.judgments or result.revised:
            ledger.record(file, "import", file=table.path.name, judgments=result.judgments, revised=result.revised)
        return result


class _Importer:
    def __init__(self, file: File, form: Form, question: str | None, result: Imported, *, for_judges: bool) -> None:
        self._file = file
        self._form = form
        self._question = question
        self._result = result
        self._bar = Bar(file)
        self._items: dict[str, Item] = {}
        self._raters: dict[str, Rater] = {}
        self._unparsable: Counter[str] = Counter()
        self._kinds = {one.name.casefold(): one.kind for one in open_half.raters(file)}
        self._for_judges = for_judges
        self._strangers = set[str]()
        # By item, then by unit and rater. A rater's second answer for one target starts a second sheet: a repeat.
        self._sheets: dict[str, dict[tuple[tuple[str, ...], str], list[_Sheet]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def read(self, rating: RatingRow) -> None:
        if rating.text("counts").casefold() == "false" or rating.text("purpose") == Purpose.CASE:
            return  # From an export: an earlier revision, or an expert's first answer.
        if self._bar.stops_judgment(rating.name("rater"), rating.name("item")):
            return
        kind = self._kinds.get(rating.name("rater").casefold())
        if kind is None and self._for_judges and rating.by_person:
            self._strangers.add(rating.name("rater"))  # It may be another model, which must not become a rater.
            return
        if kind is RaterKind.JUDGE and not rating.text("rater_kind"):
            rating = verdicts.with_cells(rating, rater_kind=kind.value)
        item = self._item(rating)
        question = self._asked(rating)
        systems, target = self._place(rating, item, question)
        by_judge = rating.text("rater_kind") == RaterKind.JUDGE
        lenient = by_judge and not rating.exported
        state = self._state(rating) or (State.BLANK if lenient else None)
        flags = check_flags(flag for flag in rating.names("flags") if flag != NOT_APPLICABLE.value)
        if state is None and Flag.BAD_ITEM not in flags:
            self._result.empty += 1
            return
        order = tuple(rating.names("order") or (rating.compared if lenient and "left" in rating.columns else ()))
        order = order if self._form.outputs or not lenient else ()
        if order and sorted(order) != list(systems):
            raise AnswerError(
                f"the order {listed(order)} is not of the systems that were judged. Correct or remove it."
            )
        # All that can be refused comes first, so that a skipped row leaves nothing behind.
        try:
            value = self._value(rating, item, target, systems, state)
            raw = ""
        except RowError:
            if not lenient:
                raise
            value, raw = None, rating.text("value").strip()[:_MAX_RAW].encode(errors="replace").decode()
        note = check_text(f"{raw}\n{rating.text('note')}".strip() if raw else rating.text("note"))
        try:
            seconds = check_seconds(float(text.replace(",", "."))) if (text := rating.text("seconds")) else None
        except ValueError:
            rating.row.refuse(f"{quoted(text)} is no number of seconds. Correct it.", rating.columns["seconds"])
        purpose = rating.text("purpose")
        why = (Purpose(purpose), rating.round) if rating.exported and purpose in list(Purpose) else (None, None)
        rater = self._rater(rating)
        sheets = self._sheets[item.name][systems, rater.id]
        if lenient and value is None:
            self._unparsable[raw] += 1
        fitting = (one for one in sheets if (one.purpose, one.round) == why and (not by_judge or one.order == order))
        sheet = next((one for one in fitting if target not in one.values), None)
        if sheet is None:
            sheets.append(sheet := _Sheet(order, *why))
        sheet.values[target] = value
        if question.when and sheet.values[target] is not None:
            sheet.dependent[target] = rating.row
        sheet.skipped |= state in (State.SKIPPED, State.DECLINED)
        sheet.declined |= state is State.DECLINED
        sheet.seen = next((one for one in SEEN if one in (rating.text("seen"), sheet.seen)), "")
        sheet.flags.update(flags)
        sheet.note = sheet.note or note
        sheet.seconds = seconds

    def on_judges(self) -> list[str]:
        """Who was taken for what, and what could not be read."""
        judges = sorted({one.name for one in self._raters.values() if one.kind is RaterKind.JUDGE})
        said = [f"Judges, never counted as raters: {listed(judges)}."] * bool(judges)
        if self._strangers:
            said.append(
                f"Left out, since they may be models too: {listed(sorted(self._strangers))}. "
                "If they are people, import the file again without naming a judge."
            )
        if self._unparsable:
            such = ", ".join(
                f"{quoted(raw, 30) if raw else 'empty'} ({n:,})" for raw, n in self._unparsable.most_common(4)
            )
            said.append(
                f"Kept as unparsable: {count(self._unparsable.total(), 'verdict')}, such as {such}. "
                "If one stands for a value, import the file again and give that spelling."
            )
        return said

    def _item(self, rating: RatingRow) -> Item:
        name = rating.name("item")
        if name not in self._items:
            if not (item := items.named(self._file, name)):
                cure = "Add the items first, or name the right column with --item."
                rating.row.refuse(f"the study has no item {quoted(name)}. {cure}", rating.columns["item"])
            self._items[name] = item
        return self._items[name]

    def _rater(self, rating: RatingRow) -> Rater:
        name = rating.name("rater")
        if name not in self._raters:
            try:
                self._raters[name] = rater = (
                    raters.ensure(self._file, name)
                    if rating.by_person
                    else raters.of_kind(self._file, name, RaterKind(rating.text("rater_kind")))
                )
            except InputError as error:
                rating.row.refuse(str(error), rating.columns["rater"])
            if rating.set_aside and not rater.active and not marks.of_rater(self._file, rater.id):
                marks.add_to_rater(self._file, rater.id, RaterDeed.SET_ASIDE, "So in the study that exported them.")
        return self._raters[name]

    def _asked(self, rating: RatingRow) -> Question:
        questions = self._form.questions
        if name := self._question or rating.text("question").strip():
            if name not in questions:
                raise AnswerError(f"{quoted(name)} is not a question of the study. {suggestion(name, questions)}")
            return questions[name]
        if rating.columns["value"] in questions:
            return questions[rating.columns["value"]]
        about = About.COMPARISON if "left" in rating.columns else About.OUTPUT if "system" in rating.columns else None
        fitting = [one for one in questions.values() if one.about is about] or list(questions.values())
        fitting = [one for one in fitting if one.required] or fitting
        if len(fitting) > 1:
            raise AnswerError(f"it could answer any of {listed(one.name for one in fitting)}. Choose with --question.")
        return fitting[0]

    def _place(self, rating: RatingRow, item: Item, question: Question) -> tuple[tuple[str, ...], Target]:
        """The unit's systems, and the target."""
        system = rating.text("system").strip()
        shown = rating.compared or rating.names("order")
        for name in filter(None, (system, *shown)):
            if self._form.outputs and name not in item.outputs:
                raise AnswerError(
                    f"the item {quoted(item.name)} has no output of {quoted(name)}. {suggestion(name, item.outputs)}"
                )
        show = self._form.outputs.show if self._form.outputs else None
        if show is None:
            shown = []
        elif not shown:
            whole = show is Show.ALL or len(item.outputs) == (2 if show is Show.PAIR else 1)
            shown = list(item.outputs) if whole else [system] if system else []
        systems = tuple(sorted(set(shown)))
        about = {About.ITEM: (), About.OUTPUT: (system or "".join(systems),), About.COMPARISON: systems}[question.about]
        target = Target(question.name, about)
        if target not in slot_mapping.targets(self._form, systems).values():
            options = "--system" if question.about is About.OUTPUT else "--left and --right"
            raise AnswerError(
                f"the row does not say which outputs {quoted(question.name)} is about. Name them with {options}."
            )
        return systems, target

    @staticmethod
    def _state(rating: RatingRow) -> State | None:
        """None for a row that says nothing."""
        if (text := rating.text("state").strip()) in list(State) and text != State.ANSWERED:
            return None if text == State.NOT_ASKED else State(text)
        if NOT_APPLICABLE.value in rating.names("flags"):
            return State.NOT_APPLICABLE
        return None if rating.value is None else State.ANSWERED

    def _value(
        self, rating: RatingRow, item: Item, target: Target, systems: tuple[str, ...], state: State | None
    ) -> Value:
        if state is not State.ANSWERED:
            return NOT_APPLICABLE if state is State.NOT_APPLICABLE else None
        form = self._form
        value = rating.value
        question = form.questions[target.question]
        if question.level is Level.MIRRORED and not (
            value == BOTH_BAD and any(one.value == value for one in question.options)
        ):
            value = rating.winner(systems)
        task = (
            items.task(self._file, item, systems)
            if question.reads_task
            else Task("", {}, dict.fromkeys(SLOTS[: len(systems)], ""))
        )
        try:
            return slot_mapping.from_table(form, slot_mapping.cell_of(form, target, systems), value, task, systems)
        except AnswerError as error:
            rating.row.refuse(str(error), rating.columns["value"])

    def write(self, source: str) -> Imported:
        self._result.notices += self._bar.finish()
        judges = {one.id for one in self._raters.values() if one.kind is RaterKind.JUDGE}
        for done, past in enumerate(item_records.of_items(self._file, (self._items[name] for name in self._sheets))):
            advance(done, len(self._sheets))
            item = past.item
            stored = {unit.systems: unit for unit in past.units}
            for (systems, rater), sheets in self._sheets[item.name].items():
                known = stored.get(systems)
                held = [task for task in known.tasks if task.rater.id == rater and task.revisions] if known else []
                by_judge = rater in judges  # Its verdict in another order is a new one, and no repeat.
                for number, sheet in enumerate(sheets):
                    nth = sheet.round or (known.round if known else 1)
                    fitting = (one for one in held if one.round == nth and one.purpose is not Purpose.CASE)
                    if by_judge and sheet.order:
                        fitting = (one for one in fitting if one.order == sheet.order or not one.order_known)
                    if task := next((one for one in fitting if sheet.purpose in (None, one.purpose)), None):
                        held.remove(task)
                        self._revise(task, sheet)
                        continue
                    unit = units.ensure(self._file, item, systems, planned=False)
                    order = sheet.order or systems
                    purpose = sheet.purpose or (Purpose.REPEAT if number and not by_judge else Purpose.PLANNED)
                    made = units.add_task(
                        self._file, item, unit, rater, order, purpose, source=source, order_known=bool(sheet.order)
                    )
                    if sheet.round:
                        units.put_in_round(self._file, made, unit, sheet.round)
                    self._append(made, order, sheet, None)
                    self._result.judgments += 1
                    self._result.repeats += purpose is Purpose.REPEAT
        return self._result

    def _revise(self, task: Showing, sheet: _Sheet) -> None:
        """A second table can add answers to an imported judgment, or correct them."""
        last = counting(task.revisions)
        assert last is not None
        before = slot_mapping.to_systems(self._form, last.answers, task.order)
        same_values = all(before.get(target) == value for target, value in sheet.values.items())
        if sheet.skipped or (same_values and sheet.flags <= set(last.flags) and sheet.note in ("", last.note)):
            self._result.unchanged += 1
        elif task.source is None:
            self._result.kept += 1
        else:
            sheet.values, sheet.note = before | sheet.values, sheet.note or last.note
            sheet.flags.update(last.flags)
            self._append(task.id, task.order, sheet, last)
            self._result.revised += 1

    def _called_for(self, sheet: _Sheet) -> dict[Target, Value]:
        """A corrected answer takes with it those that depended on it. A table may not itself give such a one."""
        for target, row in sheet.dependent.items():
            if self._form.spared(target, sheet.values):
                earlier = self._form.depended_on(target).question
                row.refuse(
                    f"{quoted(target.question)} is not asked after this rater's answer to {quoted(earlier)}. "
                    "Remove the row, or correct that answer."
                )
        return {target: value for target, value in sheet.values.items() if not self._form.spared(target, sheet.values)}

    def _append(self, task: str, order: tuple[str, ...], sheet: _Sheet, last: Judgment | None) -> None:
        answers = (
            {} if sheet.skipped else self._form.nest(slot_mapping.to_slots(self._form, self._called_for(sheet), order))
        )
        replaces, revision = (last.id, last.revision + 1) if last else (None, 1)
        given = sheet.skipped, answers, check_flags(sheet.flags), sheet.note, sheet.seconds
        made = Judgment(random_id(), task, replaces, revision, *given, None, sheet.seen, now(), sheet.declined)
        judgments.append(self._file, made)
