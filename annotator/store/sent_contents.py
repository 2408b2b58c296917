"""Turns a study's contents into what packets carry. Each is worked out once, however many raters get it."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from annotator.base.messages import Message
from annotator.model.values import to_json
from annotator.store import contents, open_half, row_batches, tasks
from annotator.store.file import File

_MOST_KEPT = 64 * 2**20  # Bytes, roughly. What is read beyond that is worked out again for each rater.
_OVERHEAD = 300  # Bytes that a kept content takes besides its text.


class SentContent(NamedTuple):
    """An item's fields or one output, as a packet has it."""

    body: str  # JSON.
    digest: bytes  # A hash of the body.
    media: tuple[str, ...]  # The ids of those that it shows.


def _sent(body: Any, media: Iterable[str]) -> SentContent:
    text = to_json(body)
    return SentContent(text, hashlib.sha256(text.encode()).digest(), tuple(media))


class SentContents:
    """Reads what tasks show, for the packets of one transaction of the study."""

    def __init__(self, study: File, fields: Collection[str] | None = None) -> None:
        """Tasks get the fields that raters see, unless other `fields` are named."""
        self._study = study
        self._fields = open_half.shown_fields(study) if fields is None else fields
        self._kept: dict[int, SentContent] = {}
        self._kept_size = 0

    def of_tasks(self, shown: Iterable[Sequence[int]]) -> Iterator[list[SentContent]]:
        """Yield the contents of tasks, each given as the id of its fields and then that of each slot."""
        kept = self._kept
        for batch in row_batches.split(shown):
            new = self._read([content_ids for content_ids in batch if not all(map(kept.__contains__, content_ids))])
            if new and self._kept_size < _MOST_KEPT:
                kept.update(new)
                self._kept_size += sum(len(content.body) + _OVERHEAD for content in new.values())
            for content_ids in batch:
                yield [kept.get(content) or new[content] for content in content_ids]

    def _read(self, groups: list[Sequence[int]]) -> dict[int, SentContent]:
        """Work out the contents of some tasks, and return them by their ids."""
        if not groups:
            return {}
        read = {}
        with self._study.reading(Message("a task")):
            for content_ids, bodies in zip(groups, contents.shown_each(self._study, groups), strict=True):
                fields, *outputs = tasks.with_fields(bodies, self._fields)
                read[content_ids[0]] = _sent(fields, contents.media_in(fields))
                for content, output in zip(content_ids[1:], outputs, strict=True):
                    read[content] = _sent(output, contents.media_in([output]))
        return read
