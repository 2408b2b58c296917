"""Erases a rater or items on request, so that nothing of them is left in the study's file."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.base.words import count, listed
from annotator.lead.assignment import assign_tasks
from annotator.lead.core import item_decisions, raters
from annotator.lead.core.redaction.mentions import PROSE, Mentions
from annotator.lead.history import remaining_copies
from annotator.lead.history.example_erasure import Examples
from annotator.lead.history.remaining_copies import CopySearch
from annotator.model.history import Erasure
from annotator.model.tasks import Rater, media_in_guideline
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.key import (
    cache_blocks,
    corrections,
    erasure_queries,
    free_text,
    hubs,
    items,
    ledger,
    released,
    remedies,
    source_layouts,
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


def _effects_elsewhere(file: File, edits: Edits, unchanged: int) -> Iterator[str]:
    """Say what happens to the hub and to other texts. `unchanged` counts the mentions that have to stay."""
    if hubs.exists(file):
        yield "The next sync deletes it from the hub. It stays in the packets on raters' and experts' own computers."
    if reworded := sum(old.place in PROSE for old, _ in edits):
        yield f"It is also taken out of {count(reworded, 'other text')}: notes, reasons or guideline versions."
    if unchanged:
        yield (
            f"The name also appears in {count(unchanged, 'place')} among items, answers and settings, which are not "
            "changed. Search for it under Data > Items."
        )


def _rewrite_texts(file: File, edits: Edits) -> None:
    for old, new in edits:
        free_text.rewrite(file, old, new)
    Tombstones(file).add(TombstoneKind.NOTE, (old.key for old, _ in edits if old.place is TextColumn.NOTE))
    cache_blocks.clear(file)
    file.need_sweep()


def _sweep(file: File, erasure: Erasure, more: Iterable[str]) -> Erasure:
    """Rewrite the file so that no freed page keeps what was erased, and return the finished erasure."""
    effects = [*erasure.effects, *more]
    if not file.sweep():
        effects.append(_UNSWEPT)
    return replace(erasure, done=True, effects=tuple(effects))


def _rater_effects(file: File, work: ErasedWork) -> Iterator[str]:
    if work.judgments:
        yield "Labels and figures are made without their judgments, and their tasks are offered to the team again."
    if work.rulings:
        yield "The cases that they decided open again, and their audits no longer count."
    if saw := erasure_queries.rulings_that_saw(file, work):
        yield f"Rulings by others that saw their judgments stand, as those experts' own decisions: {saw:,}."
    yield "Their packets are refused from then on, and an import leaves their rows out."


def _rater_search(file: File, rater: Rater, work: ErasedWork, examples: Examples) -> CopySearch:
    def holds_rater(other: File) -> bool:
        return any(listed_rater.id == rater.id for listed_rater in open_half.raters(other)) or examples.shown_in(other)

    worked = bool(work.judgments or work.rulings)
    return CopySearch(
        in_study=holds_rater,
        in_packet=holds_rater,
        ids={rater.id},
        raters=None if examples.shown_in(file) else [rater.name],
        in_export=lambda what: worked and what != "items",
        sources=erasure_queries.source_files(file, work, ()),
        releases=released.versions_with(file, released.worked_on(file, work.tasks)),
    )


def _reassign(file: File) -> list[str]:
    """Offer the erased rater's units to the team, and say what came of it."""
    if not any(rater.active for rater in open_half.raters(file)):
        return []
    try:
        return [str(assign_tasks.assign(file, None, rebalance=False))]
    except InputError as error:  # Too small a team must not stand in the way of an erasure.
        return [Message("No tasks were given out. {0}", str(error))]


def erase_rater(file: File, name: str, *, dry_run: bool) -> Erasure:
    """Erase a rater or an expert with all their work, or with `dry_run` only say what would go."""
    with nullcontext() if dry_run else file.writing():
        rater = raters.named(file, name)
        work = erasure_queries.of_rater(file, rater.id)
        mentions = Mentions.of_rater(file, rater)
        erased_tasks = set(work.tasks)
        examples = Examples.of_rulings(file, work)
        edits = list(mentions.edits(file, erased_tasks, examples.without))
        effects = (
            *_rater_effects(file, work),
            *examples.effects(erasure_queries.guideline_texts(file)),
            *_effects_elsewhere(file, edits, mentions.in_material(file, erased_tasks, ())),
        )
        counts = {"rater": 1} | _counts(work)
        copies = remaining_copies.find(file, _rater_search(file, rater, work, examples))
        erasure = Erasure(done=False, counts=counts, effects=effects, copies=copies)
        if dry_run:
            return erasure
        ledger.record(file, "erase", counts=counts)
        _rewrite_texts(file, edits)
        released.forget_labels(file, released.worked_on(file, work.tasks))
        erasure_queries.drop_rater(file, rater.id, work)
        barred = Tombstones(file)
        barred.add(TombstoneKind.NAME, [rater.name])
        barred.add(TombstoneKind.RATER, [rater.id])
        reassignment = _reassign(file) if work.queued or work.judgments else []
        # Whoever erases may be the erased, and so have signed the last entries.
        _rewrite_texts(file, list(mentions.signatures(file)))
    return _sweep(file, erasure, reassignment)


