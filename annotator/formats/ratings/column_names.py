"""What the name of a column, a sheet or a file says about the layout of ratings."""

import re
from collections.abc import Sequence
from functools import lru_cache

from annotator.formats.ratings import roles
from annotator.formats.table.rows import plain_name

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_DERIVED = re.compile(
    r"adjudica\w+|arbitrat\w+|final(label)?|gold(en|label|standard)?|consensus|majority(vote)?|(ground)?truth|true|gt"
    r"|correct|reference|expected|resolved|resolution|reconciled|merged|combined|aggregated?|agg"
    r"|(dis)?agree(d|ment)?|match|unanimous|kappa|totals?|sum|mean|average|avg|median|mode|std|sd|stdev|variance"
    r"|count|diff|difference|ci|sem|stderr|stddev|dmos"
)
_TOTAL = re.compile(
    r"(grand|column|col|overall|rater|item)?(totals?|sums?|means?|averages?|avg|median|sd|std|stdev|stddev|count)"
    r"(score|rating)?|summe|gesamt|mittelwert|moyenne|promedio|合计|总计|合計|平均"
)
_BESIDE_RATING = re.compile(
    r"reasons?|rationale|explanation|justification|confidence|time|timestamp|date|duration|seconds"
)
_METADATA = re.compile(
    r"batch|split|fold|source|dataset|domain|genre|language|lang|length|len|year|group|condition|url|file|filename"
    r"|turn|step|round|trial|position|version|page|line|id|idx|topic|category|difficulty|age|gender|weight"
)
_CONTENT = re.compile(r"text|sentence|prompt|question|input|content|tweet|source|output|response|summary|translation")
_MODEL = re.compile(r"(chat)?gpt|llm|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|sonnet|haiku|opus")
_ALSO_PEOPLE = frozenset(("page", "lang", "len", "line"))
_INDEX = re.compile(r"unnamed:\d+(\.\d+)?|index|level0|\.\.\.1|row|row(no|num|number|names?)|#|no\.?|nr\.?")
_CRITERION = re.compile(
    r"fluen(t|cy)|coheren(t|ce)|relevan(t|ce)|adequa(te|cy)|consisten(t|cy)|accura(te|cy)|toxic(ity)?|helpful(ness)?"
    r"|harmless(ness)?|grammar|grammatical(ity)?|naturalness|quality|clarity|correctness|faithful(ness)?|factual(ity)?"
    r"|informative(ness)?|readability|complete(ness)?|safety|sentiment|stance|sarcasm|offensive|verbosity|overall"
    r"|empathy|engagement|specificity|creativity|similarity|intelligibility|complexity|simplicity|\w{4,}ness"
)
_SHORT_RATER = re.compile(r"(ann|anno|annot|obs|observer|grader|assessor|reader|marker|respondent|participant|user)\d+")
_OBSERVER = re.compile(r"(observer|grader|assessor|marker)[a-z]")
_ITEM = re.compile(
    r"(item|unit|text|sentence|sent|stimulus|stim|sample|clip|image|img|doc|document|case|essay|tweet|example)\d+"
)


def words(name: str) -> list[str]:
    """Split a name into its words and numbers, in lower case."""
    return [word.casefold() for word in _WORD.findall(name)]


def _has_word(pattern: re.Pattern[str], name: str) -> bool:
    return any(pattern.fullmatch(word) for word in words(name))


def is_derived(name: str) -> bool:
    """Tell whether a name stands for an answer key, or for something that was worked out from the ratings."""
    return _has_word(_DERIVED, name) or is_total(name) or "tiebreak" in "".join(words(name))


def is_total(name: str) -> bool:
    """Tell whether a name is that of a row or a column of totals or means."""
    return bool(_TOTAL.fullmatch(plain_name(name).rstrip(":.")))


def accompanies_rating(name: str) -> bool:
    """Tell whether a name stands for what accompanies a rating, such as a comment or a time."""
    return roles.is_remark(name) or _has_word(_BESIDE_RATING, name)


def is_metadata(name: str) -> bool:
    """Tell whether a name stands for a fact about the item, such as its batch."""
    return _has_word(_METADATA, name) or plain_name(name) == "run"


def may_be_person(name: str) -> bool:
    """Tell whether a name stands for a fact about the item only by a word that people are called too, as `Page`."""
    found = set(filter(_METADATA.fullmatch, words(name)))
    return bool(found) and found <= _ALSO_PEOPLE


def is_model(name: str) -> bool:
    """Tell whether a name holds that of a well-known model, such as `GPT-4`."""
    return _has_word(_MODEL, name) or _has_word(_MODEL, name.casefold())


def is_content(name: str) -> bool:
    """Tell whether a name stands for the text that was rated."""
    return bool(_CONTENT.fullmatch(plain_name(name)))


def is_count(cells: Sequence[str]) -> bool:
    """Tell whether cells run 0, 1, 2 or 1, 2, 3."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1))


def is_index(name: str) -> bool:
    """Tell whether a name is what pandas, R or a person gives to a column of row numbers."""
    return bool(_INDEX.fullmatch(plain_name(name)))


def is_criterion(name: str) -> bool:
    """Tell whether a name holds something that is often rated, such as fluency."""
    return _has_word(_CRITERION, name)


@lru_cache(maxsize=2**16)
def is_rater(name: str) -> bool:
    """Tell whether a name is like one rater's, such as `annotator_1` or `r2`."""
    plain = plain_name(name)
    return bool(roles.rater_columns([name]) or _SHORT_RATER.fullmatch(plain) or _OBSERVER.fullmatch(plain))


def is_item(name: str) -> bool:
    """Tell whether a name is like one item's, such as `item 1` or `clip_07`."""
    return bool(_ITEM.fullmatch(plain_name(name)))


def is_usual(name: str, *wanted: str) -> bool:
    """Tell whether a name is a usual one for any of these roles, or for any role at all if none is given."""
    return any(plain_name(name) in group for role in wanted or roles.USUAL for group in roles.USUAL[role])


def pattern_of(name: str) -> str:
    """Return a name with a mark in place of each number, which the names of a series then share."""
    return re.sub(r"\d+", "#", plain_name(name))
