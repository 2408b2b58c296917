"""Brings the judges of a plain table into its evidence: raters named as such, and files of verdicts."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted, suggestion
from annotator.formats import verdicts
from annotator.formats.ratings import roles, run_columns, spelling
from annotator.formats.ratings.checks import winner_check
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import RowError
from annotator.lead.analysis import table_answers, table_evidence, table_runs
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.judges.verdict_parts import VerdictParts
from annotator.lead.analysis.table_answers import TableAnswer
from annotator.lead.analysis.table_runs import RunNames
from annotator.model.judges import Verdicts
from annotator.model.settings import Level
from annotator.model.sources import TableFile
from annotator.model.tasks import RaterKind
from annotator.model.values import State, Value


class _VerdictReader:
    """Reads verdicts as the people's answers to one question were read. What cannot be read so is unparsable."""

    def __init__(self, asked: QuestionEvidence) -> None:
        self._asked = asked
        self.verdicts = list(asked.verdicts)
        self._parts = VerdictParts(asked) if asked.parts else None
        self._targets: dict[str, dict[tuple[str, ...], Rated]] = defaultdict(dict)
        for answer in asked.answers:
            self._targets[answer.item].setdefault(answer.systems, answer)
        self._size = max((len(answer.systems) for answer in asked.answers), default=0)
        self._labels = {str(label).casefold(): label for label in asked.domain} | {
            label: label for label in asked.domain
        }

    def add(self, rating: RatingRow) -> None:
        """Read one row as a verdict."""
        answer = table_answers.answer_of(rating)
        if len(answer.systems) != self._size and self._asked.answers:
            rating = self._placed(answer)
            answer = table_answers.answer_of(rating)
        parsed = self._value(answer) if answer.text else None
        value, datum = parsed or (None, None)
        state = State.ANSWERED if parsed else State.BLANK
        if not parsed and verdicts.spells_not_applicable(answer.text or rating.text("state")):
            state = State.NOT_APPLICABLE
        order = rating.names("order") or (rating.compared if "left" in rating.columns else [])
        self.verdicts.append(
            Rated(
                item=answer.item,
                systems=answer.systems,
                rater=answer.rater,
                kind=RaterKind.JUDGE,
                state=state,
                value=value,
                datum=datum,
                shown=tuple(order or answer.systems),
                ordered=bool(order),
                cells=rating.row.cells,
                raw="" if parsed else answer.text,
                part=self._parts.number(answer) if self._parts else None,
            )
        )

    def evidence(self) -> QuestionEvidence:
        """Return the question with the verdicts that were read."""
        return replace(self._asked, verdicts=self.verdicts, parts=self._parts.evidence() if self._parts else None)

    def _placed(self, answer: TableAnswer) -> RatingRow:
        """Fill in the systems that a verdict does not name.

        They are those that people judged, in the order of their first row.
        """
        known = list(self._targets[answer.item].values())
        if self._size and len(known) != 1:
            flags = "--system" if self._size == 1 else "--left and --right"
            cure = Cure("Name their columns with {0}.", flags, window="Choose their columns.")
            answer.rating.row.refuse(Message("the row does not say which outputs it is about. {0}", cure))
        columns = {
            role: name for role, name in answer.rating.columns.items() if role not in ("system", "left", "right")
        }
        placed = RatingRow(answer.rating.row, columns)
        if self._size == 2:
            return verdicts.with_cells(placed, left=known[0].shown[0], right=known[0].shown[1])
        return verdicts.with_cells(placed, system=known[0].systems[0]) if self._size == 1 else placed

    def _value(self, answer: TableAnswer) -> tuple[Value, Hashable] | None:
        """Return a verdict's value and datum, or None if it is unparsable."""
        level = self._asked.level
        if (known := self._asked.label_data.get(spelling.key(answer.text))) is not None:
            return known, known
        if level is Level.NOMINAL:
            spellings = answer.text, answer.text.casefold(), re.sub(r"[.,]0$", "", answer.text)
            label = next((self._labels[spelling] for spelling in spellings if spelling in self._labels), None)
            if label is None:
                label = verdicts.yes_or_no(answer.text, map(str, self._asked.domain))
            return None if label is None else (label, label)
        if level is Level.GRADED or not level.has_alpha:
            raise InputError(f"Verdicts on {quoted(self._asked.name)} need a study. Import them into it as a judge’s.")
        try:
            datum = table_answers.datum_of(answer, level, all_numbers=False)
        except RowError:
            return None
        if level is Level.KENDALL and sorted(datum) != sorted(self._asked.domain[0]):  # type: ignore[call-overload]
            return None
        return answer.rating.winner() if level is Level.MIRRORED else datum, datum


