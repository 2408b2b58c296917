"""Finds the names of known people in free text, whole or in part, in any case and any Unicode form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import seats

# As a name or a part of one, these point to no one, and a text would be unreadable without them.
COMMON = frozenset(
    {"you", "the", "and", "lead", "rater", "expert", "annotator", "judge", "worker", "listener", "test", "user"}
    | {"one", "two", "three", "team", "crowd", "human", "simulated", "script", "reviewer"}
)
# Names that are English words too. Like names of two letters, they need their capital to count as names.
_ALSO_WORDS = re.compile(
    "amber|angel|april|art|august|autumn|baker|ball|banks|bell|berry|best|bill|bin|bird|bishop|black|blue|bond|brook"
    "|brown|bush|can|carol|cat|chase|cherry|child|clay|cliff|cook|crystal|daisy|dawn|day|dean|del|den|der|don|drew"
    "|early|earl|eve|faith|field|fisher|ford|fox|frank|gene|gold|good|grace|grant|gray|green|grey|guy|hall|heather"
    "|hill|holly|hope|house|hunt|hunter|iris|ivy|jack|joy|june|key|king|knight|lamb|lane|law|lily|little|long|love|low"
    "|major|man|march|mark|mason|max|may|miles|min|moon|nick|north|olive|page|park|pat|pearl|penny|pope|power|price"
    "|ray|read|reed|rice|rich|rob|robin|rose|ruby|sandy|sharp|short|sky|small|snow|son|song|spring|star|stone|strong"
    "|sue|summer|sun|swift|tan|van|victor|violet|von|wall|ward|waters|wells|west|white|will|winter|wolf|wood|young"
)
# Parts of names that describe a role, or that were the heading of a column.
_ROLE_WORDS = re.compile(
    "admin|annotation|answer|bot|choice|external|first|guest|info|junior|label|mail|model|native|outside|person|pilot"
    "|rating|score|second|senior|speaker|student|system|third|vote"
)
_FUNCTION_WORDS = re.compile("a[mnst]|b[ey]|do|go|he|i[fnst]|m[ey]|no|o[fnr]|so|to|u[ps]|we")
# After a word that opens a sentence, these show it to be a verb: "Will you", "Mark the errors".
_OBJECT = re.compile(r" +(?:i|you|he|she|it|we|they|them|the|an?|this|that|these|those|each|every|all|any|only)\b")
_NEXT_WORD = re.compile(r" +\w")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'“‘(*_#>-]*\Z")
_INTRODUCTION = re.compile(r"(?:\bi am|\bi['’]m|\bmy name is|\bsigned)[ ,:]+\Z")
_SIGNATURE = re.compile(r"(?:\s[-–—]+|\b(?:thanks|regards),|\w by)\s*\Z")
_CONTEXT = 20  # Characters that are read on each side of a name.
_CODE = re.compile(r"[a-z]\d+")  # Such as r1, which is not the worked example R1.
_GAP = r"[\s._,-]"
_LETTER = r"[^\W_\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff]"  # Thai, Korean, Japanese and Chinese join names to words.


def known_people(file: File) -> list[str]:
    """Return the names of the study's raters and experts, and those that the lead noted for seats."""
    names = [rater.name for rater in open_half.raters(file) if rater.kind is RaterKind.PERSON]
    return names + [seat.person for seat in seats.every(file).values() if seat.person]


@cache
def _fold_character(character: str) -> str:
    decomposed = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in decomposed if unicodedata.category(part) not in ("Mn", "Cf"))


def fold(text: str) -> str:
    """Return the text without case, accents or invisible characters."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


def _origins(text: str) -> Sequence[int]:
    """Return the offset in the text of each character of its folded form, and then the text's length."""
    if text.isascii():
        return range(len(text) + 1)
    offsets = [offset for offset, character in enumerate(text) for _ in _fold_character(character)]
    return [*offsets, len(text)]


def _words(name: str) -> tuple[str, ...]:
    return tuple(word for word in re.split(f"{_GAP}+", fold(name)) if word)


def _is_telling(words: Sequence[str]) -> bool:
    spelled = "".join(words)
    return len(spelled) > 1 and any(map(str.isalpha, spelled)) and spelled not in COMMON


