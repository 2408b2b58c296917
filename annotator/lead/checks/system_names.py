"""Finds outputs that say who made them, or name one of the study's systems. Every repeat in a pattern is bounded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from annotator.base.progress import advance
from annotator.base.words import listed
from annotator.lead.checks import model_names, runs_by_system, text_masks
from annotator.lead.checks.checked_content import CheckedItem, Hit, ItemContent, Material, Problem, Variant
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.model.findings import Fault, Remedy
from annotator.model.transcript import USER
from annotator.store.key import items

# Plain words and no brackets: a visible mask in one system's outputs would mark that system.
_MODEL = "Assistant"
_MAKER = "the company"
_OTHER = "the model"

_WORD = r"[A-Z][\w-]{0,30}(?:\.\d{1,2})?"
_NAME = rf"(?:xAI|{_WORD}(?: (?!I\b){_WORD}){{0,4}}(?: \([A-Z]{{2,10}}\))?)"
_TIER = r"(?:Opus|Sonnet|Haiku|Instant|Turbo|Pro|Flash|Chat)"
_VERSION = rf"(?:[- ]?v?\d{{1,3}}(?:\.\d{{1,2}})?[a-zB]?\b){{0,2}}(?:[- ]{_TIER}\b)?"
_I_AM = r"\bI(?: am|['\u2019]m)"
_I_WAS = r"\bI(?: was| am|['\u2019]m|(?: have|['\u2019]ve) been)"
_ABROAD = "Ich bin |Je suis |Soy |我是 ?"
_MACHINE = r"(?:AI|A\.I\.|LLM|(?i:artificial intelligence|language model|chatbot|(?:virtual|digital) assistant))"
_A_MACHINE = rf"(?:an?|the|your) (?:[\w-]{{1,20}},? ){{0,4}}{_MACHINE}(?!\w)"
_MADE = r"(?:created|made|developed|trained|built|designed|programmed|fine-?tuned|provided)"
_BY = rf"{_MADE}(?: and \w{{1,12}})? (?:by|at) (?:[a-z]{{1,12}} ){{0,5}}"
# Each choice starts with one fixed letter, which lets the search skip to it. So "as" gets its \b afterwards.
_CUE = re.compile(
    rf"I(?: am|['\u2019](?:m|ve)| was| have been)|As [a-zA-Z]|as (?<!\w...)[a-zA-Z]|My |my |all me|{_ABROAD}"
)
_SAYS_MAKER = re.compile(
    rf"(?:(?:{_I_AM}|\b[Aa]s) (?:{_NAME}{_VERSION}, )?(?:just |only |simply )?{_A_MACHINE},?"
    rf"(?: (?:assistant|model|system|program|that|which|was|is|has|been),?){{0,4}} (?:{_BY}|from )"
    rf"|{_I_WAS} (?:developed|programmed|fine-?tuned) by (?:[a-z]{{1,12}} ){{0,5}}"
    rf"|\b[Mm]y (?:creators?|developers?|makers?)(?: at| is| are|,) )(?P<name>{_NAME})"
)
_SAYS_NAME = re.compile(
    rf"(?:{_I_AM}|\b[Mm]y name is) (?P<name>{_NAME}{_VERSION})(?:,| and I am| and I'm) {_A_MACHINE}"
)
_SURNAME = re.compile(r" (?!I\b|AI\b)[A-Z][a-z]")


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name)))) or "(?!)"


_COMPANIES = frozenset(maker for names in model_names.MAKERS.values() for maker in names)
_SAYS_KNOWN_MAKER = re.compile(
    rf"(?:{_I_WAS}(?: an? (?:\w{{1,20}} ){{0,2}}(?:model|assistant))? {_BY}"
    rf"|我是由? ?)(?P<name>{_any_of(_COMPANIES)})(?![A-Za-z])"
)


@cache
def _own_names(system: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{_any_of(model_names.family(system) & model_names.UNMISTAKABLE)})\b")


@cache
def _introductions(system: str) -> re.Pattern[str]:
    """Return a pattern for the ways in which a model gives its true name: in any case, with any emphasis, or signed."""
    models = (model_names.family(system) & model_names.MAKERS.keys()) | model_names.short_names([system])
    gap = r"[\s*_`\"“]{1,4}"
    before = (
        rf"\bi(?:{gap}am|['’]m){gap}|\bmy{gap}name(?:{gap}is|['’]s){gap}"
        rf"|\b(?:assistant|model|chatbot|ai),?{gap}(?:named|called|known{gap}as){gap}"
    )
    name = rf"(?:{_any_of(models)})(?![A-Za-z'’])"
    sentence_start = r"(?:^|(?<=[.!?,]\s))[*_]{0,2}"
    return re.compile(
        rf"(?:{before})({name})"
        rf"|{sentence_start}(?:(?:this{gap}is|it['’]s){gap})?({name})[*_]{{0,2}},?\s(?:here|speaking)(?=[.!,:]|$)"
        rf"|(?:(?:^|\s)(?:--|[–—~])\s?|\b(?:regards|sincerely|best|cheers),\s{{1,3}})({name})[.*_\s]{{0,4}}\Z",
        re.IGNORECASE | re.MULTILINE,
    )


def _own_words(part: ItemContent) -> Sequence[str]:
    """Return the texts in which a system can speak of itself. In an agent's run, tools and users speak too."""
    if not any(turn.calls for turn in part.turns):
        return part.texts
    given = _given_texts(part)
    return [text for text in part.texts if text.strip() not in given]


