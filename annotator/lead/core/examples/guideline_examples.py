"""Finds the worked examples in the guideline's draft, and keeps them when the guideline is replaced."""

from collections.abc import Iterator

from annotator.lead.core.examples import markdown
from annotator.lead.core.item_history import UnitRecord
from annotator.model.cases import UnitDeed
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.key.lead_decisions import UnitMark


def draft(file: File) -> str:
    """Return the guideline's draft, or the published text if there is no draft."""
    text = ledger.guideline_draft(file)
    return open_half.guideline(file).text if text is None else text


def example_marks(record: UnitRecord) -> Iterator[UnitMark]:
    """Yield a mark for each worked example that was made of a unit."""
    return (mark for mark in record.unit.marks if mark.deed is UnitDeed.EXAMPLE and "number" in mark.detail)


def number_of(record: UnitRecord, in_draft: dict[int, str]) -> int | None:
    """Return the number of the draft's example that shows a unit's standing ruling, if there is one."""
    ruling = record.decisions[-1].ruling.id
    numbers: Iterator[int] = (
        mark.detail["number"] for mark in example_marks(record) if mark.detail["ruling"] == ruling
    )
    return next((number for number in numbers if number in in_draft), None)


def carried(file: File, text: str) -> str:
    """Return the text to publish in place of one from outside, which knows nothing of the draft's examples.

    An example goes only by being taken out of the draft. A text that changes nothing leaves waiting ones waiting.
    """
    current = open_half.guideline(file).text
    draft_text = draft(file)
    in_draft = markdown.found_in(draft_text)
    in_text = markdown.found_in(text)
    if not in_draft.keys() - in_text.keys():
        return text
    if text == current or (not in_text and _without_examples(text) == _without_examples(current)):
        return current
    if _without_examples(draft_text) == _without_examples(
        current
    ):  # Or the draft would later bring the old words back.
        ledger.save_guideline_draft(file, None)
    return markdown.added(text, *(example for number, example in in_draft.items() if number not in in_text))


def _without_examples(text: str) -> str:
    return markdown.without(text, *markdown.found_in(text)).strip()
