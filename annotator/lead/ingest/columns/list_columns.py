"""Guesses what the columns with lists are for: an item's criteria, its passages or its claims."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotator.formats import lists
from annotator.formats.lists import ListOf
from annotator.lead.ingest.columns.agent_columns import system_columns
from annotator.model.parts import PartKind
from annotator.model.settings import Field, Kind
from annotator.model.sources import FIELD, Batch, SourceColumn

TEMPLATES = {ListOf.CRITERIA: "weighted-rubric", ListOf.PASSAGES: "factuality"}


def _differs_by_system(column: SourceColumn, batch: Batch, item_key: SourceColumn | None) -> bool:
    """Tell whether the rows of one item have different lists, as when each system retrieved its own passages."""
    if item_key is None or not system_columns(batch):
        return False
    filled = {pair for pair in zip(item_key.examples, column.examples, strict=True) if all(pair)}
    return len(filled) > len(dict(filled))


def to_show(columns: Iterable[SourceColumn], batch: Batch, item_key: SourceColumn | None) -> list[SourceColumn]:
    """Return the lists among some columns that raters are to see. `item_key` says which item a row is for.

    Facts and statements stay hidden, since they are as often the key.
    """
    return [
        column
        for column in columns
        if column.list_of in TEMPLATES or (column.list_of and "claim" in column.name.casefold())
        if not _differs_by_system(column, batch, item_key)
    ]


def for_field(field: Field, columns: Sequence[SourceColumn]) -> SourceColumn | None:
    """Return the list that suits a field of the kind list. Criteria never stand in for passages, or the reverse."""
    wanted = lists.named_as(field.name)
    same = [column for column in columns if column.list_of == wanted]
    others = [
        column
        for column in columns
        if column.list_of and (wanted is None or (wanted, column.list_of) == (ListOf.CRITERIA, ListOf.CLAIMS))
    ]
    return next(iter(same or others), None)


def shown(batches: Sequence[Batch], list_of: ListOf) -> dict[str, SourceColumn]:
    """Return the columns of one kind of list that the batches' roles show, by their field."""
    return {
        batch.roles[column.name].removeprefix(FIELD): column
        for batch in batches
        for column in batch.having(FIELD)
        if column.list_of == list_of
    }


def listed_by(template: str | None) -> ListOf | None:
    """Return what the list field of a template holds, if it has one."""
    return next((list_of for list_of, name in TEMPLATES.items() if name == template), None)


def ask_for_each_of(table: dict[str, Any], name: str) -> None:
    """Let the questions whose list is gone from the settings be asked for the list `name`."""
    present = {field["name"] for field in table["fields"] if field.get("kind") == Kind.LIST}
    for question in table["questions"]:
        if question.get("each") not in (None, *PartKind, *present):
            question["each"] = name
