"""Keys, e-mail addresses and phone numbers in what is published, and what the lead decided about each.

A decision is about a value, wherever it stands, so it also covers the copies in notes, answers and the guideline.
The study keeps a keyed hash of the value, and never one more copy of it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotator.base.progress import advance
from annotator.lead.checks import checked_content, pii_detection
from annotator.lead.checks.checked_content import ItemContent
from annotator.lead.checks.text_masks import BLOCK
from annotator.lead.core import settings
from annotator.lead.core.redaction.person_names import known_people
from annotator.model.findings import Remedy
from annotator.model.releases import PrivateKind
from annotator.model.settings import Kind
from annotator.store.file import File
from annotator.store.key import content_scan, items, ledger, remedies

_ACTION = "review_private"
_KEY_FRAGMENT_LENGTH = 16  # So many characters of a known key give it away.
_KEY_LIKE = re.compile(rf"(?a)[\w+/\\-]{{{_KEY_FRAGMENT_LENGTH},}}")
_CUES = {PrivateKind.EMAIL: re.compile("@"), PrivateKind.PHONE: pii_detection.DIGITS}
_MASKS = {
    PrivateKind.KEY: "key",
    PrivateKind.EMAIL: "e-mail",
    PrivateKind.PHONE: "phone",
    PrivateKind.PATH: "path",
}


@dataclass(frozen=True, slots=True)
class Secret:
    """A key, an address, a phone number or a path, wherever it stands."""

    kind: PrivateKind
    text: str

    @classmethod
    def of(cls, kind: PrivateKind, written: str) -> "Secret":
        """Make one whose text is the same for every spelling of an address."""
        return cls(kind, written.lower() if kind is PrivateKind.EMAIL else written)


@dataclass(frozen=True, slots=True)
class Occurrence:
    """Where a secret stands in a text."""

    start: int
    end: int
    secret: Secret


def label_mask(occurrence: Occurrence) -> str:
    """Return the usual mask, such as [key]."""
    return f"[{_MASKS[occurrence.secret.kind]}]"


def same_length_mask(occurrence: Occurrence) -> str:
    """Return a mask that keeps every offset."""
    return BLOCK * (occurrence.end - occurrence.start)


def detect(text: str, label: str = "") -> list[Occurrence]:
    """Return what the patterns of the check find in a text that stands under this label."""
    occurrences = []
    for fault, start, end in pii_detection.matches(text, label):
        occurrences.append(Occurrence(start, end, Secret.of(PrivateKind(fault.value), text[start:end])))
    return occurrences


def masked(text: str, occurrences: Iterable[Occurrence], mask: Callable[[Occurrence], str]) -> str:
    """Return the text with a mask in place of each occurrence. Those that overlap get one mask."""
    merged: list[Occurrence] = []
    for occurrence in sorted(occurrences, key=lambda occurrence: (occurrence.start, -occurrence.end)):
        if merged and occurrence.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(merged[-1].end, occurrence.end))
        else:
            merged.append(occurrence)
    for occurrence in reversed(merged):
        text = text[: occurrence.start] + mask(occurrence) + text[occurrence.end :]
    return text


def _pieces(key: str) -> Iterator[str]:
    return (key[start : start + _KEY_FRAGMENT_LENGTH] for start in range(len(key) - _KEY_FRAGMENT_LENGTH + 1))


class SecretFinder:
    """Finds secrets by the patterns of the check, and known ones also where they stand bare, escaped or cut short."""

    def __init__(self, known: Iterable[Secret] = ()) -> None:
        self.known = frozenset(known)
        self._by_piece: dict[str, Secret] = {}
        for secret in sorted(self.known, key=lambda secret: secret.text):
            if secret.kind is PrivateKind.KEY:
                self._by_piece.update(dict.fromkeys(_pieces(secret.text), secret))
        # Pieces find no password that is short, or that has punctuation.
        keys = (secret.text for secret in self.known if secret.kind is PrivateKind.KEY)
        self._passwords = pii_detection.spellings(key for key in keys if not _KEY_LIKE.fullmatch(key))
        self._password_pattern = pii_detection.copies_pattern(self._passwords)

    @cached_property
    def _literals(self) -> dict[PrivateKind, re.Pattern[str]]:
        patterns = {}
        for kind in _CUES:
            texts = sorted((secret.text for secret in self.known if secret.kind is kind), key=len, reverse=True)
            if texts:
                choices = "|".join(map(re.escape, texts))
                patterns[kind] = re.compile(rf"(?<!\d)(?:{choices})(?!\d)", re.IGNORECASE | re.ASCII)
        return patterns

    def find(self, text: str, label: str = "") -> list[Occurrence]:
        """Return the secrets in a text. Its `label`, such as "api_key", can be what shows it to be one."""
        occurrences = detect(text, label)
        if self.known:
            rest = masked(text, occurrences, lambda occurrence: "\0" * (occurrence.end - occurrence.start))
            occurrences += self._copies(rest)
        return occurrences

    def may_find_in(self, texts: Iterable[str]) -> bool:
        """Tell quickly whether any of many texts, which stand under no label, is worth a search."""
        joined = "\n".join(texts)
        return pii_detection.may_hold_any(joined) or any(self._copies(joined))

    def keys_in(self, text: str) -> list[Occurrence]:
        """Return only the keys in a text."""
        return [occurrence for occurrence in self.find(text) if occurrence.secret.kind is PrivateKind.KEY]

    def mask_all(self, text: str, label: str = "") -> str:
        """Return the text with every secret masked, whatever was decided about it."""
        return masked(text, self.find(text, label), label_mask)

    def _copies(self, text: str) -> Iterator[Occurrence]:
        """Yield the occurrences of known secrets that the patterns missed."""
        if self._password_pattern:
            for copy in self._password_pattern.finditer(text):
                yield Occurrence(copy.start(), copy.end(), Secret(PrivateKind.KEY, self._passwords[copy[0]]))
        if self._by_piece:
            for token in _KEY_LIKE.finditer(text):
                pieces = _pieces(token[0].replace("\\", ""))
                if piece := next((piece for piece in pieces if piece in self._by_piece), None):
                    yield Occurrence(token.start(), token.end(), self._by_piece[piece])
        for kind, pattern in self._literals.items():
            if _CUES[kind].search(text):
                for match in pattern.finditer(text):
                    yield Occurrence(match.start(), match.end(), Secret.of(kind, match[0]))


def texts_in(bodies: Iterable[Any]) -> list[str]:
    """Return the texts of some contents, each an item's fields or one output. A chat or a list stays one text."""
    values = (value for body in bodies for value in (body.values() if isinstance(body, dict) else [body]))
    return [value for value in values if isinstance(value, str)]


