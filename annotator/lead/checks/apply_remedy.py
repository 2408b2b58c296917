"""Applies a remedy to a problem, and takes it back. What raters have been given never changes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.progress import advance
from annotator.base.words import count, listed
from annotator.lead.assignment import suggestions
from annotator.lead.checks import masked_parts, pii_detection
from annotator.lead.checks.checked_content import ContentChange, ItemContent, Material, Problem
from annotator.lead.core import hidden_parts, item_decisions, settings
from annotator.lead.core.settings import Settings
from annotator.media.registry import MEDIA_KINDS
from annotator.model.cases import Deed
from annotator.model.findings import Remedied, Remedy
from annotator.model.settings import MarkUnit
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import item_scan, items, remedies
from annotator.store.key.remedies import RemedyRecord, Swap

_PAST_TENSE = {
    Remedy.MASK: "Masked",
    Remedy.LEVEL: "Levelled",
    Remedy.REENCODE: "Re-encoded",
    Remedy.EXCLUDE: "Excluded",
    Remedy.ACCEPT: "Accepted",
}
_IN_USE = "sent in a packet, begun or judged"


class InUseError(InputError):
    """A remedy can change nothing, since raters have been given all of its items."""


def apply(material: Material, problem: Problem, remedy: Remedy) -> Remedied:
    """Apply a remedy to a problem's items, and record it."""
    file = material.file
    finding = problem.finding()
    swaps: list[Swap] = []
    detail: dict[str, Any] = {"message": finding.message}
    left: list[str] = []
    if remedy is Remedy.ACCEPT:
        done = list(finding.items)
        detail["places"] = sorted({hit.part.place for hit in problem.hits})
    elif remedy is Remedy.EXCLUDE:
        done = list(dict.fromkeys(hit.part.item_id for hit in problem.hits if not hit.spared))
        item_decisions.mark(file, done, Deed.EXCLUDED, f"Found by check: {problem.kind.replace('_', ' ')}.")
    else:
        change = problem.reencoding if remedy is Remedy.REENCODE else problem.change
        assert change
        swaps, left = _change(file, (hit.part for hit in problem.hits), change)
        if not swaps:
            cure = "Exclude them, or accept the finding."
            if problem.id in pii_detection.FAULTS_BY_FINDING:
                cure = Cure(
                    "Mask them in releases, under Export > Release or with `release --mask {0}`.",
                    problem.kind,
                    window="Mask them in releases, under Export > Release.",
                )
            reason = (
                f"Nothing can be {_PAST_TENSE[remedy].lower()}: {count(len(left), 'item')} ({listed(left, 5)}) "
                f"must stay as raters got them, since they were {_IN_USE}."
            )
            raise InUseError(joined([reason, cure]))
        done = item_scan.names(file, list(dict.fromkeys(swap.item for swap in swaps)))
        # Where spans are asked for, exports give what the mask made, so that the spans fit.
        is_marked = remedy is Remedy.MASK and material.has_marks_in(MarkUnit.CHARACTERS)
        detail["moves_marks"] = change.moves_marks and not is_marked
        if change.moves_marks and is_marked:
            detail["is_marked"] = True
    number = remedies.add(file, problem.id, remedy, swaps, items=done, **detail)
    notices = hidden_parts.refresh(file, material.settings.form)
    if swaps:
        suggestions.refresh(file, material.settings)
    sentence = f"{_PAST_TENSE[remedy]} {count(len(done), 'item')}."
    if detail.get("is_marked"):
        sentence += " Spans count in the masked runs, so exports give those."
    if left:
        sentence += f" Left as raters got them, since they were {_IN_USE}: {listed(left, 5)}."
    if notices:
        sentence = joined([sentence, *notices])
    return Remedied(number, remedy, tuple(done), tuple(left), sentence)


def _change(file: File, parts: Iterable[ItemContent], change: ContentChange) -> tuple[list[Swap], list[str]]:
    """Store the changed contents. Return the swaps, and the ids of the items that keep an old content."""
    by_item: dict[int, dict[str, ItemContent]] = defaultdict(dict)
    for part in parts:
        by_item[part.item][part.place] = part
    swaps = []
    left = []
    for done, (item, places) in enumerate(by_item.items()):
        advance(done, len(by_item))
        used = remedies.in_use(file, item)
        free = [part for part in places.values() if part.content not in used]
        if len(free) < len(places):
            left.append(next(iter(places.values())).item_id)
            if change.whole:
                continue
        changed = [(part, change.make(part)) for part in free]
        for part, new in changed:
            if part.output is not None:
                swaps.append(Swap(item, part.output, part.content, masked_parts.add(file, part.content, new)))
        fields = {part.name: new for part, new in changed if part.output is None}
        if fields:  # All of an item's fields are stored as one content.
            before = next(part.content for part in free if part.output is None)
            swaps.append(Swap(item, None, before, masked_parts.add(file, before, contents.body(file, before) | fields)))
    return swaps, left


def undo(file: File, study_settings: Settings, record: RemedyRecord) -> Remedied:
    """Take a remedy back. Refuse if raters have what it made, or a later remedy rests on it."""
    names: list[str] = record.detail["items"]
    if record.remedy is Remedy.EXCLUDE:
        item_decisions.mark(file, names, Deed.INCLUDED, "")
    swaps = remedies.swaps_of(file, record.number)
    shown = {swap.after for swap in swaps}
    used = list(dict.fromkeys(swap.item for swap in swaps if swap.after in remedies.in_use(file, swap.item)))
    if used:
        reason = (
            f"Remedy {record.number} cannot be undone: {listed(item_scan.names(file, used), 5)} must stay as "
            f"raters got them, since they were {_IN_USE}."
        )
        cure = Cure(
            "`annotator export STUDY items` gives the originals.", window="An export of the items gives the originals."
        )
        raise InputError(joined([reason, cure]))
    for later in reversed(remedies.standing(file)):
        if later.number > record.number and any(swap.before in shown for swap in remedies.swaps_of(file, later.number)):
            raise InputError(f"Remedy {later.number} changed the same items afterwards. Undo that one first.")
    remedies.undo(file, record)
    hidden_parts.refresh(file, study_settings.form)
    if swaps:
        suggestions.refresh(file, study_settings)
    scope = f" for {count(len(names), 'item')}" if names else ""
    sentence = f"Undid remedy {record.number} ({record.remedy}){scope}."
    if record.remedy is Remedy.EXCLUDE and items.given_out(file):
        cure = Cure("The next `assign` gives their tasks out again.", window="“Give out tasks” gives them out again.")
        sentence = joined([sentence, cure])
    return Remedied(record.number, record.remedy, tuple(names), (), sentence)


def guard_marks(file: File, units: Mapping[str, MarkUnit | None]) -> None:
    """Refuse questions, given by name, whose marks would not fit the originals that exports give."""
    for record in remedies.standing(file):
        outputs = settings.load(file).form.outputs
        moved = {Remedy.MASK: MarkUnit.CHARACTERS}
        if outputs and outputs.kind.is_media:
            moved[Remedy.LEVEL] = MEDIA_KINDS[outputs.kind].mark_unit
        placed = [name for name, unit in units.items() if unit and unit is moved.get(record.remedy)]
        if placed and record.detail["moves_marks"]:
            reason = f"Marks for {listed(placed)} would not fit the originals, since a remedy moved what is marked."
            cure = Cure(
                "Undo it first, with `annotator remedy STUDY --undo {0}`.",
                record.number,
                window="Undo it first, on the Checks tab.",
            )
            raise InputError(joined([reason, cure]))
