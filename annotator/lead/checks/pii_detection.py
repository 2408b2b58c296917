"""Finds e-mail addresses, phone numbers and keys in what raters would read. Every repeat in a pattern is bounded."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from annotator.base.progress import advance
from annotator.lead.checks import text_masks
from annotator.lead.checks.checked_content import CheckedItem, Hit, ItemContent, Material, Problem, Variant, excerpt
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.model.findings import Fault, Remedy


@dataclass(frozen=True, slots=True)
class _Detector:
    """How to find and mask one kind of private detail."""

    kind: Fault
    noun: str
    instead: str
    cue: Callable[[str], bool]  # A quick test that spares most texts the pattern.
    pattern: re.Pattern[str]  # Its last group that matched is what gets masked.


# Before a bracket or a hyphen, only a usual ending tells an address from code such as a@b.transpose().
_EMAIL = r"""(?ax) (?<![\w.+%-]) (?!git@) (
    [\w.+%-]{1,64} @ (?:[A-Za-z0-9-]{1,63}\.){1,6} (?!(?:png|jpe?g|svg|gif|webp)\b) [A-Za-z]{2,24}
) (?!\w|\.\w) (?: (?![(-]) | (?<=\.com) | (?<=\.org) | (?<=\.net) | (?<=\.edu) | (?<=\.gov) | (?<=\.[a-z]{2}) )"""
_PHONE = r"""(?ax)
    (?<![\w.+)=/-]) (?<![\d)][ ]) (
        \+[1-9]\d{0,2} (?:[ .-]?\(\d{1,4}\))? (?:[ -]?\d){7,12}
        | (?:1[ .-])? (?: \([2-9]\d\d\)[ ]?\d{3}[ .-] | [2-9]\d\d-\d{3}- | [2-9]\d\d\.\d{3}\. ) \d{4}
    ) (?!\w|[.,/-]\d)
    | \b(?i:phone|telephone|telefon|tel|mobile|fax|whatsapp|call[ ](?:me|us)[ ](?:at|on))
      (?i:[ ]number|[ ]no)? (?:[ ]is)? [.:]{0,2} [ ]{0,2} ( [+(]?\d (?:[ ()/-]{0,2}\d){6,14} ) (?!\w|[.,]\d)
"""
_KEY = r"""(?ax)
    ( -----BEGIN[ ][A-Z ]{0,20}PRIVATE[ ]KEY----- (?:[\w\s+/=:,\\]|-(?!-)){0,8000} (?:-----END[ ][A-Z ]{0,31}-----)? )
    | (?: (?<![\w-]) | (?<=\\[nt]) ) (
        (?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|hf_|xox[abprs]-|AIza)
            (?=[\w-]{0,60}\d) (?=[\w-]{0,60}[A-Za-z0-9]{12}) [\w-]{20,300}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | eyJ[\w-]{10,500}\.eyJ[\w-]{10,4000}\.[\w-]{10,1000}
    )
    | (?i: (?:api[_ -]?key|secret(?:[_ -]?(?:access_)?key)?|token|password)["']?[ ]{0,2}[:=][ ]{0,2}["']? | bearer[ ] )
      (?=[\w+/-]{0,60}\d) (?=[\w+/-]{0,60}[A-Za-z]) (?=[\w+/-]{0,60}[A-Za-z0-9]{16}) ([\w+/-]{20,300}={0,2}) (?!\()
"""
# A value under one of these names is a secret whatever its form, unless it only stands in for one.
_SECRET_NAME = re.compile(
    r"(?i)(?:pass(?:word|wd|phrase)|(?:api|secret|secret_access|private)[_ -]?key|(?:client|api)[_ -]?secret"
    r"|(?:access|auth|api|bearer|refresh)[_ -]?token)$"
)
_PLACEHOLDER = re.compile(
    r"(?ix) \$[a-z_]+ | \$?[<{\[].*[>}\]] | [*x.•█]+ | none | null | \D*(?:password|key|token|secret|redacted)\D*"
)
_SECRET_LENGTHS = range(4, 301)
_ORDINARY = re.compile(r"[\W\d]{0,5}|[^\W\d]{0,11}")  # A short number or a word, which also has other uses.
_LONG_KEY = 20  # Characters, from which a key's start does not give it away.
_SHOWN_OF_KEY = 6
_RESERVED_DOMAIN = re.compile(r"[@.](?:example\.(?:com|net|org)|example|invalid|test)$", re.IGNORECASE)
DIGITS = re.compile(r"[0-9](?:[ ()./-]{0,2}[0-9]){6}")
_VISIBLE = bytes(range(ord("!"), ord("~") + 1))
_VISIBLE_AS_X = bytes.maketrans(_VISIBLE, b"x" * len(_VISIBLE))
_LONG_WORD = b"x" * 20
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_LONG_NUMBER = b"0" * 7


def _may_hold_key(text: str) -> bool:
    return _LONG_WORD in text.encode(errors="surrogatepass").translate(_VISIBLE_AS_X) or "PRIVATE KEY" in text


def _may_hold_address(text: str) -> bool:
    return "@" in text


def _may_hold_phone(text: str) -> bool:
    digits = text.encode(errors="surrogatepass").translate(_DIGITS_AS_ZERO, delete=b" ()./-")
    return _LONG_NUMBER in digits and bool(DIGITS.search(text))


def may_hold_any(text: str) -> bool:
    """Tell quickly whether a text that stands under no name is worth a search. Texts can be joined by line breaks."""
    return _may_hold_address(text) or _may_hold_key(text) or _may_hold_phone(text)


_DETECTORS = (
    _Detector(Fault.KEY, "Keys or tokens", "[key]", _may_hold_key, re.compile(_KEY)),
    _Detector(Fault.EMAIL, "E-mail addresses", "[e-mail]", _may_hold_address, re.compile(_EMAIL)),
    _Detector(Fault.PHONE, "Phone numbers", "[phone]", _may_hold_phone, re.compile(_PHONE)),
)
# A remedy keeps its finding's id, and not its kind.
FAULTS_BY_FINDING = {Problem(detector.kind, Variant.USUAL, [], str, ()).id: detector.kind for detector in _DETECTORS}


def _is_named_secret(text: str, name: str) -> bool:
    value = text.strip()
    return bool(_SECRET_NAME.search(name)) and len(value) in _SECRET_LENGTHS and not _PLACEHOLDER.fullmatch(value)


def _offsets(detector: _Detector, text: str, name: str) -> list[tuple[int, int]]:
    if detector.kind is Fault.KEY and name and _is_named_secret(text, name):
        return [(len(text) - len(text.lstrip()), len(text.rstrip()))]
    if not detector.cue(text):
        return []
    label = f"{name}: " if name else ""
    spans = (match.span(match.lastindex or 0) for match in detector.pattern.finditer(label + text))
    return [(start - len(label), end - len(label)) for start, end in spans if start >= len(label)]


def matches(text: str, name: str = "") -> list[tuple[Fault, int, int]]:
    """Return the kind, the start and the end of each key, address and phone number in a text.

    The name that the text stands under, such as "api_key", can be what shows it to be one.
    """
    if not name and not may_hold_any(text):
        return []
    return [(detector.kind, start, end) for detector in _DETECTORS for start, end in _offsets(detector, text, name)]


def spellings(keys: Iterable[str]) -> dict[str, str]:
    """Return each key by the ways in which its copies are written: as it is, and inside JSON."""
    return {spelling: key for key in keys if not _ORDINARY.fullmatch(key) for spelling in (key, json.dumps(key)[1:-1])}


def copies_pattern(written: Iterable[str]) -> re.Pattern[str] | None:
    """Return a pattern for these texts where they are no part of a longer word, or None if there are none."""
    choices = "|".join(map(re.escape, sorted(written, key=lambda text: (-len(text), text))))
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:{choices})(?![A-Za-z0-9])") if choices else None


def shown_length(key_length: int) -> int:
    """Return how many of a key's first characters may be printed."""
    return _SHOWN_OF_KEY if key_length >= _LONG_KEY else 0


def _masked_spans(detector: _Detector, part: ItemContent, *, of_agents: bool) -> list[MaskedSpan]:
    """Return the spans to mask. Agents' sandboxes are full of addresses at reserved domains, which are no one's."""
    return [
        MaskedSpan(turn, start, end, detector.instead)
        for turn, text in enumerate(part.texts)
        for start, end in _offsets(detector, text, part.argument_names.get(turn, ""))
        if not (of_agents and detector.kind is Fault.EMAIL and _RESERVED_DOMAIN.search(text, start, end))
    ]


def _add_copies(spans_by_part: dict[ItemContent, list[MaskedSpan]], instead: str) -> None:
    """Add the places where an item repeats a key from a call's arguments, since no name marks it there."""
    keys = {
        part.texts[span.turn][span.start : span.end]
        for part, spans in spans_by_part.items()
        for span in spans
        if span.turn in part.argument_names
    }
    if pattern := copies_pattern(spellings(keys)):
        for part, spans in spans_by_part.items():
            for turn, text in enumerate(part.texts):
                spans += [MaskedSpan(turn, *copy.span(), instead) for copy in pattern.finditer(text)]


def _safe_excerpt(detector: _Detector, part: ItemContent, spans: list[MaskedSpan]) -> str:
    """Return an excerpt around the first span. A key is not printed whole, since findings end up in logs."""
    first = spans[0]
    if detector.kind is not Fault.KEY:
        return f"{part.name}: {first.excerpt(part)}"
    tails = (MaskedSpan(span.turn, span.start + shown_length(span.end - span.start), span.end, "…") for span in spans)
    cut = text_masks.replaced(part.texts, tails)
    return f"{part.name}: {excerpt(cut[first.turn], first.start)}"


def _is_worth_a_search(entries: Sequence[CheckedItem]) -> bool:
    parts = [part for entry in entries for part in entry.fields + entry.outputs]
    joined = "\n".join([text for part in parts for text in part.texts])
    return may_hold_any(joined) or any(part.argument_names for part in parts)


def _suspects(material: Material) -> list[CheckedItem]:
    return list(material.suspects(_is_worth_a_search))


def _problem(material: Material, suspects: list[CheckedItem], detector: _Detector) -> Problem:
    spans_by_part: dict[ItemContent, list[MaskedSpan]] = {}
    of_agents = material.has_agents
    for entry in suspects:
        advance()
        in_item = {part: _masked_spans(detector, part, of_agents=of_agents) for part in (*entry.fields, *entry.outputs)}
        if detector.kind is Fault.KEY:
            _add_copies(in_item, detector.instead)
        spans_by_part.update((part, spans) for part, spans in in_item.items() if spans)
    return Problem(
        kind=detector.kind,
        key=Variant.USUAL,
        hits=[Hit(part, _safe_excerpt(detector, part, spans)) for part, spans in spans_by_part.items()],
        message=lambda items: f"{detector.noun} appear in the text of {items}, and would go to raters.",
        remedies=(Remedy.MASK, Remedy.EXCLUDE, Remedy.ACCEPT),
        change=text_masks.change(material, spans_by_part.__getitem__),
        hides_substance=detector.kind is not Fault.KEY,  # The right address and a wrong one get the same mask.
    )


def key_problems(material: Material) -> Iterator[Problem]:
    """Yield only the problem of keys and tokens."""
    return (_problem(material, _suspects(material), detector) for detector in _DETECTORS if detector.kind is Fault.KEY)


def problems(material: Material) -> Iterator[Problem]:
    """Yield one problem for each kind of private detail."""
    suspects = _suspects(material)
    return (_problem(material, suspects, detector) for detector in _DETECTORS)
