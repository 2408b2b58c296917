"""Which raters' answers a score leaves out, and why. It looks at all of them, so every slice drops the same."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from annotator.base.errors import InputError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.formats.table.rows import as_text, find_column
from annotator.lead.analysis.evidence import Rated
from annotator.lead.analysis.systems.sample import RankingSample
from annotator.lead.analysis.systems.score_records import Metric
from annotator.lead.analysis.systems.score_settings import number
from annotator.model.values import State

_HIGH = 90
_MOST_PERCENT = 15  # Of a listener's items.
_ANCHOR = "anchor"


@dataclass(frozen=True, slots=True)
class Screening:
    raters: Mapping[str, str] = field(default_factory=dict)  # Why, for each who loses answers.
    notes: tuple[str, ...] = ()  # They name nobody, since a report prints them.
    failed: frozenset[str] = frozenset()
    column: str = ""
    mark: str = ""

    def drops(self, one: Rated) -> bool:
        return one.rater in self.failed or bool(self.column and _cell(one, self.column) == self.mark)


def _cell(one: Rated, column: str) -> str:
    return as_text(one.cells.get(column)).strip().casefold()


def _mark(sample: RankingSample) -> tuple[str, str]:
    """The column and the value of invalid rows. Unless they are given, a column that says only Valid or Invalid."""
    given = sample.method.scoring.screen
    answers = sample.asked.answers
    header = list(dict.fromkeys(name for one in answers for name in one.cells))
    if given == "on":
        free = [name for name in header if name not in sample.evidence.columns.values()]
        marking = (name for name in free if all(_cell(one, name) in ("valid", "invalid") for one in answers))
        return next(marking, ""), "invalid"
    name, equals, value = (part.strip() for part in given.partition("="))
    if not equals:
        raise InputError(f"{quoted(given)} does not fit `screen`. Give on, off, or COLUMN=VALUE for the invalid rows.")
    if not (column := find_column(name, header)):
        raise InputError(f"{sample.evidence.title} has no column {quoted(name)}. {suggestion(name, header)}")
    if value.casefold() not in (values := {_cell(one, column) for one in answers}):
        raise InputError(f"No row has {quoted(value)} under {quoted(column)}. {suggestion(value, sorted(values))}")
    return column, value.casefold()


def _failing(answers: Iterable[Rated], fails: Callable[[float], bool]) -> dict[str, str]:
    """The raters who fail on too many of their items, with how many."""
    items: dict[str, set[str]] = defaultdict(set)
    failed: dict[str, set[str]] = defaultdict(set)
    for one in answers:
        items[one.rater].add(one.item)
        if fails(number(one.datum)):
            failed[one.rater].add(one.item)
    return {
        rater: f"{len(found):,} of {count(len(items[rater]), 'item')}"
        for rater, found in sorted(failed.items())
        if 100 * len(found) > _MOST_PERCENT * len(items[rater])
    }


def _listeners(sample: RankingSample) -> tuple[dict[str, str], list[str]]:
    """MUSHRA's check on those who cannot hear the reference."""
    reference = sample.method.scoring.reference
    evidence = sample.evidence
    if not reference:
        return {}, ["No system is known as the hidden reference, so it screens nobody. Say which one it is."]
    answers = [
        one
        for one in sample.asked.answers
        if one.state is State.ANSWERED
        and (not one.apart or (one.apart == "repeated" and not evidence.study))
        and (sample.method.keep_excluded or one.item not in evidence.excluded)
    ]
    checks = [one for one in answers if one.systems == (reference,)]
    failed = _failing(checks, lambda score: score < _HIGH)
    raters = {one.rater for one in answers}
    rule = f"the hidden reference below {_HIGH} on more than {_MOST_PERCENT}% of their items"
    notes = [f"{len(failed):,} of {count(len(raters), 'listener')} put {rule}."] if raters else []
    if unchecked := raters - {one.rater for one in checks}:
        notes.append(f"{count(len(unchecked), 'listener')} never rated it, and could not be screened.")
    for anchor in (name for name in evidence.systems if _ANCHOR in name.casefold()):
        kept = (one for one in answers if one.systems == (anchor,) and one.rater not in failed)
        if deaf := _failing(kept, lambda score: score > _HIGH):
            notes.append(
                f"{count(len(deaf), 'other listener')} put {quoted(anchor)} above {_HIGH} as often, which screens "
                "nobody out. Check that the anchor sounds worse than the reference."
            )
    return {rater: f"put the hidden reference below {_HIGH} on {share}" for rater, share in failed.items()}, notes


def screen(sample: RankingSample) -> Screening:
    scoring = sample.method.scoring
    if scoring.screen in ("", "off"):
        return Screening(notes=("Screening is off, so every rater counts.",) if scoring.screen else ())
    failed, notes = _listeners(sample) if scoring.metric == Metric.MUSHRA else ({}, [])
    column, mark = ("", "") if sample.evidence.study else _mark(sample)
    if not column:
        return Screening(failed, tuple(notes), frozenset(failed))
    every = Counter(one.rater for one in sample.asked.answers)
    marked = Counter(one.rater for one in sample.asked.answers if _cell(one, column) == mark)
    words = f"{listed([mark])} under {quoted(column)}"
    if marked:
        whose = f"{len(marked):,} of {count(len(every), 'rater')}"
        notes.append(f"The table marks {count(marked.total(), 'answer')} by {whose} as {words}.")
    raters = {
        rater: f"marked {words} on {rows:,} of {count(every[rater], 'row')}" for rater, rows in sorted(marked.items())
    }
    return Screening(raters | failed, tuple(notes), frozenset(failed), column, mark)
