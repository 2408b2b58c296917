"""Ranks the systems on any question, as a whole or slice by slice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, quoted, suggestion
from annotator.formats.table.rows import as_text, plain_name
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence
from annotator.lead.analysis.systems import comparisons, pairwise_outcomes, sample, scores, standings
from annotator.lead.analysis.systems.records import Basis, RankingMethod, ScoreKind, Slice, SystemRanking
from annotator.lead.analysis.systems.sample import RankingSample
from annotator.lead.analysis.systems.score_records import Scoring, Setting
from annotator.lead.analysis.table_answers import number_in
from annotator.model.intake import SMALL_GROUPS, Groups
from annotator.model.settings import About

FEWEST_ITEMS = 10
MOST_SLICES = 50
_NO_VALUE = "(none)"
_PROMPTS = ("prompt", "promptid", "questionid", "instruction", "query", "queryid")


def questions(evidence: Evidence) -> list[QuestionEvidence]:
    """Those that can rank systems: comparisons first, then those about outputs."""
    found = [one for one in evidence.asked.values() if pairwise_outcomes.compares(one) or scores.metrics(evidence, one)]
    return sorted(found, key=lambda one: (not pairwise_outcomes.compares(one), one.about is About.ITEM))


def _nothing(evidence: Evidence, method: RankingMethod) -> SystemRanking:
    if evidence.study:
        why = "No question of this study compares systems or scores their outputs, so there is nothing to rank."
    else:
        why = "No column names systems, so there is nothing to rank. Name that of the system, or the two of a pair."
    return SystemRanking("", "", ScoreKind("", "Score"), method, why, "")


def _sample(evidence: Evidence, method: RankingMethod) -> tuple[RankingSample, tuple[Setting, ...]] | None:
    evidence.require_open()
    asked = evidence.named(method.question) if method.question else next(iter(questions(evidence)), None)
    if asked is None:
        return None
    if pairwise_outcomes.compares(asked):
        settings = comparisons.settings(asked, method)
        if method.baseline:
            named = (
                {name for one in asked.counted() for name in pairwise_outcomes.named(one)}
                if not evidence.systems
                else ()
            )
            if method.baseline not in (systems := evidence.systems or sorted(named)):
                raise InputError(f"{quoted(method.baseline)} is no system here. {suggestion(method.baseline, systems)}")
    else:
        settings = scores.settings(evidence, asked, method.scoring)
        if method.style or method.baseline:
            option = "style" if method.style else "baseline"
            raise InputError(f"`{option}` is for comparisons, and {quoted(asked.name)} is not one. Leave it out.")
    settled = replace(method, question=asked.name, scoring=Scoring(**{one.name: one.value for one in settings}))
    return sample.take(evidence, asked, settled), tuple(settings)


def _of(taken: RankingSample, *, details: bool) -> SystemRanking:
    if pairwise_outcomes.compares(taken.asked):
        return comparisons.rank(taken, details=details)
    return standings.ranking(taken, scores.score(taken))


def _shared_prompts(evidence: Evidence, found: SystemRanking) -> list[str]:
    """A table's ids may stand for pairs or outputs, of which many answer one prompt."""
    keys = [] if evidence.study else [key for key in _keys(evidence) if plain_name(key) in _PROMPTS]
    sizes = {key: len(set(_values(evidence, key).values())) for key in keys}
    return [
        f"The {found.items:,} items share {sizes[key]:,} values of {quoted(key)}. To speak for other prompts, "
        "take that column as the item: the intervals may widen."
        for key in keys
        if 1 < sizes[key] <= found.items / 2
    ][:1]


def rank(evidence: Evidence, method: RankingMethod) -> SystemRanking:
    if not (found := _sample(evidence, method)):
        return _nothing(evidence, method)
    taken, settings = found
    whole = _of(taken, details=True)
    return replace(whole, settings=settings, notes=(*whole.notes, *_shared_prompts(evidence, whole)))


def screened(evidence: Evidence, method: RankingMethod) -> dict[str, str]:
    found = _sample(evidence, method)
    return scores.screened(found[0]) if found and found[0].method.scoring.screen else {}


def _values(evidence: Evidence, key: str) -> dict[str, str]:
    return {item: as_text(cells.get(key)).strip() or _NO_VALUE for item, cells in evidence.metadata.items()}


def _keys(evidence: Evidence) -> list[str]:
    return sorted({key for cells in evidence.metadata.values() for key in cells})


def slice_keys(evidence: Evidence) -> list[str]:
    few = [key for key in _keys(evidence) if 1 < len(set(_values(evidence, key).values())) <= MOST_SLICES]
    return few + list(evidence.groups)


def _slice(value: str, items: set[str], part: RankingSample | None) -> Slice:
    if (judged := len({one.item for one in part.answers}) if part else 0) < FEWEST_ITEMS or not part:
        note = f"Withheld: it has {count(judged, 'item')} with answers, and a slice needs {FEWEST_ITEMS}."
        return Slice(value, frozenset(items), None, note)
    return Slice(value, frozenset(items), _of(part, details=False))


def _by_raters(whole: RankingSample, groups: Groups) -> Iterator[Slice]:
    if whole.method.on is Basis.LABELS:
        raise InputError("A final label is no one rater's. To slice by an intake answer, rank on judgments.")
    for value, raters in sorted(groups.named.items()):
        answers = [one for one in whole.answers if one.rater in raters]
        absent = [one for one in whole.absent if one.rater in raters]
        yield _slice(value, {one.item for one in answers}, replace(whole, answers=answers, absent=absent))
    if groups.withheld:
        yield Slice(SMALL_GROUPS, frozenset(), None, groups.note)


def slices(evidence: Evidence, method: RankingMethod, by: str) -> tuple[Slice, ...]:
    found = _sample(evidence, method)
    if found and by in evidence.groups:
        return tuple(_by_raters(found[0], evidence.groups[by]))
    if by not in _keys(evidence):
        cure = suggestion(by, slice_keys(evidence))
        raise InputError(f"{evidence.title} has no metadata {quoted(by)} with one value for each item. {cure}")
    values = _values(evidence, by)
    members = defaultdict(set)
    for item, value in values.items():
        members[value].add(item)
    if len(members) > MOST_SLICES:
        raise InputError(f"{quoted(by)} has {len(members):,} values. Slice by metadata with {MOST_SLICES} at most.")
    parts = found[0].split(values) if found else {}
    made = list[Slice]()
    for value in sorted(members, key=lambda one: (one == _NO_VALUE, number_in(one) is None, number_in(one) or 0, one)):
        advance(len(made), len(members))
        made.append(_slice(value, members[value], parts.get(value)))
    return tuple(made)
