"""Keeps the most doubtful cases for the experts, and has the rest merged."""

from collections.abc import Iterable
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.adjudication import case_list
from annotator.lead.core import item_history, labels, routing
from annotator.lead.core.context import Context
from annotator.model.cases import Reason, UnitDeed
from annotator.model.experts import Budgeted, Merges
from annotator.store.file import File
from annotator.store.key import item_records, items, lead_decisions, ledger
from annotator.store.key.item_records import ItemRecords
from annotator.store.key.lead_decisions import UnitMark

_MERGEABLE = {Reason.DISAGREEMENT, Reason.UNSURE}


class _Trial:
    """One item's waivers, tried in memory: merging a case can open an audit, or a question that depends on it."""

    def __init__(self, context: Context, stored: ItemRecords) -> None:
        self._context = context
        self._stored = stored
        settlement = routing.settle(context, item_history.assemble(context.settings.form, stored))
        mergeable = {dispute.record.unit.id: set(dispute.reasons) <= _MERGEABLE for dispute in settlement.disputes}
        self.waivers: dict[int, dict[str, object]] = {}  # The details of each unit's WAIVED mark.
        for dispute in settlement.disputes:
            if not mergeable[dispute.record.unit.id]:
                continue
            # An output is merged once every unit that shows it is waived, so those that are no cases are waived too.
            for other in settlement.history.related(dispute.record):
                if other.opinions and mergeable.get(other.unit.id, True):
                    judgment_ids = sorted(opinion.judgment.id for opinion in other.opinions)
                    self.waivers[other.unit.id] = {"saw": judgment_ids, "case": other.unit.id in mergeable}

    def open_cases(self, without: int | None = None) -> int:
        """Count the cases that the item has under its waivers, leaving out the waiver of one unit."""
        added = {
            unit: [UnitMark(UnitDeed.WAIVED, detail, "")] for unit, detail in self.waivers.items() if unit != without
        }
        units = [replace(unit, marks=[*unit.marks, *added.get(unit.id, [])]) for unit in self._stored.units]
        tried = item_history.assemble(self._context.settings.form, replace(self._stored, units=units))
        return len(routing.settle(self._context, tried).disputes)


def _ever_waived(file: File, context: Context) -> Iterable[item_history.ItemHistory]:
    return item_history.numbered(file, context.settings.form, lead_decisions.items_with(file, UnitDeed.WAIVED))


def merges(file: File) -> Merges:
    """Count the cases that were merged because they lay outside the budget."""
    context = routing.context(file)
    merged_items = []
    drawn = 0
    for history in _ever_waived(file, context):
        settlement = routing.settle(context, history)
        disputed = {dispute.record.unit.id for dispute in settlement.disputes if dispute.reasons != (Reason.AUDIT,)}
        for record in history.units:
            mark = record.unit.last(UnitDeed.WAIVED)
            ended = record.excluded or record.unit.id in disputed
            merged = [settlement.verdicts[target].label for target in record.targets] if record.live else []
            merged = [label for label in merged if label.reason == labels.OVER_BUDGET]
            if mark and mark.detail.get("case") and record.waived and not ended and (merged or not record.decisions):
                merged_items.append(record.item)
                drawn += any(label.rule == "draw" for label in merged)
    return Merges(len(merged_items), drawn, tuple(dict.fromkeys(merged_items)))


def set_budget(file: File, budget: int | None) -> Budgeted:
    """Keep up to `budget` cases open, the most doubtful first, and have the rest merged. None lifts the budget."""
    if budget is not None and (isinstance(budget, bool) or not isinstance(budget, int) or budget < 0):
        raise InputError(f"{quoted(budget)} cannot be a budget of cases. Give a whole number, 0 or more.")
    with file.writing():
        context = routing.context(file)
        waived = [record for history in _ever_waived(file, context) for record in history.units if record.waived]
        for record in waived:
            lead_decisions.add_to_unit(file, record.unit.id, UnitDeed.WAIVED, saw=None)
        cases = case_list.open_cases(file)
        case_items = items.numbers_of_units(file, (case.id for case in cases))
        trials = {stored.item.name: _Trial(context, stored) for stored in item_records.numbered(file, case_items)}
        counts = {name: trial.open_cases() for name, trial in trials.items()}
        fixed = sum(counts.values())  # The cases that stay open under any budget.
        total = fixed
        for done, case in enumerate(cases):
            advance(done, len(cases))
            trial = trials[case.item]
            if case.id in trial.waivers:
                more = trial.open_cases(without=case.id) - counts[case.item]
                # Going on to cases that cost nothing would keep just those drawn for the audit, and bias it.
                if budget is not None and total + more > budget:
                    break
                del trial.waivers[case.id]
                counts[case.item] += more
                total += more
        for trial in trials.values():
            if any(detail["case"] for detail in trial.waivers.values()):
                for unit, detail in trial.waivers.items():
                    lead_decisions.add_to_unit(file, unit, UnitDeed.WAIVED, **detail)
        merged = merges(file)
        ledger.record(file, "budget", budget=budget, open=total, merged=merged.cases, drawn=merged.drawn)
    return Budgeted(budget, total, fixed, merged)
