"""Keeps what was erased from coming in again with a source, and says what it kept out."""

from collections.abc import Mapping
from functools import cache

from annotator.base.messages import Cure
from annotator.base.words import count
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import erasure_queries, items
from annotator.store.key.tombstones import TombstoneKind, Tombstones

_CURE = Cure(
    "To take them after all, use “Allow again” under Study > History, or `annotator erase --allow`.",
    window="To take them after all, use “Allow again” under Study > History.",
)


class ErasedRowFilter:
    """Stops the rows of erased items and raters, and counts them."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._erased = Tombstones(file)
        self._is_erased_rater = cache(lambda name: self._erased.has(TombstoneKind.NAME, name))
        self._any_erased = any(map(self._erased.any, TombstoneKind))
        self._item_rows = 0
        self._rater_rows = 0
        self._media: set[str] = set()

    def has_id(self, name: str) -> bool:
        """Tell whether an item with this id was erased."""
        return self._erased.has(TombstoneKind.ITEM, name)

    def stops_item(self, name: str, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]) -> bool:
        """Tell whether a new item was erased. Ask once its media are stored."""
        if not self._any_erased:
            return False
        if not (self._erased.has(TombstoneKind.ITEM, name) or self._erased.has(TombstoneKind.FIELDS, fields)):
            return False
        self._item_rows += 1
        self._media.update(contents.media_in([*fields.values(), *outputs.values()]))
        return True

    def stops_judgment(self, rater: str, item: str) -> bool:
        """Tell whether a judgment is by an erased rater, or of an erased item."""
        if not self._any_erased:
            return False
        if self._is_erased_rater(rater):
            self._rater_rows += 1
        elif self._erased.has(TombstoneKind.ITEM, item) and not items.exists(self._file, item):
            self._item_rows += 1
        else:
            return False
        return True

    def finish(self) -> list[str]:
        """Drop the media that came with the rows that were stopped, and return the notices."""
        if self._media:
            guidelines = erasure_queries.guideline_texts(self._file)
            erasure_queries.drop_media(self._file, erasure_queries.unused(self._file, self._media, (), guidelines))
        notices = []
        if self._rater_rows:
            notices.append(f"Left out {count(self._rater_rows, 'row')} of erased raters.")
        if self._item_rows:
            notices.append(f"Left out {count(self._item_rows, 'row')} of erased items.")
        if notices:
            notices.append(_CURE)
        return notices