def _parts(name: str) -> Iterator[str]:
    """Yield the given and family names. The parts of a code such as pilot-3 are mere words."""
    is_code = "@" not in name and any(map(str.isdigit, name))
    if not is_code and not fold(name).startswith("simulated"):
        for part in re.findall(r"[^\W\d_]+", fold(name.partition("@")[0])):
            if _is_telling([part]) and not _ROLE_WORDS.fullmatch(part):
                yield part


@dataclass(frozen=True, slots=True)
class Mention:
    """Where a name stands in a text."""

    start: int
    end: int
    spelling: str  # Folded.
    is_full_name: bool  # Whether it has several words.


class NameFinder:
    """Finds some people's names, and tells them from words that are spelled the same."""

    def __init__(self, names: Iterable[str], *, parts: bool = True, others: Iterable[str] = ()) -> None:
        """Look for the names, and for those of their `parts` that none of the `others` has too."""
        self._names = set(names)
        self._whole = {words for words in map(_words, self._names) if _is_telling(words)}
        spellings = set(self._whole)
        if parts:
            shared = {part for name in others for part in _parts(name)}
            spellings |= {(part,) for name in self._names for part in _parts(name) if part not in shared}
        longest_first = sorted(spellings, key=lambda words: (-len("".join(words)), words))
        choices = "|".join(f"{_GAP}{{0,3}}".join(map(re.escape, words)) for words in longest_first)
        self._pattern = re.compile(rf"(?<!{_LETTER})(?:{choices or '(?!)'})(?!{_LETTER})")
        self._cue = re.compile(
            choices or r"\A(?!)"
        )  # Many times quicker, since a search can skip to its first letters.
        self._single_words = {words[0] for words in spellings if len(words) == 1}

    def spells(self, text: str) -> bool:
        """Tell whether the whole text is someone's whole name."""
        return _words(text) in self._whole

    def may_be_in(self, texts: Iterable[str]) -> bool:
        """Tell quickly whether any of some texts is worth a search."""
        folded = "\n".join(map(fold, texts))
        position = 0
        while cue := self._cue.search(folded, position):
            if self._pattern.match(folded, cue.start()):
                return True
            position = cue.start() + 1
        return False

    def find(self, text: str, *, is_data: bool = False) -> list[Mention]:
        """Return the names in a text. In one that `is_data`, a word that may well be just a word is left alone."""
        return [
            mention
            for match, mention in self._candidates(text)
            if self._is_name(match, text[mention.start : mention.end], is_data)
        ]

    def replace(self, text: str, instead: str) -> str:
        """Return the text with `instead` in place of each name."""
        return replace_mentions(text, self.find(text), instead)

    def replace_every(self, text: str, instead: str) -> str:
        """Replace also what may be just a word, as a file's name needs, which has no capitals or sentences."""
        return replace_mentions(text, [mention for _, mention in self._candidates(text)], instead)

    def _candidates(self, text: str) -> Iterator[tuple[re.Match[str], Mention]]:
        matches = list(self._pattern.finditer(fold(text)))
        origins = _origins(text) if matches else ()
        for match in matches:
            start = origins[match.start()]
            end = max(origins[match.end()], origins[match.end() - 1] + 1)
            yield match, Mention(start, end, match[0], match[0] not in self._single_words)

    def _is_name(self, match: re.Match[str], written: str, is_data: bool) -> bool:
        word = match[0]
        if _CODE.fullmatch(word):
            return written in self._names and not is_data
        if not (_ALSO_WORDS.fullmatch(word) or (len(word) == 2 and word.isascii())):
            return True
        before = match.string[max(match.start() - _CONTEXT, 0) : match.start()]
        after = match.string[match.end() : match.end() + _CONTEXT]
        is_last = not after.strip(" .!\n")
        if _INTRODUCTION.search(before) or (is_last and _SIGNATURE.search(before)):
            return True
        if after.startswith(" here") and _SENTENCE_START.search(before):
            return True
        if not written[0].isupper() or (len(word) == 2 and written.isupper()):
            return False
        if is_data and is_last and not before.strip():
            return False
        if not _SENTENCE_START.search(before):
            return True
        # Every word has a capital at the start of a sentence, so what follows decides.
        continuation = _NEXT_WORD if is_data or _FUNCTION_WORDS.fullmatch(word) else _OBJECT
        return not continuation.match(after)


def replace_mentions(text: str, mentions: Sequence[Mention], instead: str) -> str:
    """Return the text with `instead` in place of the mentions, which are in the order of the text."""
    for mention in reversed(mentions):
        text = text[: mention.start] + instead + text[mention.end :]
    return text