def _of_outputs(rating: RatingRow, evidence: Evidence, names: RunNames) -> RatingRow:
    """Return a file's verdict about the output that people rated. If they rated no runs, a run is the judge's own."""
    if not evidence.runs:
        return RatingRow(
            rating.row, {role: name for role, name in rating.columns.items() if role not in run_columns.ROLES}
        )
    if not table_runs.has_runs(rating.columns):
        rating.row.refuse(
            "the people rated several runs, and the row does not say which it is about. Add a column `run`."
        )
    if len(evidence.systems) == 1 and not rating.columns.keys() & {"system", "systems", "left"}:
        rating = verdicts.with_cells(rating, system=evidence.systems[0])
    return names.of(rating)


def _rows(source: Verdicts, named: Mapping[str, str], notes: list[str], *, of_pairs: bool) -> Iterator[RatingRow]:
    """Yield the verdicts of a file, in which winners that are numbers have been read as sides."""
    columns = verdicts.fitting(source.table, named) | dict(source.columns)
    own_notes: list[str] = []
    _, rows = verdicts.read(replace(source, columns=columns), notes=own_notes)
    ratings = list(rows)
    if of_pairs:
        winner_check.read_codes(ratings, own_notes, "--read")
    yield from ratings
    notes += (Message("{0}: {1}", source.table.path.name, note) for note in own_notes)


def gather(
    table: TableFile,
    named: Mapping[str, str],
    level: str | None,
    judges: Sequence[str],
    more: Sequence[str],
    files: Sequence[Verdicts],
) -> Evidence:
    """Read a table's evidence with its judges.

    Those are the raters that it marks as judges, the raters named in `judges` or `more`, and whoever wrote the `files`
    of verdicts.
    """
    wanted = {name.strip().casefold() for name in (*judges, *more)}
    rows = list[RatingRow]()

    def is_verdict(rating: RatingRow) -> bool:
        named_as_judge = bool(wanted and rating.text("rater").strip()) and rating.name("rater").casefold() in wanted
        if not (named_as_judge or table_evidence.is_judge_row(rating)):
            return False
        rows.append(rating)
        return True

    names = RunNames()
    evidence = table_evidence.gather(table, named, level, is_verdict, judges_are_named=bool(wanted), names=names)
    if not (rows or files or wanted):
        return evidence
    people = {answer.rater.casefold(): answer.rater for asked in evidence.asked.values() for answer in asked.answers}
    if unknown := wanted - {rating.name("rater").casefold() for rating in rows}:
        name = min(unknown)
        raise InputError(f"{table.path} has no rater {quoted(name)}. {suggestion(name, people.values())}")
    if not people:
        cure = Cure(
            "Give the people’s table, and this one with --verdicts.",
            window="Open the people’s table, and add this one as a file of verdicts.",
        )
        raise InputError(Message("{0} holds judges alone. {1}", table.path, cure))
    readers = {name: _VerdictReader(asked) for name, asked in evidence.asked.items()}
    notes = list(evidence.notes)
    of_pairs = all(asked.level is Level.MIRRORED for asked in evidence.asked.values())
    # The verdicts must name their items as the people's table does, which may take several columns.
    item = evidence.columns.get("item", "")
    shared = {"item": item, **named} if len(roles.parts_of(item)) > 1 else named
    in_files = (rating for source in files for rating in _rows(source, shared, notes, of_pairs=of_pairs))
    for rating in (*rows, *(_of_outputs(rating, evidence, names) for rating in in_files)):
        name = rating.name("rater")
        if name.casefold() in people:
            rating.row.refuse(f"{quoted(name)} is a person in {table.path}, and a judge here. Rename one of them.")
        if "part" not in evidence.columns and rating.text("part").strip():
            rating.row.refuse(f"the verdict is about one part, and {table.path} has no parts. Give one verdict in all.")
        question = rating.text("question").strip() or rating.columns["value"]
        both_name_it = "question" in rating.columns and "question" in evidence.columns
        if question not in readers and (len(readers) > 1 or both_name_it):
            rating.row.refuse(f"it answers none of {listed(readers)}. Say which in a column `question`.")
        (readers.get(question) or next(iter(readers.values()))).add(rating)
    asked = {name: reader.evidence() for name, reader in readers.items()}
    evidence = replace(evidence, asked=asked, notes=tuple(notes))
    outputs = {name for reader in readers.values() for verdict in reader.verdicts for name in verdict.systems}
    return replace(evidence, systems=tuple(sorted({*evidence.systems, *map(evidence.runs.system, outputs)})))
