"""Lists the rulings that stand, and counts what made them necessary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from annotator.base.progress import advance
from annotator.lead.adjudication import gold_rulings
from annotator.lead.core import item_history, routing
from annotator.lead.core.examples import guideline_examples, markdown, ruling_summary
from annotator.model.cases import Cause
from annotator.model.item_search import Disagreement
from annotator.model.rulings import Cost, Costs, StandingRuling
from annotator.stats.finite_population import share_interval
from annotator.store.file import File
from annotator.store.key import items, standing_rulings


def standing(file: File) -> list[StandingRuling]:
    """The latest first."""
    context = routing.context(file)
    every = standing_rulings.of_units(file)
    form = context.settings.form
    held = markdown.found_in(guideline_examples.draft(file))
    found = {}
    numbers = sorted({item for item, _, _ in every})
    for done, dossier in enumerate(item_history.numbered(file, form, numbers)):
        advance(done, len(numbers))
        reopened = {dispute.record.unit.id for dispute in routing.settle(context, dossier).disputes}
        for record in (one for one in dossier.units if one.decisions):
            case = record.unit.id
            order = ruling_summary.order(record)
            ruling = record.decisions[-1].ruling
            found[case] = StandingRuling(
                case,
                record.item,
                form.care.listed(items.task(file, dossier.item, order).headline),
                order,
                ruling.outcome,
                ruling_summary.answers(form, dossier, record),
                ruling.reason,
                record.decisions[-1].expert.name,
                ruling.cause,
                ruling.guideline,
                ruling.created,
                ruling_summary.partings(form, dossier, record),
                reopened=case in reopened,
                changed=record.changed_since(ruling),
                gold=gold_rulings.is_gold(form, dossier, record),
                example=guideline_examples.number_of(record, held),
                undone_tasks=sum(1 for _ in dossier.undone()),
            )
    return [found[unit] for _, unit, _ in reversed(every) if unit in found]


def _ranked(entries: Iterable[tuple[Cause | Disagreement, int]], among: int) -> tuple[Cost, ...]:
    cases = defaultdict(list)
    for what, case in entries:
        cases[what].append(case)
    made = (Cost(what, tuple(own), among, share_interval(len(own), among)) for what, own in cases.items())
    return tuple(sorted(made, key=lambda one: (-len(one.cases), str(one.what))))


def costs(every: Sequence[StandingRuling]) -> Costs:
    caused = [(one.cause, one.case) for one in every if one.cause]
    return Costs(
        len(every),
        _ranked(caused, len(caused)),
        tuple(one.case for one in every if not one.cause),
        _ranked(((parting, one.case) for one in every for parting in one.partings), len(every)),
        tuple(one.case for one in every if not one.partings),
    )
