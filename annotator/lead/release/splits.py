"""Allocates groups of items to splits, in a seeded order. A group that was released stays in its split."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import quoted, suggestion
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.model.releases import ReleaseOptions
from annotator.model.values import to_json
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items, ledger, released, remedies

BY_ITEM = "id"


@dataclass(frozen=True, slots=True)
class SplitAssignment:
    """An item's split, and the group that it went there with."""

    split: str
    group: str | None  # None where the item lacks the column, and is a group of its own.


def columns(file: File, form: Form) -> list[str]:
    """Return the columns that items can be grouped by."""
    keys = sorted({key for item in items.every(file) for key in item.metadata})
    return list(dict.fromkeys([BY_ITEM, *keys, *(field.name for field in form.fields)]))


def _as_group(value: object) -> str | None:
    """Return an item's value in a column as text, or None if it has none."""
    if isinstance(value, float) and value.is_integer():  # One file says 7 where another says 7.0 or "7".
        value = int(value)
    if value is None:
        return None
    text = value.strip() if isinstance(value, str) else to_json(value)
    return text or None


def _groups(file: File, form: Form, column: str) -> Iterator[tuple[int, str, str | None]]:
    """Yield the number, the id and the group of each item."""
    is_field = any(field.name == column for field in form.fields)
    if column == BY_ITEM and not is_field:
        names = results_cache.read(file, CacheTable.NAMES)[CacheTable.NAMES]
        for number, name in zip(names.items.tolist(), names.columns[0].values(), strict=True):
            yield number, name, _as_group(name)
        return
    for item in remedies.originals(file, items.every(file)):
        advance()
        cells = contents.body(file, item.content) if is_field else item.metadata
        yield item.id, item.name, _as_group(cells.get(column))


def recipe(options: ReleaseOptions) -> str:
    """Return a hash of how items are split. Releases with the same one keep their groups in place."""
    shares = sorted((name, round(share, 9)) for name, share in options.shares.items())
    return hashlib.sha256(to_json([options.split_by or BY_ITEM, shares]).encode()).hexdigest()[:16]


def _earlier_splits(file: File, options: ReleaseOptions) -> dict[int, str]:
    """Return each item's split in the last release with the same recipe that held it."""
    versions = {
        detail["version"] for _, detail in ledger.details(file, "release") if detail.get("recipe") == recipe(options)
    }
    return {row.item: row.split for version in sorted(versions) for row in released.of_version(file, version).values()}


def _allocate(sizes: Mapping[str, int], kept: Mapping[str, str], shares: Mapping[str, float]) -> dict[str, str]:
    """Give each new group, in order, to an empty split, or else to the one furthest behind its share."""
    split_of = dict(kept)
    filled = dict.fromkeys(sorted(shares), 0)
    for group, split in kept.items():
        filled[split] += sizes[group]
    for group, size in sizes.items():
        if group not in split_of:
            _, _, split = min((taken > 0, (taken + size / 2) / shares[name], name) for name, taken in filled.items())
            split_of[group] = split
            filled[split] += size
    return split_of


def assign(file: File, form: Form, options: ReleaseOptions) -> dict[int, SplitAssignment]:
    """Return the split of each item by the item's number, also for excluded items."""
    column = options.split_by or BY_ITEM
    if column != BY_ITEM and column not in (known := columns(file, form)):
        raise InputError(f"No item has a column {quoted(column)} to split by. {suggestion(column, known)}")
    if len(options.shares) == 1:
        [split] = options.shares
        return {item: SplitAssignment(split, group) for item, _, group in _groups(file, form, column)}
    groups = {}
    keys = {}
    for item, name, group in _groups(file, form, column):
        groups[item] = group
        keys[item] = f"split item {name}" if group is None else f"split group {group}"
    seed = ledger.seed(file)
    excluded = items.excluded(file)
    sizes = Counter(key for item, key in keys.items() if item not in excluded)
    # Groups that are wholly excluded come last, so that they cannot change where the others go.
    order = sorted(set(keys.values()), key=lambda key: (not sizes[key], ledger.derive(seed, key)))
    kept = {keys[item]: split for item, split in _earlier_splits(file, options).items() if item in keys}
    split_of = _allocate({key: sizes[key] for key in order}, kept, options.shares)
    return {item: SplitAssignment(split_of[key], groups[item]) for item, key in keys.items()}
