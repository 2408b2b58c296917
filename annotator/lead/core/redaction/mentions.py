"""Takes erased names and ids out of what stays: notes, reasons, the guideline, and the history."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from annotator.lead.core.redaction.person_names import NameFinder, known_people
from annotator.model.history import ERASED
from annotator.model.tasks import Rater
from annotator.model.values import to_json
from annotator.store.file import File
from annotator.store.key import free_text, seats
from annotator.store.key.free_text import StoredText, TextColumn
from annotator.store.key.items import Item

PROSE = (
    TextColumn.NOTE,
    TextColumn.RULING,
    TextColumn.MARK,
    TextColumn.RATER_MARK,
    TextColumn.GUIDELINE,
    TextColumn.GUIDELINE_DRAFT,
)
_MATERIAL = (TextColumn.CONTENT, TextColumn.ITEM, TextColumn.SYSTEM, TextColumn.ANSWERS, TextColumn.SETTINGS)
_OF_PEOPLE = frozenset({"rater", "raters", "expert", "experts", "by", "given", "withdrawn"})
_OF_ITEMS = frozenset({"item", "items"})
_OF_FILES = frozenset({"file", "path", "beside"})
_IN_WORDS = _OF_FILES | {"reason", "note", "message", "title", "text"}
_NOTHING = re.compile(r"(?!)")


def whole_words(names: Collection[str], *, loose: bool) -> re.Pattern[str]:
    """Whole words. A `loose` name is also found as a file's name would spell it."""
    spelled = [
        r"[\s._-]+".join(map(re.escape, name.split())) if loose else re.escape(name)
        for name in sorted(names, key=len, reverse=True)
    ]
    # Scripts without spaces have no word to keep whole.
    edge = r"[^\W_\u0e00-\u0eff\u3040-\u9fff]"
    return re.compile(rf"(?<!{edge})(?:{'|'.join(spelled)})(?!{edge})", re.IGNORECASE) if spelled else _NOTHING


def is_telling(name: str) -> bool:
    """A number, or a letter or two, means something else more often than not."""
    return any(map(str.isalpha, name)) and len(name) >= (3 if name.isalpha() and name.isascii() else 2)


