"""Lists the rulings that stand, and counts what made them necessary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from annotator.base.progress import advance
from annotator.lead.core import gold, item_history, routing
from annotator.lead.core.examples import guideline_examples, markdown, ruling_summary
from annotator.model.cases import Cause
from annotator.model.item_search import Disagreement
from annotator.model.rulings import Cost, Costs, StandingRuling
from annotator.stats.finite_population import share_interval
from annotator.store.file import File
from annotator.store.key import items, standing_rulings


def standing(file: File) -> list[StandingRuling]:
    """Return the last ruling on each case that has one, the latest first."""
    context = routing.context(file)
    ruled_units = standing_rulings.of_units(file)
    form = context.settings.form
    in_draft = markdown.found_in(guideline_examples.draft(file))
    by_case = {}
    numbers = sorted({item for item, _, _ in ruled_units})
    for done, history in enumerate(item_history.numbered(file, form, numbers)):
        advance(done, len(numbers))
        reopened = {dispute.record.unit.id for dispute in routing.settle(context, history).disputes}
        for record in history.units:
            if not record.decisions:
                continue
            case = record.unit.id
            order = ruling_summary.order(record)
            ruling = record.decisions[-1].ruling
            by_case[case] = StandingRuling(
                case=case,
                item=record.item,
                headline=form.care.listed(items.task(file, history.item, order).headline),
                order=order,
                outcome=ruling.outcome,
                answers=ruling_summary.answers(form, history, record),
                reason=ruling.reason,
                expert=record.decisions[-1].expert.name,
                cause=ruling.cause,
                guideline=ruling.guideline,
                created=ruling.created,
                partings=ruling_summary.seen_disagreements(form, history, record),
                reopened=case in reopened,
                changed=record.changed_since(ruling),
                gold=gold.is_from_ruling(form, history.item, record),
                example=guideline_examples.number_of(record, in_draft),
                undone_tasks=sum(1 for _ in history.undone()),
            )
    return [by_case[unit] for _, unit, _ in reversed(ruled_units) if unit in by_case]


def _ranked(entries: Iterable[tuple[Cause | Disagreement, int]], among: int) -> tuple[Cost, ...]:
    """Group cases by what made them necessary, the most frequent first."""
    cases = defaultdict(list)
    for what, case in entries:
        cases[what].append(case)
    ranking = (
        Cost(what, tuple(its_cases), among, share_interval(len(its_cases), among)) for what, its_cases in cases.items()
    )
    return tuple(sorted(ranking, key=lambda cost: (-len(cost.cases), str(cost.what))))


def costs(rulings: Sequence[StandingRuling]) -> Costs:
    """Count the causes, and the pairs of confused answers, behind some rulings."""
    caused = [(ruling.cause, ruling.case) for ruling in rulings if ruling.cause]
    confused = [(disagreement, ruling.case) for ruling in rulings for disagreement in ruling.partings]
    return Costs(
        rulings=len(rulings),
        causes=_ranked(caused, len(caused)),
        without_cause=tuple(ruling.case for ruling in rulings if not ruling.cause),
        pairs=_ranked(confused, len(rulings)),
        without_pair=tuple(ruling.case for ruling in rulings if not ruling.partings),
    )