def _items_search(file: File, erased_items: list[Item], work: ErasedWork, examples: Examples) -> CopySearch:
    numbers = [item.id for item in erased_items]
    return CopySearch(
        in_study=lambda other: any(items.exists(other, item.name) for item in erased_items),
        in_packet=lambda packet: erasure_queries.holds_any(packet, work) or examples.shown_in(packet),
        ids=set(work.tasks),
        raters=None if examples.shown_in(file) else erasure_queries.holders(file, work),
        in_export=lambda _: True,
        sources=erasure_queries.source_files(file, work, numbers),
        releases=released.versions_with(file, numbers),
    )


def _item_effects(twins: list[str], shared: int) -> Iterator[str]:
    yield "Its labels leave every figure. Adding the same file again, or collecting an old packet, leaves it out."
    if twins:
        yield f"Other items show the same fields, and stay: {listed(dict.fromkeys(twins), 5)}."
    if shared:
        yield f"Media that another item or the guideline shows too, and that stay: {shared:,}."


def erase_items(file: File, names: Iterable[str], *, dry_run: bool) -> Erasure:
    """Erase items with their outputs, media and judgments, or with `dry_run` only say what would go."""
    with nullcontext() if dry_run else file.writing():
        erased_items = [item_decisions.named(file, name) for name in dict.fromkeys(map(str, names))]
        if not erased_items:
            raise InputError("No item is named. Give the id of each item to erase.")
        numbers = [item.id for item in erased_items]
        work = erasure_queries.of_items(file, numbers)
        content_ids = erasure_queries.contents_of(file, numbers)
        erased_tasks = set(work.tasks)
        mentions = Mentions.of_items(erased_items)
        examples = Examples.of_items(file, numbers, content_ids)
        edits = list(mentions.edits(file, erased_tasks, examples.without))
        texts = erasure_queries.guideline_texts(file)
        remaining = [examples.without(text) for text in texts]
        in_examples = {*media_in_guideline("\n".join(texts))} - {*media_in_guideline("\n".join(remaining))}
        media = erasure_queries.media_of(file, content_ids) | in_examples
        unused = erasure_queries.unused(file, media, content_ids, remaining)
        originals = {item.name: remedies.as_added(file, item).content for item in erased_items}
        twins = {name: erasure_queries.twins(file, content, numbers) for name, content in originals.items()}
        own_places = {(TextColumn.CONTENT, content) for content in content_ids}
        own_places |= {(TextColumn.ITEM, number) for number in numbers}
        own_places |= {
            (TextColumn.OUTPUT_DETAILS, output.id) for item in erased_items for output in item.outputs.values()
        }
        effects = (
            *_item_effects([twin for of_item in twins.values() for twin in of_item], len(media - unused)),
            *examples.effects(texts),
            *_effects_elsewhere(file, edits, mentions.in_material(file, erased_tasks, own_places)),
        )
        outputs = sum(len(item.outputs) for item in erased_items)
        counts = {"item": len(erased_items), "output": outputs, "media file": len(unused)} | _counts(work)
        copies = remaining_copies.find(file, _items_search(file, erased_items, work, examples))
        erasure = Erasure(done=False, counts=counts, effects=effects, copies=copies)
        if dry_run:
            return erasure
        ledger.record(file, "erase", counts=counts)
        _rewrite_texts(file, edits)
        barred = Tombstones(file)
        barred.add(TombstoneKind.ITEM, originals)
        barred.add(TombstoneKind.TASK, work.tasks)
        for name, content in originals.items():
            if not twins[name] and (fields := contents.body(file, content)):
                barred.add(TombstoneKind.FIELDS, [fields], item=name)
        for item in erased_items:
            for content in corrections.earlier_fields(file, item.id):
                if not erasure_queries.twins(file, content, numbers) and (fields := contents.body(file, content)):
                    barred.add(TombstoneKind.FIELDS, [fields], item=item.name)
        tombstones.keep_numbers(file)
        released.forget_items(file, numbers)
        source_layouts.forget_items(file, numbers)
        erasure_queries.drop_items(file, numbers, work)
        erasure_queries.drop_media(file, unused)
    return _sweep(file, erasure, ())
