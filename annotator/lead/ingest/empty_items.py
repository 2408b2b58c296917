"""Notices the rows whose items show raters no text, so that the lead hears of them before they go out."""

from dataclasses import replace
from pathlib import Path

from annotator.base.words import count
from annotator.lead.ingest.item_rows import ItemRow
from annotator.questions.form import Form

_MOST_NAMED = 5


class EmptyItems:
    """Counts the new items whose fields are all empty, and keeps the places of the first few."""

    def __init__(self, form: Form) -> None:
        self._needs_field = form.needs_a_field
        self._count = 0
        self._places: list[str] = []

    def note(self, item: ItemRow) -> None:
        """Look at the row that makes a new item."""
        for text in item.fields.values():
            if text.strip():
                return
        if self._needs_field:
            self._count += 1
            if len(self._places) < _MOST_NAMED:
                self._places.append(replace(item.row, source=Path(item.row.source).name).place)

    def notices(self) -> list[str]:
        """Return a message that names the rows, or none if there are none."""
        if not self._count:
            return []
        places = "; ".join(self._places)
        if self._count > len(self._places):
            places += f"; and {self._count - len(self._places):,} more"
        return [
            f"Every field that raters see is empty in {count(self._count, 'item')} ({places}). "
            "Such an item goes out like any other, unless you correct or exclude it."
        ]