class Mentions:
    def __init__(self, names: Collection[str], keys: frozenset[str], pattern: re.Pattern[str]) -> None:
        self._names = set(names)
        self._keys = keys
        self._pattern = pattern
        self._person: NameFinder | None = None
        self._places: set[str] = set()
        self._strata: set[str] = set()

    @classmethod
    def of_rater(cls, file: File, rater: Rater) -> "Mentions":
        """Look for the rater's name and the one noted for their seat. A part that another person shares stays."""
        names = [rater.name]
        if (seat := seats.every(file).get(rater.id)) and seat.person:
            names.append(seat.person)
        mentions = cls([rater.name], _OF_PEOPLE, whole_words(list(filter(is_telling, names)), loose=True))
        mentions._person = NameFinder(names, others=set(known_people(file)) - set(names))
        return mentions

    @classmethod
    def of_items(cls, items: Collection[Item]) -> "Mentions":
        """An id that is a plain word stays in prose, since it may mean just that."""
        names = [item.name for item in items]
        telling = [name for name in names if is_telling(name) and not name.isalpha()]
        made = cls(names, _OF_ITEMS, whole_words(telling, loose=False))
        made._places = {str(item.id) for item in items}
        made._strata = {str(value).strip() for item in items for value in (item.name, *item.metadata.values())}
        return made

    def _is_named(self, value: object) -> bool:
        return isinstance(value, str) and value in self._names

    def words(self, text: str) -> str:
        """Erase the name in a sentence, where one that is also a word stays as that word."""
        return self._person.replace(text, ERASED) if self._person else self._pattern.sub(ERASED, text)

    def _file_name(self, text: str) -> str:
        return self.words(self._pattern.sub(ERASED, text))

    def _within(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            kept = {name: self._within(one, name) for name, one in value.items()}
            for name in self._names & kept.keys() if key in self._keys else ():
                share = kept.pop(name)  # A count by rater keeps its total.
                kept[ERASED] = kept.get(ERASED, 0) + share if isinstance(share, int) else share
            return kept
        if isinstance(value, list):
            return [self._within(one, key) for one in value]
        if key in self._keys and self._is_named(value):
            return ERASED
        if key in _OF_FILES and isinstance(value, str):
            return self._file_name(value)
        return self.words(value) if key in _IN_WORDS and isinstance(value, str) else value

    def _event(self, detail: dict[str, Any]) -> Any:
        """One that is about the erased alone loses its words too: why they were set aside, or their packet's name."""
        for key in self._keys & {"rater", "expert", "item", "items"}:
            named = detail.get(key)
            about = named if isinstance(named, list) else [named]
            if any(map(self._is_named, about)) and all(one == ERASED or self._is_named(one) for one in about):
                detail = {name: value for name, value in detail.items() if name not in _IN_WORDS}
        return self._within(detail)

    def _remedy(self, detail: dict[str, Any]) -> Any:
        if self._places and any(map(self._is_named, detail.get("items", ()))):
            detail = detail | {"items": [one for one in detail["items"] if not self._is_named(one)]}
            if "places" in detail:
                detail["places"] = [one for one in detail["places"] if re.split("[:/]", one)[0] not in self._places]
            if not detail["items"]:
                detail |= {"message": "A finding about erased items.", "moves_marks": False}
        return self._within(detail)

    def _sample(self, sample: dict[str, Any] | None) -> Any:
        """A stratum of one item is that item's metadata."""

        def share(one: dict[str, Any]) -> dict[str, Any]:
            return one | {"stratum": [ERASED]} if one["of"] == 1 and {*one["stratum"]} <= self._strata else one

        return sample and sample | {"shares": [share(one) for one in sample["shares"]]}

    def signatures(self, file: File) -> Iterator[tuple[StoredText, str]]:
        """The entries of the history that the erased person made."""
        names = {name.casefold() for name in self._names}
        for old in free_text.texts(file, TextColumn.ACTOR):
            if old.text.casefold() in names or self._pattern.search(old.text):
                yield old, ERASED

    def edits(
        self, file: File, going: Collection[str], guideline: Callable[[str], str]
    ) -> Iterator[tuple[StoredText, str]]:
        """Each text that must change, and what to. The tasks that are `going` take theirs with them."""

        def in_json(change: Callable[[Any], Any]) -> Callable[[str], str]:
            return lambda text: text if (new := change(old := json.loads(text))) == old else to_json(new)

        changes: dict[TextColumn, Callable[[str], str]] = {
            **dict.fromkeys(PROSE, self.words),
            **dict.fromkeys(
                (TextColumn.IMPORTED, TextColumn.SOURCE, TextColumn.ITEM_PLACE, TextColumn.OUTPUT_PLACE),
                self._file_name,
            ),
            **dict.fromkeys(
                (TextColumn.GUIDELINE, TextColumn.GUIDELINE_DRAFT), lambda text: self.words(guideline(text))
            ),
            **dict.fromkeys((TextColumn.DRAFT, TextColumn.LESSON, TextColumn.UNIT_MARK), in_json(self._within)),
            TextColumn.EVENT: in_json(self._event),
            TextColumn.REMEDY: in_json(self._remedy),
            TextColumn.SAMPLE: in_json(self._sample),
        }
        for place, change in changes.items():
            for old in free_text.texts(file, place):
                if old.task not in going and (new := change(old.text)) != old.text:
                    yield old, new

    def in_material(self, file: File, going: Collection[str], own: Collection[tuple[TextColumn, int]]) -> int:
        """How often the name stands in what is judged, answered or asked, which an erasure must not alter."""
        places = _MATERIAL * (self._pattern is not _NOTHING)
        return sum(
            bool(self._pattern.search(one.text.replace("\\n", " ")))
            for place in places
            for one in free_text.texts(file, place)
            if one.task not in going and (place, one.row) not in own
        )
