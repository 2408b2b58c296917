"""What each release held of each item, from which the next one lists its changes."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from annotator.model.values import to_json
from annotator.store.file import File

_AMONG = "IN (SELECT value FROM json_each(?1))"


@dataclass(slots=True)  # Not frozen, which would make each several times as slow to build.
class ReleasedItemRow:
    """What one release held of one item."""

    item: int
    name: str
    split: str
    withheld: bool
    digest: str  # Of its fields, outputs and metadata.
    labels_json: str

    @property
    def is_erased(self) -> bool:
        """Whether an erasure took its labels."""
        return self.labels_json == "null"

    @property
    def labels(self) -> list[Any] | None:
        """Question, systems, part (only if it has one), status, state and value of each. None after an erasure."""
        labels: list[Any] | None = json.loads(self.labels_json)
        return labels


def add(file: File, version: int, held: Iterable[ReleasedItemRow]) -> None:
    """Record what a release holds."""
    rows = ((version, row.item, row.split, row.withheld, row.digest, row.labels_json) for row in held)
    file.run_many("INSERT INTO released VALUES (?, ?, ?, ?, ?, ?)", rows)


def of_version(file: File, version: int) -> dict[str, ReleasedItemRow]:
    """Return what a release held, by the item's id."""
    sql = """
        SELECT r.item, i.name, r.split, r.withheld, r.digest, coalesce(r.labels, 'null')
        FROM released r JOIN items i ON i.id = r.item WHERE r.version = ? ORDER BY r.item
    """
    return {
        name: ReleasedItemRow(
            item=item, name=name, split=split, withheld=bool(withheld), digest=digest, labels_json=labels
        )
        for item, name, split, withheld, digest, labels in file.rows(sql, version)
    }


def ever_open(file: File) -> set[int]:
    """Return the items whose labels some release gave."""
    return {item for (item,) in file.rows("SELECT DISTINCT item FROM released WHERE NOT withheld")}


def versions_with(file: File, items: Collection[int]) -> set[int]:
    """Return the releases that held any of these items."""
    sql = f"SELECT DISTINCT version FROM released WHERE item {_AMONG}"
    return {version for (version,) in file.rows(sql, to_json(list(items)))}


def worked_on(file: File, tasks: Collection[str]) -> list[int]:
    """Return the items that these tasks have a judgment or a ruling about."""
    sql = f"""
        SELECT DISTINCT u.item FROM task_keys k JOIN units u ON u.id = k.unit
        WHERE k.task {_AMONG} AND (k.task IN (SELECT task FROM judgments) OR k.task IN (SELECT task FROM rulings))
    """
    return [item for (item,) in file.rows(sql, to_json(list(tasks)))]


def forget_labels(file: File, items: Collection[int]) -> None:
    """Delete the released labels of these items. A label can be one person's answer, word for word."""
    file.run(f"UPDATE released SET labels = NULL WHERE item {_AMONG}", to_json(list(items)))


def forget_items(file: File, items: Collection[int]) -> None:
    """Delete all record that these items were released."""
    file.run(f"DELETE FROM released WHERE item {_AMONG}", to_json(list(items)))
