"""Gives out a small seeded sample of the items first, and extends it later."""

from collections.abc import Iterable

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.lead.assignment import assign_tasks
from annotator.lead.core import settings
from annotator.lead.rounds.records import Sampled
from annotator.model.settings_reader import Section
from annotator.store.file import File
from annotator.store.key import items, ledger, units


def _given(file: File) -> int:
    return len(items.given_out(file) - items.excluded(file))


def _take(file: File, most: int, raters: Iterable[str] | None) -> Sampled:
    """With 0, the plan takes every item, and those that are added later too."""
    table = ledger.settings(file)
    plan = {key: value for key, value in table.get("plan", {}).items() if key != "items"}
    table["plan"] = plan | ({"items": most} if most else {})
    settings.save(file, settings.read(table, str(file.path)))
    assigned = assign_tasks.assign(file, raters, rebalance=False)
    return Sampled(_given(file), items.count(file) - len(items.excluded(file)), assigned)


def start(file: File, size: int, raters: Iterable[str] | None) -> Sampled:
    size = Section({"items": size}, "The pilot").whole("items", least=1)
    with file.writing():
        plan = settings.load(file).plan
        if plan.overlap < 2 or not plan.overlap_share:
            raise InputError("A pilot measures agreement, so units need two raters. Raise `overlap` in the plan.")
        if not units.begun(file):
            units.clear(file)
        elif (given := _given(file)) > size:
            raise InputError(
                f"Work has begun on a sample of {count(given, 'item')}, which cannot shrink. "
                "The forecast works on whatever has come back."
            )
        ledger.record(file, "pilot", size=size)
        done = _take(file, size, raters)
        if plan.overlap_share < 1:
            done.assigned.notices.append(
                f"Only about {plan.overlap_share:.0%} of the items get a second rater, and agreement rests on those."
            )
        return done


def extend(file: File, more: int | None) -> Sampled:
    """By so many items, or else to all."""
    if more is not None:
        more = Section({"items": more}, "The extension").whole("items", least=1)
    with file.writing():
        if not settings.load(file).plan.items:
            raise InputError("The plan takes every item already, so there is no sample to extend.")
        size = 0 if more is None else _given(file) + more
        ledger.record(file, "extend_sample", size=size or "all")
        return _take(file, size, None)
