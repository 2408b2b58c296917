"""Agreement for each guideline version, and each later round beside the one before it on the same units."""

from collections import defaultdict
from collections.abc import Iterator

from annotator.base.words import count
from annotator.lead.analysis.agreement.study_agreement import Gathering
from annotator.lead.core import independent_judgments, item_history, routing, settings
from annotator.lead.core.context import Context
from annotator.lead.core.independent_judgments import Returned
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.round_changes import Departure, departures
from annotator.lead.rounds.records import Round, RoundChange, VersionAgreement
from annotator.model.cases import UnitDeed
from annotator.model.tasks import counting
from annotator.questions.form import Form
from annotator.stats import sample_size
from annotator.store.file import File
from annotator.store.key import marks


def _version(one: Returned) -> int | None:
    judgment = one.opinion.judgment if one.opinion else counting(one.task.revisions)
    return judgment.guideline if judgment else None


def versions(file: File, method: str) -> list[VersionAgreement]:
    """Rounds stay apart, since a later one may hold only the hard units, and raters who met them before."""
    form = settings.load(file).form
    gatherings: dict[tuple[int | None, int], Gathering] = defaultdict(lambda: Gathering(file, form))
    names: dict[tuple[int | None, int], list[str]] = defaultdict(list)
    unfair: set[tuple[int | None, int]] = set()
    for dossier in item_history.everything(file, form):
        groups: dict[tuple[int | None, int], list[Returned]] = defaultdict(list)
        for one in independent_judgments.of(form, dossier):
            groups[_version(one), one.task.round].append(one)
            if one.opinion and one.task.round > 1 and not departures(one.record.unit)[one.task.round - 2].fair:
                unfair.add((_version(one), one.task.round))
        answered = {key: gatherings[key].sift(group) for key, group in groups.items()}
        for key, found in answered.items():
            others = [theirs for other, theirs in answered.items() if other != key and other[1] == key[1]]
            for target, opinions in found.items():
                if any(theirs.get(target) for theirs in others):
                    gatherings[key].leave_out(target, "mixed_versions", len(opinions))
                else:
                    gatherings[key].add(dossier.item, target, opinions)
            if found:
                names[key].append(dossier.item.name)
    return [
        VersionAgreement(*key, key not in unfair, tuple(names[key]), tuple(gatherings[key].measure(method)))
        for key in sorted(names, key=lambda key: (key[0] or 0, key[1]))
    ]


class _Comparison:
    def __init__(self, file: File, form: Form, nth: int, departure: Departure) -> None:
        self._form = form
        self._round = nth
        self._departure = departure
        self._before = Gathering(file, form)
        self._after = Gathering(file, form)
        self._items: list[str] = []
        self._units = self._waiting = self._answers = self._by_same = 0

    def add(self, context: Context, dossier: ItemHistory, records: list[UnitRecord]) -> None:
        self._items.append(dossier.item.name)
        self._units += len(records)
        self._waiting += sum(
            one.unit.round == self._round
            and context.judged(one) < context.overlap(one.item)
            and not context.closed(one)
            for one in records
        )
        units = {record.unit.id for record in records}
        every = list(independent_judgments.of(self._form, dossier))
        own = [one for one in every if one.record.unit.id in units]
        before = self._before.sift(one for one in own if one.task.round == self._round - 1)
        after = self._after.sift(one for one in own if one.task.round == self._round)
        met = {one.task.rater.id for one in every if one.task.round < self._round}
        for target in dict.fromkeys([*before, *after]):
            sides = (self._before, before.get(target, [])), (self._after, after.get(target, []))
            in_both = all(len(opinions) > 1 for _, opinions in sides)
            for gathering, opinions in sides:
                if in_both:
                    gathering.add(dossier.item, target, opinions)
                else:
                    gathering.leave_out(target, "one_round_only", len(opinions))
            if in_both:
                self._answers += len(after[target])
                self._by_same += sum(one.rater.id in met for one in after[target])

    def _changes(self, *, fair: bool) -> Iterator[RoundChange]:
        for old, new in zip(self._before.measure(), self._after.measure(), strict=True):
            if not fair or old.alpha is None or new.alpha is None or not (old.interval and new.interval):
                yield RoundChange(old, new, None, None)
                continue
            change = new.alpha - old.alpha
            name = old.name
            interval = sample_size.change_interval(self._before.ratings(name), self._after.ratings(name), change)
            yield RoundChange(old, new, change if interval else None, interval)

    def result(self) -> Round:
        departure = self._departure
        notes = departure.notes()
        if self._by_same:
            notes.append(
                f"Raters who had met the item before gave {self._by_same:,} of {count(self._answers, 'new answer')}. "
                "They may remember it, or look it up in their packet."
            )
        return Round(
            sending=departure.sending,
            round=self._round,
            guideline=departure.guideline,
            reason=departure.reason,
            items=tuple(self._items),
            units=self._units,
            waiting=self._waiting,
            fair=departure.fair,
            questions=tuple(self._changes(fair=departure.fair)),
            notes=tuple(notes),
        )


def rounds(file: File) -> list[Round]:
    """Oldest first."""
    context = routing.context(file)
    form = context.settings.form
    found: dict[tuple[int, int], _Comparison] = {}
    for dossier in item_history.numbered(file, form, marks.items_with(file, UnitDeed.SENT_AGAIN)):
        groups: dict[tuple[int, int], list[UnitRecord]] = defaultdict(list)
        for record in dossier.units:
            for nth, departure in enumerate(departures(record.unit), 2):
                groups[key := (departure.sending, nth)].append(record)
                if key not in found:
                    found[key] = _Comparison(file, form, nth, departure)
        for key, records in groups.items():
            found[key].add(context, dossier, records)
    return [found[key].result() for key in sorted(found)]
