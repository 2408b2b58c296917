"""Chooses the units to send again, and says which of them cannot go and whether their round can be compared."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from annotator.base.errors import InputError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.lead.core import item_history, labels, routing
from annotator.lead.core.context import Context
from annotator.lead.core.examples import ruling_summary
from annotator.lead.core.item_history import ItemHistory, UnitRecord, one_each
from annotator.lead.core.round_changes import Departure, departures
from annotator.lead.rounds.records import HeldBackUnits, Obstacle, Selection, UnitChoice
from annotator.model.cases import Cause
from annotator.model.settings_reader import Section
from annotator.model.values import Target, Value
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger


@dataclass(frozen=True, slots=True)
class ChosenUnits:
    selection: Selection
    going: list[tuple[UnitRecord, Departure]]


def _obstacle(context: Context, record: UnitRecord) -> Obstacle | None:
    found = {
        Obstacle.EXAMPLE: record.revealed,
        Obstacle.FEEDBACK: record.locked,
        Obstacle.EXCLUDED: record.excluded,
        Obstacle.UNJUDGED: not record.opinions,
        Obstacle.UNPLANNED: not record.unit.planned,
        Obstacle.NO_RATERS: len(context.team - record.experts) < context.overlap(record.item),
    }
    return next((obstacle for obstacle, holds in found.items() if holds), None)


def _disputes(context: Context, dossier: ItemHistory) -> dict[Target, list[Value]]:
    opinions = [one for record in dossier.units for one in record.opinions]
    questions = context.settings.form.questions
    targets = dict.fromkeys(target for one in opinions for target in one.values)
    votes = {target: [one.values[target] for one in one_each(opinions, target)] for target in targets}
    return {target: given for target, given in votes.items() if not labels.agree(questions[target.question], given)}


def _sides(answers: str) -> list[str]:
    return sorted(side.strip() for side in re.split(r" against |,", answers.casefold()))


class _Wanted:
    def __init__(self, file: File, context: Context, choice: UnitChoice) -> None:
        if unknown := sorted(set(choice) - set(UnitChoice.__annotations__)):
            raise InputError(
                f"Units are not chosen by {quoted(unknown[0])}. {suggestion(unknown[0], UnitChoice.__annotations__)}"
            )
        given = Section(dict(choice), "The choice of units")
        self._questions = context.settings.form.questions
        self.version = open_half.guideline(file).version
        self._earlier = given.switch("earlier", False)
        self._answers = given.text("answers", "")
        self._disputed = choice.get("disputed") or bool(self._answers)
        self._cause = given.member("cause", Cause, choice["cause"]) if choice.get("cause") else None
        named = choice.get("items")
        self._items = None if named is None else {named} if isinstance(named, str) else set(map(str, named))
        self.sample = given.whole("sample", 0, least=1) if "sample" in choice else 0
        self.picked = bool(self._disputed or self._cause or self._items is not None)
        self.ways: set[str] = set()
        if not (self.picked or self._earlier or self.sample):
            raise InputError("Say which units go again: earlier, disputed, a cause, named items or a sample.")
        if isinstance(self._disputed, str) and self._disputed not in self._questions:
            raise InputError(
                f"There is no question {quoted(self._disputed)}. {suggestion(self._disputed, self._questions)}"
            )
        if lacking := sorted(name for name in self._items or () if not items.exists(file, name)):
            raise InputError(f"{file.path} has no item {listed(lacking)}. Check the ids.")

    def _parted(self, target: Target, votes: list[Value]) -> bool:
        if self._disputed not in (True, target.question):
            return False
        if not self._answers:
            return True
        self.ways |= (
            ways := {one.answers for one in ruling_summary.contrasts(self._questions[target.question], votes)}
        )
        return _sides(self._answers) in map(_sides, ways)

    def meets(self, record: UnitRecord, disputes: dict[Target, list[Value]]) -> bool:
        if self._items is not None and record.item not in self._items:
            return False
        if not record.opinions:
            return self._items is not None and record.unit.planned and not (self._disputed or self._cause)
        if self._earlier and all((one.judgment.guideline or 0) >= self.version for one in record.opinions):
            return False
        if self._cause and not any(one.ruling.cause is self._cause for one in record.decisions):
            return False
        return not self._disputed or any(self._parted(one, disputes[one]) for one in record.targets if one in disputes)

    def check_answers(self) -> None:
        if self.ways and _sides(self._answers) not in map(_sides, self.ways):
            raise InputError(
                f"No raters part on {quoted(self._answers)}. {suggestion(self._answers, sorted(self.ways))}"
            )


def choose(file: File, choice: UnitChoice) -> ChosenUnits:
    context = routing.context(file)
    wanted = _Wanted(file, context, choice)
    free: dict[str, list[UnitRecord]] = defaultdict(list)
    held: dict[Obstacle, list[str]] = defaultdict(list)
    missing: Counter[int] = Counter()  # This and the next count disputed units, by round.
    present: Counter[int] = Counter()
    disputed: set[int] = set()
    sharing: set[int] = set()
    sending = 1
    for dossier in item_history.everything(file, context.settings.form):
        disputes = _disputes(context, dossier)
        for record in dossier.units:
            for nth, one in enumerate(departures(record.unit), 1):
                sending = max(sending, one.sending + 1)
                missing[nth] += one.picked and one.was_disputed
            if not wanted.meets(record, disputes):
                continue
            parted = any(target in disputes for target in record.targets)
            if obstacle := _obstacle(context, record):
                held[obstacle].append(record.item)
                missing[record.unit.round] += parted
            else:
                free[record.item].append(record)
                present[record.unit.round] += parted
                disputed.update([record.unit.id] * parted)
        leaves = {record.unit.id for record in free.get(dossier.item.name, ())}
        staying = {t for one in dossier.units if one.opinions and one.unit.id not in leaves for t in one.targets}
        sharing.update(one.unit.id for one in free.get(dossier.item.name, ()) if staying.intersection(one.targets))
    wanted.check_answers()

    names = list(free)
    if wanted.sample:
        drawn = set(
            sorted(names, key=lambda name: ledger.derive(context.seed, f"again {sending} {name}"))[: wanted.sample]
        )
        names = [name for name in names if name in drawn]
    records = [record for name in names for record in free[name]]
    rounds = sorted({record.unit.round for record in records})
    leaving = {
        nth: Departure("", sending, wanted.version, wanted.picked, missing[nth], missing[nth] + present[nth])
        for nth in rounds
    }
    named = {rater.id: rater.name for rater in open_half.raters(file)}
    barred = Counter(sorted(named[rater] for record in records for rater in record.experts & context.team))
    notes = [note for one in leaving.values() for note in one.notes()]
    notes += _remarks(records, wanted.version, barred, sum(record.unit.id in sharing for record in records))
    if records and ledger.guideline_draft(file) is not None:
        notes.insert(
            0, "The guideline has changes that are not published. Publish them first, or raters will not get them."
        )
    selection = Selection(
        len(records),
        tuple(names),
        sum(context.overlap(record.item) for record in records),
        tuple(HeldBackUnits(one, len(held[one]), tuple(dict.fromkeys(held[one]))) for one in Obstacle if one in held),
        dict(barred),
        all(one.fair for one in leaving.values()),
        tuple(dict.fromkeys(notes)),
    )
    return ChosenUnits(
        selection, [(one, replace(leaving[one.unit.round], was_disputed=one.unit.id in disputed)) for one in records]
    )


def _remarks(records: list[UnitRecord], version: int, barred: Counter[str], sharing: int) -> Iterator[str]:
    if same := sum(all(one.judgment.guideline == version for one in record.opinions) for record in records):
        yield f"The guideline has not changed since raters judged {same:,} of these units."
    if ruled := sum(bool(record.decisions) for record in records):
        yield f"An expert ruled on {ruled:,} of the chosen units. A ruling stands unless a new answer contradicts it."
    for name, units in barred.items():
        yield f"{name} is barred from {count(units, 'unit')}, having seen the case."
    if sharing:
        yield (
            f"In {count(sharing, 'unit')}, a question is also asked in a unit that stays. "
            "The answers given there still count towards its label."
        )
