"""Decides how each kind of text goes into a release: what is masked in it, and whose names are replaced.

Private data is masked everywhere. Names and local paths go from free text, and stay in what is benchmark data.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from annotator.lead.checks import pii_masking
from annotator.lead.checks.pii_masking import Decisions, Occurrence, Secret, SecretFinder
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.core.redaction.person_names import Mention, NameFinder, fold, known_people, replace_mentions
from annotator.lead.release import local_paths
from annotator.model.findings import Remedy
from annotator.model.releases import PrivateKind, TextPlace
from annotator.model.values import Value
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.key.tombstones import TombstoneKind, Tombstones

NAME = "[name]"  # Never the pseudonym: where a name is also a word, that would say whose it is.
_WORD = re.compile(r"\w(?:[\w.@'-]*\w)?")
_NEXT_WORD = re.compile(r" (\w{2,})")
_SHORT_ANSWER = 2  # Words.
_MOST_IDENTIFIERS = 10_000  # That are remembered.
_MOST_WORDS = 3  # Of an erased name.


@dataclass(slots=True)
class Sightings:
    """Where a secret stands. The dictionaries are ordered sets."""

    places: dict[TextPlace, None] = field(default_factory=dict)
    items: dict[str, None] = field(default_factory=dict)


class Redactor:
    """Masks the texts of one release, and notes each secret that passes through.

    A secret that no one has reviewed is masked, and stops the release.
    """

    def __init__(self, file: File, known: Iterable[Secret] = ()) -> None:
        in_items = pii_masking.in_items(file)
        self.decisions = Decisions(file, in_items)
        self.finder = SecretFinder([*in_items, *known])
        self.seen: dict[Secret, Sightings] = {}
        self.sighted = 0  # How often any secret was met. A text that leaves it as it was needs no second look.
        people = known_people(file)
        self._names = NameFinder(people)
        self._whole_names = NameFinder(people, parts=False)
        self._pseudonyms = {fold(name): pseudonym for name, pseudonym in pseudonyms.of_study(file).items()}
        self._seed = ledger.seed(file)
        tombstones = Tombstones(file)
        self._any_erased = tombstones.any(TombstoneKind.NAME)
        self._is_erased = cache(lambda words: tombstones.has(TombstoneKind.NAME, words))
        self._find_in_identifier = lru_cache(_MOST_IDENTIFIERS)(self.finder.find)
        self._free_of_secrets: set[str] = set()

    def look_over(self, texts: Sequence[str]) -> None:
        """Search the texts that come next all at once. If none can hold a secret, each is spared its own search."""
        self._free_of_secrets = set() if self.finder.may_find_in(texts) else set(texts)

    def names_someone(self, *texts: str) -> bool:
        """Tell whether a rater's whole name stands in any of the texts."""
        names = self._whole_names
        return names.may_be_in(texts) and any(names.find(text, is_data=True) for text in texts)

    def data(self, text: str, place: TextPlace, item: str = "", *, label: str = "", keep_length: bool = False) -> str:
        """Mask the private data in a text. With `keep_length`, every character keeps its offset."""
        if not label and text in self._free_of_secrets:
            return text
        mask = pii_masking.same_length_mask if keep_length else pii_masking.label_mask
        return self._masked(text, self.finder.find(text, label), mask, place, item)

    def identifier(self, text: str, place: TextPlace, item: str = "") -> str:
        """Mask the private data in an id, a system's name or an option, so that different ones stay different."""
        if text in self._free_of_secrets:
            return text
        return self._masked(text, self._find_in_identifier(text), self.decisions.numbered_mask, place, item)

    def systems(self, names: Sequence[str] | None) -> list[str]:
        """Return the names under which systems or judges are released."""
        return [self.identifier(name, TextPlace.SETTINGS) for name in names or ()]

    def identifiers(self, value: Value, place: TextPlace, item: str) -> Value:
        """Mask the private data in each option or name within an answer. The words that a span quotes stay."""
        if isinstance(value, str):
            return self.identifier(value, place, item)
        if isinstance(value, list | tuple):
            return [self.identifiers(inner, place, item) for inner in value]
        if isinstance(value, dict):
            is_span = "start" in value and "text" in value
            return {
                key: inner if is_span and key == "text" else self.identifiers(inner, place, item)
                for key, inner in value.items()
            }
        return value

    def item_id(self, item: str) -> str:
        """Return the id under which an item is released."""
        if not local_paths.names_a_login(item):
            return self.identifier(item, TextPlace.ID, item)
        path = Occurrence(0, len(item), Secret(PrivateKind.PATH, item))
        released = self._masked(item, [path], self.decisions.numbered_mask, TextPlace.ID, item)
        return self.identifier(released, TextPlace.ID, item)

    def signed(self, text: str) -> str:
        """Mask only the keys in a fact such as the contact, whose names and addresses are meant to be published."""
        return self._masked(text, self.finder.keys_in(text), pii_masking.label_mask, TextPlace.CARD, "")

    def prose(self, text: str, place: TextPlace, item: str = "", *, label: str = "") -> str:
        """Take private data, local paths and names out of a note, a reason or the lead's own words."""
        text = local_paths.shortened(self.data(text, place, item, label=label))
        return replace_mentions(text, self._mentions(text, is_data=False), NAME)

    def answer(self, text: str, item: str, item_texts: Sequence[str], *, is_transcript: bool, is_edit: bool) -> str:
        """Take private data and names out of a typed answer, but for the names that belong to the item.

        Those are the names in its own texts. What a clip says is not known, so a transcript loses only full names.
        A comment is read as prose. In an edit or a short answer, a name that is also a word is more likely the word.
        """
        text = self.data(text, TextPlace.ANSWER, item)
        mentions = self._mentions(text, is_data=True)
        if not (is_transcript or is_edit or len(text.split()) <= _SHORT_ANSWER):
            in_prose = self._mentions(text, is_data=False)
            mentions = [mention for mention in in_prose if mention.spelling.isalpha() or mention in mentions]
        if is_transcript:
            mentions = [mention for mention in mentions if mention.is_full_name]
        return _without_foreign(text, mentions, item_texts)

    def metadata(self, value: Any, item: str, item_texts: Sequence[str], label: str = "") -> Any:
        """Take private data, local paths and names out of metadata, but for the names that belong to the item."""
        if isinstance(value, dict):
            return {self._key(key, item): self.metadata(inner, item, item_texts, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.metadata(inner, item, item_texts, label) for inner in value]
        if isinstance(value, int) and not isinstance(value, bool):  # A phone number can be read as one.
            digits = self.data(str(value), TextPlace.METADATA, item, label=label)
            return value if digits == str(value) else digits
        if not isinstance(value, str):
            return value
        text = local_paths.shortened_cell(self.data(value, TextPlace.METADATA, item, label=label))
        if self._names.spells(text) and not _stands_in(fold(text), item_texts):
            return NAME
        mentions = [mention for mention in self._mentions(text, is_data=True) if not self._is_namesake(text, mention)]
        return _without_foreign(text, mentions, item_texts)

    def _is_namesake(self, text: str, mention: Mention) -> bool:
        """Tell whether a rater's given name is followed by someone else's family name."""
        if mention.is_full_name or self._names.spells(mention.spelling):
            return False
        following = _NEXT_WORD.match(text, mention.end)
        return following is not None and following[1].istitle() and not self._names.find(following[1])

    def _key(self, key: str, item: str) -> str:
        """Give a column that is named after a rater their pseudonym, so that such columns stay apart."""
        if self._names.spells(key):
            return self._pseudonym(fold(key))
        key = self.identifier(key, TextPlace.METADATA, item)
        for mention in reversed(self._names.find(key)):
            key = replace_mentions(key, [mention], self._pseudonym(mention.spelling))
        return key

    def _pseudonym(self, spelling: str) -> str:
        """Return the rater's pseudonym, or a numbered mask for a spelling that is not their name in the study."""
        digits = f"{ledger.derive(self._seed, f'name {spelling}'):064x}"
        return self._pseudonyms.get(spelling, f"[name {digits[:6]}]")

    def _mentions(self, text: str, *, is_data: bool) -> list[Mention]:
        mentions = self._names.find(text, is_data=is_data)
        if self._any_erased and (erased := self._erased_names(text)):
            named = [text[mention.start : mention.end] for mention in mentions]
            return NameFinder([*erased, *named]).find(text, is_data=is_data)
        return mentions

    def _erased_names(self, text: str) -> list[str]:
        """Find the names of erased raters, of which the study has only keyed hashes, by trying each run of words."""
        words = _WORD.findall(text)
        runs = (
            " ".join(words[start : start + length])
            for length in range(1, _MOST_WORDS + 1)
            for start in range(len(words) - length + 1)
        )
        return list(filter(self._is_erased, runs))

    def _masked(
        self,
        text: str,
        occurrences: Sequence[Occurrence],
        mask: Callable[[Occurrence], str],
        place: TextPlace,
        item: str,
    ) -> str:
        if not occurrences:
            return text
        for occurrence in occurrences:
            self.sighted += 1
            sightings = self.seen.setdefault(occurrence.secret, Sightings())
            sightings.places[place] = None
            if item:
                sightings.items[item] = None
        hidden = [occurrence for occurrence in occurrences if self.decisions.of(occurrence.secret) is not Remedy.ACCEPT]
        return pii_masking.masked(text, hidden, mask)


def _stands_in(spelling: str, texts: Sequence[str]) -> bool:
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(spelling)}(?![a-z0-9])")
    return any(pattern.search(fold(text)) for text in texts)


def _without_foreign(text: str, mentions: Sequence[Mention], item_texts: Sequence[str]) -> str:
    """Replace the names that do not stand in the item's own texts."""
    foreign = [mention for mention in mentions if not _stands_in(mention.spelling, item_texts)]
    return replace_mentions(text, foreign, NAME)
