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
from annotator.store.key import item_records, items, ledger, marks
from annotator.store.key.item_records import ItemRecords
from annotator.store.key.marks import UnitMark

_MERGEABLE = {Reason.DISAGREEMENT, Reason.UNSURE}


class _Trial:
    """One item's waivers, tried in memory: merging a case can open an audit, or a question that depends on it."""

    def __init__(self, context: Context, stored: ItemRecords) -> None:
        self._context = context
        self._stored = stored
        settlement = routing.settle(context, item_history.assemble(context.settings.form, stored))
        cases = {one.record.unit.id: set(one.reasons) <= _MERGEABLE for one in settlement.disputes}
        # An output is merged once every unit that shows it is waived, so those that are no cases are waived too.
        self.waivers = {
            other.unit.id: {"saw": sorted(one.judgment.id for one in other.opinions), "case": other.unit.id in cases}
            for dispute in settlement.disputes
            if cases[dispute.record.unit.id]
            for other in settlement.dossier.related(dispute.record)
            if other.opinions and cases.get(other.unit.id, True)
        }

    def open(self, but: int | None = None) -> int:
        """How many cases the item has under its waivers."""
        added = {unit: [UnitMark(UnitDeed.WAIVED, how, "")] for unit, how in self.waivers.items() if unit != but}
        units = [replace(unit, marks=[*unit.marks, *added.get(unit.id, [])]) for unit in self._stored.units]
        tried = item_history.assemble(self._context.settings.form, replace(self._stored, units=units))
        return len(routing.settle(self._context, tried).disputes)


def _ever_waived(file: File, context: Context) -> Iterable[item_history.ItemHistory]:
    return item_history.numbered(file, context.settings.form, marks.items_with(file, UnitDeed.WAIVED))


def merges(file: File) -> Merges:
    context = routing.context(file)
    names = []
    drawn = 0
    for found in _ever_waived(file, context):
        settlement = routing.settle(context, found)
        disputed = {one.record.unit.id for one in settlement.disputes if one.reasons != (Reason.AUDIT,)}
        for record in found.units:
            mark = record.unit.last(UnitDeed.WAIVED)
            ended = record.excluded or record.unit.id in disputed
            merged = [settlement.verdicts[target].label for target in record.targets] if record.live else []
            merged = [label for label in merged if label.reason == labels.OVER_BUDGET]
            if mark and mark.detail.get("case") and record.waived and not ended and (merged or not record.decisions):
                names.append(record.item)
                drawn += any(label.rule == "draw" for label in merged)
    return Merges(len(names), drawn, tuple(dict.fromkeys(names)))


def set_budget(file: File, budget: int | None) -> Budgeted:
    if budget is not None and (isinstance(budget, bool) or not isinstance(budget, int) or budget < 0):
        raise InputError(f"{quoted(budget)} cannot be a budget of cases. Give a whole number, 0 or more.")
    with file.writing():
        context = routing.context(file)
        for record in [one for found in _ever_waived(file, context) for one in found.units if one.waived]:
            marks.add_to_unit(file, record.unit.id, UnitDeed.WAIVED, saw=None)
        cases = case_list.open_cases(file)
        shown = {case.item: item for case in cases if (item := items.of_unit(file, case.id))}
        trials = {stored.item.name: _Trial(context, stored) for stored in item_records.of_items(file, shown.values())}
        counts = {name: trial.open() for name, trial in trials.items()}
        total = fixed = sum(counts.values())
        for done, case in enumerate(cases):
            advance(done, len(cases))
            if case.id in (trial := trials[case.item]).waivers:
                more = trial.open(but=case.id) - counts[case.item]
                # Going on to cases that cost nothing would keep just those drawn for the audit, and bias it.
                if budget is not None and total + more > budget:
                    break
                del trial.waivers[case.id]
                counts[case.item] = counts[case.item] + more
                total = total + more
        for trial in trials.values():
            if any(how["case"] for how in trial.waivers.values()):
                for unit, how in trial.waivers.items():
                    marks.add_to_unit(file, unit, UnitDeed.WAIVED, **how)
        merged = merges(file)
        ledger.record(file, "budget", budget=budget, open=total, merged=merged.cases, drawn=merged.drawn)
    return Budgeted(budget, total, fixed, merged)