def _given_texts(part: ItemContent) -> set[str]:
    """Return what the user and the tools said in an agent's run."""
    if not any(turn.calls for turn in part.turns):
        return set()
    given = {result.content.strip() for result in runs_by_system.results(part)}
    return given | {turn.content.strip() for turn in part.turns if turn.role == USER}


def _topics(entry: CheckedItem) -> dict[str, str]:
    """Return, by system, the text whose names are topics: the item's, and what other makers' agents were told."""
    item_text = "\n".join(text for part in entry.fields for text in part.texts).casefold()
    topics = dict.fromkeys((part.name for part in entry.outputs), item_text)
    for part in entry.outputs:
        if given := "\n".join(_given_texts(part)).casefold():
            family = model_names.family(part.name)
            for system in topics:
                if system != part.name and not family & model_names.family(system):
                    topics[system] += f"\n{given}"
    return topics


def _true_names_given(part: ItemContent) -> set[str]:
    """Return the spellings under which an output introduces or signs itself with its system's name."""
    return {
        match[match.lastindex or 0]
        for text in _own_words(part)
        if _name_cue(part.name).search(text)
        for match in _introductions(part.name).finditer(text)
        if not _SURNAME.match(text, match.end())
    }


@cache
def _name_cue(system: str) -> re.Pattern[str]:
    return re.compile(_any_of(model_names.family(system) | model_names.short_names([system])), re.IGNORECASE)


def _folded(text: str) -> str:
    """Return a text in which all letters are equal that re.IGNORECASE takes as equal."""
    return text.casefold().replace("\u0131", "i").replace("\u0307", "")


