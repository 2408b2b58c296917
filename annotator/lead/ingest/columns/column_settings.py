"""Fits a study's settings to the columns that were chosen as its fields and outputs."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from annotator.formats.table.rows import plain_name
from annotator.lead.ingest.columns import agent_columns
from annotator.lead.ingest.columns.column_detection import output_kind
from annotator.model.settings import Kind
from annotator.model.sources import FIELD, Batch


def adapted(settings: dict[str, Any], batches: Sequence[Batch]) -> dict[str, Any]:
    """Return the settings with the data's own fields and media. What was set for a field that stays is kept."""
    table = deepcopy(settings)
    old_fields = {field["name"]: field for field in table.get("fields", [])}
    shown = {
        batch.roles[column.name].removeprefix(FIELD): column for batch in batches for column in batch.having(FIELD)
    }
    table["fields"] = []
    for name, column in shown.items():
        field = {"name": name, "kind": column.kind.value} | old_fields.get(name, {})
        # A list of texts is taken for a chat, unless the lead has said that it is a list.
        if column.kind.is_media or (column.kind.is_structured and field["kind"] != Kind.LIST):
            field["kind"] = column.kind.value
        if column.kind is Kind.CODE:  # Only patches are taken for code.
            field |= {"kind": column.kind.value, "language": "diff"}
        if plain_name(name) in ("turns", "messages"):
            field.setdefault("caption", "Prompt")
        if "." in name and agent_columns.task_column([column]):
            field.setdefault("caption", "Task")
        if "." in name and column.list_of:
            field.setdefault("caption", column.list_of.capitalize())
        if not all(column.examples):
            field["required"] = False
        table["fields"].append(field)
    if kind := output_kind(batches):
        outputs = table.setdefault("outputs", {"show": "one"})
        is_text = kind in (Kind.TEXT, Kind.MARKDOWN)
        stays = is_text and outputs.get("kind") in (Kind.TEXT, Kind.MARKDOWN, Kind.CODE)
        stays |= outputs.get("kind") == Kind.LIST and not kind.is_media
        if not stays:
            outputs["kind"] = (Kind.MARKDOWN if kind is Kind.TEXT else kind).value
        if kind is Kind.CODE:
            outputs["language"] = "diff"
    return table
