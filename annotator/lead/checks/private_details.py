"""E-mail addresses, phone numbers and keys in what raters would read. Every repeat in a pattern is bounded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from annotator.base.progress import advance
from annotator.lead.checks import text_masks
from annotator.lead.checks.material import Hit, ItemContent, Material, Problem, excerpt
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.model.findings import Fault, Remedy


@dataclass(frozen=True, slots=True)
class _Sort:
    kind: Fault
    noun: str
    instead: str
    cue: re.Pattern[str]  # A quick test that spares most texts the pattern.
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
DIGITS = re.compile(r"[0-9](?:[ ()./-]{0,2}[0-9]){6}")
_SORTS = (
    _Sort(Fault.KEY, "Keys or tokens", "[key]", re.compile(r"[!-~]{20}|PRIVATE KEY"), re.compile(_KEY)),
    _Sort(Fault.EMAIL, "E-mail addresses", "[e-mail]", re.compile("@"), re.compile(_EMAIL)),
    _Sort(Fault.PHONE, "Phone numbers", "[phone]", DIGITS, re.compile(_PHONE)),
)
# A remedy keeps its finding's id, and not its kind.
FAULTS_BY_FINDING = {Problem(sort.kind, "", [], str, ()).id: sort.kind for sort in _SORTS}


def _spans(sort: _Sort, text: str) -> list[tuple[int, int]]:
    if not sort.cue.search(text):
        return []
    return [match.span(match.lastindex or 0) for match in sort.pattern.finditer(text)]


def matches(text: str) -> list[tuple[Fault, int, int]]:
    """Return the kind, the start and the end of each key, address and phone number in a text."""
    return [(sort.kind, start, end) for sort in _SORTS for start, end in _spans(sort, text)]


def _stretches(sort: _Sort, part: ItemContent) -> list[MaskedSpan]:
    return [
        MaskedSpan(turn, start, end, sort.instead)
        for turn, text in enumerate(part.texts)
        for start, end in _spans(sort, text)
    ]


def _shown(sort: _Sort, part: ItemContent, stretches: list[MaskedSpan]) -> str:
    """A key is not printed whole, since findings end up in logs."""
    first = stretches[0]
    if sort.kind is not Fault.KEY:
        return f"{part.name}: {first.excerpt(part)}"
    cut = text_masks.replaced(part.texts, (MaskedSpan(one.turn, one.start + 6, one.end, "…") for one in stretches))
    return f"{part.name}: {excerpt(cut[first.turn], first.start)}"


def _problem(material: Material, sort: _Sort) -> Problem:
    found: dict[ItemContent, list[MaskedSpan]] = {}
    for entry in material.entries:
        advance()
        for part in (*entry.fields, *entry.outputs):
            if stretches := _stretches(sort, part):
                found[part] = stretches
    return Problem(
        sort.kind,
        "",
        [Hit(part, _shown(sort, part, stretches)) for part, stretches in found.items()],
        lambda n: f"{sort.noun} stand in the text of {n}, and would go to raters.",
        (Remedy.MASK, Remedy.EXCLUDE, Remedy.ACCEPT),
        text_masks.change(material, found.__getitem__),
    )


def problems(material: Material) -> Iterator[Problem]:
    return (_problem(material, sort) for sort in _SORTS)
