"""Keeps what was erased from coming in again with a source, and says what it kept out."""

from collections.abc import Mapping
from functools import cache

from annotator.base.words import count
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import erasure_queries, items
from annotator.store.key.tombstones import TombstoneKind, Tombstones

_CURE = "To take them after all, use “Allow again” on the History page, or `annotator erase --allow`."


class Bar:
    def __init__(self, file: File) -> None:
        self._file = file
        self._erased = Tombstones(file)
        self._is_rater = cache(lambda name: self._erased.has(TombstoneKind.NAME, name))
        self._of_items = self._of_raters = 0
        self._media: set[str] = set()

    def stops_item(self, name: str, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]) -> bool:
        """For an item that the study lacks, once its media are stored."""
        if not (self._erased.has(TombstoneKind.ITEM, name) or self._erased.has(TombstoneKind.FIELDS, fields)):
            return False
        self._of_items += 1
        self._media.update(contents.media_in([*fields.values(), *outputs.values()]))
        return True

    def stops_judgment(self, rater: str, item: str) -> bool:
        if self._is_rater(rater):
            self._of_raters += 1
        elif self._erased.has(TombstoneKind.ITEM, item) and not items.exists(self._file, item):
            self._of_items += 1
        else:
            return False
        return True

    def finish(self) -> list[str]:
        """Drops the media that came with the rows that were stopped. Gives the notices."""
        if self._media:
            erasure_queries.drop_media(
                self._file,
                erasure_queries.unused(self._file, self._media, (), erasure_queries.guideline_texts(self._file)),
            )
        notices = [f"Left out {count(self._of_raters, 'row')} of erased raters."] * bool(self._of_raters)
        notices += [f"Left out {count(self._of_items, 'row')} of erased items."] * bool(self._of_items)
        return notices and [*notices, _CURE]