def _may_hold_secret(bodies: Iterable[Any]) -> bool:
    """Tell quickly whether any of these contents is worth a search."""
    return pii_detection.may_hold_any("\n".join(texts_in(bodies)))


def _suspect_items(file: File) -> list[int]:
    """Return the items that can hold a secret. The texts in a chat or a list are known only once it is parsed."""
    form = settings.load(file).form
    if any(shown and shown.kind in (Kind.CHAT, Kind.LIST) for shown in (*form.fields, form.outputs)):
        return items.numbers(file)
    suspects = []
    for bodies in content_scan.bodies(file):
        if _may_hold_secret(bodies.values()):
            suspects += [content for content, body in bodies.items() if _may_hold_secret([body])]
    return content_scan.items_that_may_have(file, suspects)


def in_items(file: File) -> dict[Secret, list[ItemContent]]:
    """Return each secret in the fields and outputs as they were added, with the parts that hold it."""
    parts: dict[Secret, list[ItemContent]] = defaultdict(list)
    for entry in checked_content.each_original(file, _suspect_items(file)):
        advance()
        for part in (*entry.fields, *entry.outputs):
            for index, text in enumerate(part.texts):
                for occurrence in detect(text, part.argument_names.get(index, "")):
                    parts[occurrence.secret].append(part)
    return parts


class Decisions:
    """What the lead decided about each secret.

    A decision made for releases comes first. Then come the remedies of the check, of which a mask prevails.
    """

    def __init__(self, file: File, parts: Mapping[Secret, list[ItemContent]]) -> None:
        self._seed = ledger.seed(file)
        self._parts = parts
        self._own_addresses = {Secret.of(PrivateKind.EMAIL, name) for name in known_people(file)}
        self._for_releases: dict[str, Remedy] = {}
        for _, detail in ledger.details(file, _ACTION):
            for remedy in (Remedy.MASK, Remedy.ACCEPT):
                self._for_releases.update(dict.fromkeys(detail[remedy.value], remedy))
        self._masked_items: dict[str, set[str]] = defaultdict(set)  # These two go by the kind.
        self._accepted_places: dict[str, set[str]] = defaultdict(set)
        for record in remedies.standing(file):
            if fault := pii_detection.FAULTS_BY_FINDING.get(record.finding):
                if record.remedy is Remedy.MASK:
                    self._masked_items[fault.value].update(record.detail["items"])
                elif record.remedy is Remedy.ACCEPT:
                    self._accepted_places[fault.value].update(record.detail["places"])
        self._cache: dict[Secret, Remedy | None] = {}

    def id_of(self, secret: Secret) -> str:
        """Return a keyed hash, from which a reader cannot tell the secret."""
        purpose = f"private {secret.kind} {secret.text}"
        return f"{ledger.derive(self._seed, purpose):064x}"[:10]

    def numbered_mask(self, occurrence: Occurrence) -> str:
        """Return a mask that differs from secret to secret, for a text that must stay unique."""
        return f"[{_MASKS[occurrence.secret.kind]} {self.id_of(occurrence.secret)}]"

    def of(self, secret: Secret) -> Remedy | None:
        """Return whether it is masked or accepted, or None if no one has reviewed it."""
        if secret not in self._cache:
            self._cache[secret] = self._for_releases.get(self.id_of(secret)) or self._by_check(secret)
        return self._cache[secret]

    def _by_check(self, secret: Secret) -> Remedy | None:
        """Return what the remedies of the check imply for a secret. A rater's own address is masked by default."""
        parts = self._parts.get(secret, [])
        unaccepted = [part for part in parts if part.place not in self._accepted_places[secret.kind.value]]
        if any(part.item_id in self._masked_items[secret.kind.value] for part in unaccepted):
            return Remedy.MASK
        if len(unaccepted) < len(parts):
            return Remedy.ACCEPT
        return Remedy.MASK if secret in self._own_addresses else None


def any_masked(file: File) -> bool:
    """Tell whether the lead has masked any private data, in the check or for releases."""
    by_check = (record.finding for record in remedies.standing(file) if record.remedy is Remedy.MASK)
    for_releases = (detail[Remedy.MASK.value] for _, detail in ledger.details(file, _ACTION))
    return any(finding in pii_detection.FAULTS_BY_FINDING for finding in by_check) or any(for_releases)


def record_review(file: File, decisions: Mapping[str, Remedy]) -> None:
    """Store the lead's decisions, which are given by the id of each secret."""
    detail: dict[str, Any] = {Remedy.MASK.value: [], Remedy.ACCEPT.value: []}
    for secret_id, remedy in decisions.items():
        detail[remedy.value].append(secret_id)
    ledger.record(file, _ACTION, **detail)
