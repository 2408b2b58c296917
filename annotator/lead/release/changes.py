"""Works out how the items and labels differ from those of an earlier release."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace

from annotator.lead.release.release_content import ReleaseContent
from annotator.lead.release.released_item import reads_item
from annotator.model.releases import Changes, Relabelled, WrittenRelease
from annotator.model.values import Target, Value
from annotator.store.file import File
from annotator.store.key import ledger, released
from annotator.store.key.released import ReleasedItemRow


def written(file: File) -> list[WrittenRelease]:
    """Return a record of each time that a release was written, oldest first."""
    return [
        WrittenRelease(
            version=detail["version"],
            when=when,
            folder=detail.get("path", ""),
            items=detail["size"],
            digest=detail["digest"],
        )
        for when, detail in ledger.details(file, "release")
    ]


def _by_target(row: ReleasedItemRow) -> dict[Target, tuple[str | None, str | None, Value]]:
    """Return the status, the state and the value of each label that a release had of an item."""
    return {
        Target(question, tuple(systems), *part): (status, state, value)
        for question, systems, *part, status, state, value in row.labels or ()
    }


def _relabelled(old: ReleasedItemRow, new: ReleasedItemRow, content: ReleaseContent) -> Iterator[Relabelled]:
    now = _by_target(new)
    before = {}
    for target, (status, state, value) in _by_target(old).items():
        # An earlier release may have given in clear what is masked now.
        before[target] = status, state, content.answer(new.name, target, value)
    for target in now | before:
        if before.get(target) == now.get(target):
            continue
        old_status, old_state, old_value = before.get(target, (None, None, None))
        status, state, value = now.get(target, (None, None, None))
        yield Relabelled(
            item=new.name,
            question=target.question,
            systems=target.systems,
            part=target.part,
            old_status=old_status,
            old_state=old_state,
            old_value=old_value,
            status=status,
            state=state,
            value=value,
        )


def since(content: ReleaseContent, earlier: WrittenRelease | None) -> Changes | None:
    """Return what changed since an earlier release, or None if there is none.

    Of an item whose labels are withheld now, it tells only that it came or moved.
    """
    if earlier is None:
        return None
    before = released.of_version(content.file, earlier.version)
    now = content.item_rows
    both = [(before[name], row) for name, row in now.items() if name in before]
    public = [(old, new) for old, new in both if not new.withheld]
    comparable = [(old, new) for old, new in public if not old.is_erased]
    uncompared = len(public) - len(comparable)
    if not (content.redactor.seen or any(map(reads_item, content.form.questions.values()))):
        # Nothing is masked, so labels that were stored alike are the same.
        comparable = [(old, new) for old, new in comparable if old.labels_json != new.labels_json]
    return Changes(
        since=earlier.version,
        added=tuple(name for name in now if name not in before),
        removed=tuple(name for name in before if name not in now),
        erased=earlier.items - len(before),
        edited=tuple(new.name for old, new in both if old.digest != new.digest and old.withheld == new.withheld),
        moved=tuple(new.name for old, new in both if old.split != new.split),
        labels=tuple(label for old, new in comparable for label in _relabelled(old, new, content)),
        uncompared=uncompared,
    )


def as_json(content: ReleaseContent, changes: Changes) -> str:
    """Return the text of changes.json, with items and systems called as in the tables."""
    item_id = content.redactor.item_id
    labels = (
        replace(label, item=item_id(label.item), systems=tuple(content.redactor.systems(label.systems)))
        for label in changes.labels
    )
    public = replace(
        changes,
        added=tuple(map(item_id, changes.added)),
        removed=tuple(map(item_id, changes.removed)),
        edited=tuple(map(item_id, changes.edited)),
        moved=tuple(map(item_id, changes.moved)),
        labels=tuple(labels),
    )
    document = asdict(public)
    if not content.form.has_parts:
        for label in document["labels"]:
            del label["part"]
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"
