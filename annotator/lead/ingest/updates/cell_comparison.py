"""Decides whether a cell of a known item's row says something new, and names those that only seem to."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from annotator.base.words import quoted
from annotator.formats.table.rows import as_text
from annotator.lead.ingest.updates import same_cell
from annotator.model.corrections import ValueGroup
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import corrections
from annotator.store.key.items import Item

if TYPE_CHECKING:
    from annotator.lead.checks.export_masks import ExportMasks


_NAMED = 5  # Cells, in a notice.


class CellComparison:
    """Compares the cells of the sheets of one `add` with what the study holds."""

    def __init__(self, file: File, form: Form) -> None:
        self._file = file
        self._form = form
        # Ordered sets of cells, in words.
        self._resaved: dict[str, None] = {}
        self._outdated: dict[str, None] = {}

    @cached_property
    def _masks(self) -> ExportMasks:
        from annotator.lead.checks.export_masks import ExportMasks

        return ExportMasks(self._file, self._form)

    @cached_property
    def _replaced(self) -> dict[tuple[int, str], list[Any]]:
        return corrections.replaced_in_place(self._file)

    def differs(self, item: Item, part: ValueGroup, name: str, old: Any, new: Any) -> bool:
        """Tell whether a cell changes a value. It does not if it was only saved another way, masked or left behind."""
        if same_cell.is_same(old, new):
            if old != new and as_text(old) != as_text(new):
                self._resaved[_in_words(item, part, name)] = None
            return False
        return not (self._is_masked(name, old, new) or self.is_outdated(item, part, name, old, new))

    def is_outdated(self, item: Item, part: ValueGroup, name: str, old: Any, new: Any) -> bool:
        """Tell whether a cell still has a value that a correction in place has replaced."""
        replaced = self._replaced.get((item.id, part.column(name)), ())
        was_replaced = any(same_cell.is_same(value, new) or self._is_masked(name, value, new) for value in replaced)
        if not was_replaced or same_cell.is_same(old, new):
            return False
        self._outdated[_in_words(item, part, name)] = None
        return True

    def _is_masked(self, name: str, old: Any, new: Any) -> bool:
        """Tell whether a cell is a value as an export masks it."""
        masks = self._masks
        if not masks.any:
            return False
        with suppress(TypeError, ValueError, RecursionError):  # A chat is stored as JSON, and masked turn by turn.
            if masks.value(json.loads(old)) == json.loads(new):
                return True
        return any(same_cell.is_same(masks.value(old, label), new) for label in (name, ""))

    def notices(self) -> Iterator[str]:
        """Name the cells that were not taken for corrections."""
        if self._outdated:
            yield (
                "The file still has a value that you have since corrected in the study. Your correction stays: "
                f"{_first_few(self._outdated)}."
            )
        if self._resaved:
            yield (
                "Left alone, since the file has the same value saved another way (line ends, outer spaces, encoding, "
                f"or the format of a number or a date): {_first_few(self._resaved)}."
            )


def _in_words(item: Item, part: ValueGroup, name: str) -> str:
    return f"{part.column(name)} of {quoted(item.name)}"


def _first_few(cells: Collection[str]) -> str:
    rest = f" and {len(cells) - _NAMED:,} more" if len(cells) > _NAMED else ""
    return ", ".join(islice(cells, _NAMED)) + rest