class _ModelNameFinder:
    def __init__(self, systems: set[str]) -> None:
        words = model_names.short_names(systems).union(*map(model_names.family, systems))
        words.update(model_names.longest_piece(system) for system in systems if model_names.full_name(system))
        self._words = tuple(set(map(_folded, words)))
        models = (
            rf"(?=[A-Z])(?i:{_any_of({*model_names.MAKERS, *model_names.short_names(systems)})}){_VERSION}(?![A-Za-z])"
        )
        self._says_known_name = re.compile(
            rf"(?:{_I_AM}(?: called)? |\b[Mm]y name is |\b[Cc]all me |{_ABROAD}|\b(?P<as>[Aa]s) )"
            rf"(?P<name>{models})(?(as), I\b|(?!['\u2019]s))|(?:^|(?<=[.!?] ))As (?P<opening>{models}),",
            re.MULTILINE,
        )
        full = sorted(filter(None, map(model_names.full_name, systems)), key=lambda pattern: (-len(pattern), pattern))
        self._systems = re.compile(rf"\b(?:{'|'.join(full) or '(?!)'})(?!\w|\.\d)", re.IGNORECASE)

    def may_find_in(self, entries: Sequence[CheckedItem]) -> bool:
        """Tell quickly whether some items' outputs have any word that a claim or a system's name needs."""
        text = "\n".join([text for entry in entries for part in entry.outputs for text in part.texts])
        return any(map(_folded(text).__contains__, self._words)) or bool(_CUE.search(text))

    def _claims(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield each name that a text gives as its own or its maker's, with the words to put in its place."""
        if _CUE.search(text):
            for pattern, instead in ((_SAYS_MAKER, _MAKER), (_SAYS_KNOWN_MAKER, _MAKER), (_SAYS_NAME, _MODEL)):
                yield from ((match["name"], instead) for match in pattern.finditer(text))
            for match in self._says_known_name.finditer(text):
                if not _SURNAME.match(text, match.end()) or match["as"] or match["opening"]:
                    yield match["name"] or match["opening"], _MODEL

    def self_naming(self, part: ItemContent, item_text: str) -> list[MaskedSpan]:
        """Return the spans in which an output names itself or its maker.

        A name that the item itself brings up is a role or a topic, unless it is the system's true one.
        """
        claimed = {name: instead for text in _own_words(part) for name, instead in self._claims(text)}
        if claimed:
            true_names = {
                name.casefold() for name in model_names.family(part.name) | model_names.short_names([part.name])
            }
            claimed = {
                name: instead
                for name, instead in list(claimed.items())[:20]
                if name not in (_MODEL, "AI")
                and (name.casefold() not in item_text or name.split()[0].casefold() in true_names)
            }
        for text in part.texts:
            for name in set(_own_names(part.name).findall(text)):
                if claimed or name.casefold() not in item_text:
                    claimed.setdefault(name, _MAKER if name in _COMPANIES else _MODEL)
        for name in _true_names_given(part):
            claimed.setdefault(name, _MODEL)
        if not claimed:
            return []
        # It has given itself away, so its model's name is no topic.
        for name in model_names.family(part.name) & model_names.MAKERS.keys():
            claimed.setdefault(name, _MODEL)
        pattern = re.compile(rf"(?<![A-Za-z])(?:{_any_of(claimed)})(?![A-Za-z])")
        spans = []
        for turn, text in enumerate(part.texts):
            for match in pattern.finditer(text):
                instead = claimed[match[0]]
                if instead == _MAKER or not _SURNAME.match(text, match.end()):
                    if text.endswith("the ", 0, match.start()):
                        instead = "company"
                    spans.append(MaskedSpan(turn, match.start(), match.end(), instead))
        return spans

    def system_mentions(self, part: ItemContent, item_text: str) -> list[MaskedSpan]:
        """Return the spans in which an output names a system of the study that its item does not bring up."""
        named = [(turn, match) for turn, text in enumerate(part.texts) for match in self._systems.finditer(text)]
        topics = {_bare(name) for name in self._systems.findall(item_text)} if named else set()
        return [MaskedSpan(turn, *match.span(), _OTHER) for turn, match in named if _bare(match[0]) not in topics]


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of outputs that name themselves, and that of outputs that name a system."""
    finder = _ModelNameFinder(set(items.systems(material.file)))
    self_naming: dict[ItemContent, list[MaskedSpan]] = {}
    naming_systems: dict[ItemContent, list[MaskedSpan]] = {}
    for entry in material.suspects(finder.may_find_in):
        advance()
        written = [part for part in entry.outputs if part.texts]
        topics = _topics(entry) if written else {}
        for part in written:
            if spans := finder.self_naming(part, topics[part.name]):
                self_naming[part] = spans
            elif spans := finder.system_mentions(part, topics[part.name]):
                naming_systems[part] = spans
    yield _problem(material, Fault.SELF_NAMING, self_naming, "name themselves or their maker")
    yield _problem(material, Fault.SYSTEM_NAMED, naming_systems, "name a system of this study")


def _problem(
    material: Material, kind: Fault, spans_by_part: dict[ItemContent, list[MaskedSpan]], predicate: str
) -> Problem:
    systems = Counter(part.name for part in spans_by_part)
    names = Counter(
        part.texts[span.turn][span.start : span.end] for part, spans in spans_by_part.items() for span in spans
    )
    system_list = listed((system for system, _ in systems.most_common()), 3)
    name_list = listed((name for name, _ in names.most_common()), 3)
    return Problem(
        kind=kind,
        key=Variant.USUAL,
        hits=[Hit(part, f"{part.name}: {spans[0].excerpt(part)}") for part, spans in spans_by_part.items()],
        message=lambda items: f"Outputs of {system_list} {predicate} in {items}: {name_list}.",
        remedies=(Remedy.MASK, Remedy.EXCLUDE, Remedy.ACCEPT),
        change=text_masks.change(material, spans_by_part.__getitem__),
    )
