"""Finds items whose fields are all empty, so that raters are asked about nothing."""

from collections.abc import Iterator

from annotator.base.progress import advance
from annotator.lead.checks.checked_content import CheckedItem, Hit, ItemContent, Material, Problem, Variant
from annotator.lead.core import item_decisions
from annotator.model import transcript
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Kind
from annotator.model.transcript import USER


def _is_empty(field: ItemContent) -> bool:
    if field.media or any(text.strip() for text in field.texts):
        return False
    turns = transcript.turns(str(field.stored), USER) if field.kind is Kind.CHAT and field.stored else []
    return not any(transcript.images(turns))


def _all_fields(material: Material, entry: CheckedItem) -> ItemContent:
    """Return one content that stands for an item's fields, since it may have none."""
    item = item_decisions.named(material.file, entry.id)
    return ItemContent(
        item=item.id,
        item_id=item.name,
        output=None,
        name="",
        kind=Kind.TEXT,
        content=item.content,
        stored="",
        texts=(),
        argument_names={},
    )


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of items with nothing in any field."""
    if not material.settings.form.needs_a_field:
        return
    hits = []
    for entry in material.entries:
        advance()
        if all(map(_is_empty, entry.fields)):
            hits.append(Hit(_all_fields(material, entry), "Every field is empty."))
    yield Problem(
        kind=Fault.EMPTY_ITEM,
        key=Variant.USUAL,
        hits=hits,
        message=lambda items: f"Every field that raters see is empty in {items}.",
        remedies=(Remedy.EXCLUDE, Remedy.ACCEPT),
    )
