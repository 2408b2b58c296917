"""Erases a rater or items on request, so that nothing of them is left in the study's file."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.words import count, listed, quoted
from annotator.lead.assignment import assign_tasks
from annotator.lead.core import item_decisions, raters
from annotator.lead.core.redaction.mentions import PROSE, Mentions
from annotator.lead.history import remaining_copies
from annotator.lead.history.example_erasure import Examples
from annotator.lead.history.remaining_copies import Sought
from annotator.model.history import Erasure
from annotator.model.tasks import Rater, media_in_guideline
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.key import (
    cache_blocks,
    erasure_queries,
    free_text,
    hubs,
    items,
    ledger,
    released,
    remedies,
    tombstones,
)
from annotator.store.key.erasure_queries import ErasedWork
from annotator.store.key.free_text import StoredText, TextColumn
from annotator.store.key.items import Item
from annotator.store.key.tombstones import TombstoneKind, Tombstones

Edits = list[tuple[StoredText, str]]
_UNSWEPT = (
    "The file could not be rewritten just now, so stale pieces may be left in it. That is made good when it is next "
    "opened, given as much free space as it takes."
)


def _counts(work: ErasedWork) -> dict[str, int]:
    return {"judgment": work.judgments, "draft": work.drafts, "ruling": work.rulings, "task": work.queued}


def _elsewhere(file: File, edits: Edits, left: int) -> Iterator[str]:
    if hubs.exists(file):
        yield "The next sync deletes it from the hub. It stays in the packets on raters' and experts' own computers."
    if reworded := sum(old.place in PROSE for old, _ in edits):
        yield f"It is also taken out of {count(reworded, 'other text')}: notes, reasons or guideline versions."
    if left:
        yield (
            f"The name also stands in {count(left, 'place')} among items, answers and settings, which are not "
            "changed. Search for it on the Items page."
        )


def _apply(file: File, edits: Edits) -> None:
    for old, new in edits:
        free_text.rewrite(file, old, new)
    Tombstones(file).add(TombstoneKind.NOTE, (old.key for old, _ in edits if old.place is TextColumn.NOTE))
    cache_blocks.clear(file)
    file.need_sweep()


def _finished(file: File, erasure: Erasure, more: Iterable[str]) -> Erasure:
    return replace(erasure, done=True, effects=(*erasure.effects, *more, *[_UNSWEPT] * (not file.sweep())))


def _rater_effects(file: File, work: ErasedWork) -> Iterator[str]:
    if work.judgments:
        yield "Labels and figures are made without their judgments, and their units are offered to the team again."
    if work.rulings:
        yield "The cases that they ruled on open again, and their audits no longer count."
    if saw := erasure_queries.rulings_that_saw(file, work):
        yield f"Rulings by others that saw their judgments stand, as those experts' own decisions: {saw:,}."
    yield "Their packets are refused from then on, and an import leaves their rows out."


def _rater_sought(file: File, rater: Rater, work: ErasedWork, examples: Examples) -> Sought:
    def knows(other: File) -> bool:
        return any(one.id == rater.id for one in open_half.raters(other)) or examples.shown_in(other)

    worked = bool(work.judgments or work.rulings)
    sources = erasure_queries.source_files(file, work, ())
    holders = None if examples.shown_in(file) else [rater.name]
    versions = released.versions_with(file, released.worked_on(file, work.tasks))
    return Sought(knows, knows, holders, lambda what: worked and what != "items", sources, versions)


def _deal(file: File) -> list[str]:
    if not any(one.active for one in open_half.raters(file)):
        return []
    try:
        return [str(assign_tasks.assign(file, None, rebalance=False))]
    except InputError as error:  # Too small a team must not stand in the way of an erasure.
        return [f"No tasks were given out. {error}"]


def rater(file: File, name: str, *, dry_run: bool) -> Erasure:
    with nullcontext() if dry_run else file.writing():
        found = raters.named(file, name)
        work = erasure_queries.of_rater(file, found.id)
        mentions = Mentions.of_rater(file, found)
        going = set(work.tasks)
        examples = Examples.of_rulings(file, work)
        edits = list(mentions.edits(file, going, examples.without))
        effects = (
            *_rater_effects(file, work),
            *examples.effects(erasure_queries.guideline_texts(file)),
            *_elsewhere(file, edits, mentions.in_material(file, going, ())),
        )
        counts = {"rater": 1} | _counts(work)
        erasure = Erasure(
            False, counts, effects, remaining_copies.find(file, _rater_sought(file, found, work, examples))
        )
        if dry_run:
            return erasure
        ledger.record(file, "erase", counts=counts)
        _apply(file, edits)
        released.forget_labels(file, released.worked_on(file, work.tasks))
        erasure_queries.drop_rater(file, found.id, work)
        kept = Tombstones(file)
        kept.add(TombstoneKind.NAME, [found.name])
        kept.add(TombstoneKind.RATER, [found.id])
        dealt = _deal(file) if work.queued or work.judgments else []
        # Whoever erases may be the erased, and so have signed the last entries.
        _apply(file, list(mentions.signatures(file)))
    return _finished(file, erasure, dealt)


def _items_sought(file: File, found: list[Item], work: ErasedWork, examples: Examples) -> Sought:
    return Sought(
        lambda other: any(items.exists(other, item.name) for item in found),
        lambda packet: erasure_queries.holds_any(packet, work) or examples.shown_in(packet),
        None if examples.shown_in(file) else erasure_queries.holders(file, work),
        lambda _: True,
        erasure_queries.source_files(file, work, [item.id for item in found]),
        released.versions_with(file, [item.id for item in found]),
    )


def _item_effects(twins: list[str], shared: int) -> Iterator[str]:
    yield "Its labels leave every figure. Adding the same file again, or collecting an old packet, leaves it out."
    if twins:
        yield f"Other items show the same fields, and stay: {listed(dict.fromkeys(twins), 5)}."
    if shared:
        yield f"Media that another item or the guideline shows too, and that stay: {shared:,}."


def some_items(file: File, names: Iterable[str], *, dry_run: bool) -> Erasure:
    with nullcontext() if dry_run else file.writing():
        found = [item_decisions.named(file, name) for name in dict.fromkeys(map(str, names))]
        if not found:
            raise InputError("No item is named. Give the id of each item to erase.")
        numbers = [item.id for item in found]
        work = erasure_queries.of_items(file, numbers)
        held = erasure_queries.contents_of(file, numbers)
        going = set(work.tasks)
        mentions = Mentions.of_items(found)
        examples = Examples.of_items(file, numbers, held)
        edits = list(mentions.edits(file, going, examples.without))
        texts = erasure_queries.guideline_texts(file)
        remaining = [examples.without(text) for text in texts]
        in_examples = {*media_in_guideline("\n".join(texts))} - {*media_in_guideline("\n".join(remaining))}
        media = erasure_queries.media_of(file, held) | in_examples
        unused = erasure_queries.unused(file, media, held, remaining)
        originals = {item.name: remedies.as_added(file, item).content for item in found}
        twins = {name: erasure_queries.twins(file, content, numbers) for name, content in originals.items()}
        own = {(TextColumn.CONTENT, one) for one in held} | {(TextColumn.ITEM, one) for one in numbers}
        effects = (
            *_item_effects([one for same in twins.values() for one in same], len(media - unused)),
            *examples.effects(texts),
            *_elsewhere(file, edits, mentions.in_material(file, going, own)),
        )
        outputs = sum(len(item.outputs) for item in found)
        counts = {"item": len(found), "output": outputs, "media file": len(unused)} | _counts(work)
        erasure = Erasure(
            False, counts, effects, remaining_copies.find(file, _items_sought(file, found, work, examples))
        )
        if dry_run:
            return erasure
        ledger.record(file, "erase", counts=counts)
        _apply(file, edits)
        kept = Tombstones(file)
        kept.add(TombstoneKind.ITEM, originals)
        kept.add(TombstoneKind.TASK, work.tasks)
        for name, content in originals.items():
            if not twins[name] and (fields := contents.body(file, content)):
                kept.add(TombstoneKind.FIELDS, [fields], item=name)
        tombstones.keep_numbers(file)
        released.forget_items(file, numbers)
        erasure_queries.drop_items(file, numbers, work)
        erasure_queries.drop_media(file, unused)
    return _finished(file, erasure, ())


def allow(file: File, name: str) -> None:
    """Lets an erased name or id come in again. The erased packets and tasks stay refused."""
    with file.writing():
        kept = Tombstones(file)
        kinds = [kind for kind in (TombstoneKind.NAME, TombstoneKind.ITEM) if kept.has(kind, name)]
        if not kinds:
            raise InputError(f"No rater or item {quoted(name)} is barred by an erasure. Check the spelling.")
        for kind in kinds:
            kept.lift(kind, name)
        ledger.record(file, "allow")
