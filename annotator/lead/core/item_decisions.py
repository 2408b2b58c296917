"""The lead's own decisions on whole items: taking them out, and sending them to an expert. Each can be taken back."""

from collections.abc import Iterable

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.lead.core import item_history, settings
from annotator.model.cases import Deed, UnitDeed
from annotator.model.reports import Marked
from annotator.questions.text import check_text
from annotator.store.file import File
from annotator.store.key import item_records, items, ledger, marks, units
from annotator.store.key.items import Item


def named(file: File, name: str) -> Item:
    item = items.named(file, check_text(str(name)))
    if item is None:
        raise InputError(f"{file.path} has no item {quoted(name)}. List them with `annotator items`.")
    return item


def mark(file: File, names: Iterable[str], deed: Deed, reason: str) -> Marked:
    reason = check_text(reason).strip()
    if deed is Deed.EXCLUDED and not reason:
        raise InputError("To exclude an item, give a reason.")
    result = Marked(deed)
    marked = []
    with file.writing():
        form = settings.load(file).form
        for stored in item_records.of_items(file, (named(file, name) for name in dict.fromkeys(names))):
            found = item_history.assemble(form, stored)
            requested = any(record.request is not None for record in found.units)
            wanted = {
                Deed.EXCLUDED: not found.exclusion,
                Deed.INCLUDED: bool(found.exclusion),
                Deed.ESCALATED: not requested,
                Deed.RECALLED: requested,
            }
            if deed is Deed.ESCALATED and not any(record.live and not record.excluded for record in found.units):
                raise InputError(
                    f"The item {quoted(found.item.name)} is excluded, or has no tasks yet. Take it back in, "
                    "or give out tasks first."
                )
            if deed is Deed.INCLUDED and wanted[deed] and any(one.unit.last(UnitDeed.PRACTICE) for one in found.units):
                raise InputError(
                    f"The item {quoted(found.item.name)} is used for practice, where raters are shown its answer. "
                    "Leave it out."
                )
            if not wanted[deed]:
                result.unchanged += 1
                continue
            marks.add(file, found.item.id, deed, reason, len(stored.rulings))
            if deed is Deed.EXCLUDED:
                units.withdraw(file, (task.id for task in found.undone()))
            marked.append(found.item.name)
        if marked:
            ledger.record(file, deed.value, items=marked, reason=reason)
    result.items = len(marked)
    return result
