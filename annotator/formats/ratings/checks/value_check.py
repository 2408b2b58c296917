"""Recodes a table's values as the user says, and reads the cells that mean no answer or hold a set."""

import ast
import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from annotator.base.messages import Count, Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.formats.ratings import cell_text, winner_words
from annotator.formats.ratings.checks import missing_values
from annotator.formats.ratings.checks.missing_values import DeclaredQuestion
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.rating_row import RatingRow, Recoded
from annotator.formats.table.rows import as_text
from annotator.model.values import to_json

_TRUTHS = {"true": "1", "false": "0"}
_TRUTHS_AS_NUMBERS = Message("Beside 1 and 0, TRUE counts as 1 and FALSE as 0.")
_NONE_AS_LABEL = Cure(
    "'None' is taken as a label. If it means no answer, give --recode \"None=\".",
    window="“None” is taken as a label. If it means no answer, recode the values as “None=”.",
)
_IF_ONE_LABEL = Cure(
    "If each cell is one label, `agreement --level nominal` keeps it whole.",
    window="If each cell is one label, choose the level “nominal”.",
)
# A rating or the side of a pair, in Label Studio's CSV.
_WRAPPED = re.compile(r'\[\{"(?:rating": ?(\d+)|selected": ?"(left|right)")\}\]')
SEPARATORS = ("\n", "|", ";", ",")


def recode(table: RatingTable, meanings: Mapping[str, str], notes: list[str]) -> None:
    """Replace the values that the user gave a meaning. An empty meaning makes a value missing."""
    texts = table.texts("value")
    counts = Counter(texts)
    values: dict[str, object] = {}
    for written, meant in meanings.items():
        wanted = winner_words.code(str(written).strip().casefold())
        matches = [text for text in counts if winner_words.code(text.casefold()) == wanted]
        values |= dict.fromkeys(matches, Recoded(as_text(meant).strip()))
        cells = Count(sum(counts[text] for text in matches), "cell")
        template = "Recoded {0} as {1}: {2}." if as_text(meant).strip() else "Took {0} as missing: {2}."
        notes.append(Message(template, quoted(written), quoted(meant), cells))
    table.rewrite(range(len(texts)), texts, values)


def _written_list(text: str) -> list[str] | None:
    """Return the members of a list as JSON or Python writes it, or of Label Studio's `{"choices": […]}`."""
    if not text.startswith(("[", "{")):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(text)
            if isinstance(value, dict) and value.keys() == {"choices"}:
                value = value["choices"]
            if isinstance(value, list) and all(isinstance(member, str | int | float) for member in value):
                return list(map(as_text, value))
    return None


def split(text: str, separator: str) -> list[str]:
    """Return the members of a set that is written with a separator."""
    return [member.strip() for member in text.split(separator) if member.strip()]


def _are_sets(lists: Mapping[str, list[str]], items: Mapping[str, set[str]]) -> bool:
    """Tell whether cells that a separator splits are sets, and neither labels with a comma, sentences nor rankings.

    The members of sets come again on other items, and stand alone or in other places.
    """
    several = [members for members in lists.values() if len(members) > 1]
    if not several or len({frozenset(members) for members in lists.values()}) == 1:
        return False
    items_of: dict[str, set[str]] = defaultdict(set)
    for text, members in lists.items():
        for member in members:
            items_of[member] |= items[text]
    written = [member for members in several for member in members]
    if 2 * sum(len(items_of[member]) > 1 for member in written) < len(written):
        return False
    alone = {members[0] for members in lists.values() if len(members) == 1}
    first = {members[0] for members in several}
    return any(alone.issuperset(members) or not first.isdisjoint(members[1:]) for members in several)


def _could_be_labels(lists: Mapping[str, list[str]]) -> bool:
    """Tell whether each part keeps its place in cells with commas, as in `Yes, partly`. A set's members move."""
    several = [members for members in lists.values() if len(members) > 1]
    return {members[0] for members in several}.isdisjoint(member for members in several for member in members[1:])


def may_be_sets(items: Mapping[str, set[str]]) -> bool:
    """Tell whether texts with commas could be sets. `items` has the items on which each text was given."""
    return any("," in text for text in items) and _are_sets({text: split(text, ",") for text in items}, items)


def _as_lists(
    texts: Collection[str],
    items: Callable[[], Mapping[str, set[str]]],
    declared: DeclaredQuestion | None,
    *,
    splits: bool,
) -> tuple[dict[str, str], str]:
    """Return as JSON the texts of one question that are sets written in another way, and a note on them."""
    written = {text: members for text in texts if (members := _written_list(text)) is not None}
    if written:
        lists = {text: written.get(text, [text]) for text in texts}
        if all(text.startswith("{") and len(members) == 1 for text, members in written.items()):
            return {text: members[0] for text, members in written.items()}, ""
        if any(text.startswith(("[{", "[[", "{")) for text in lists.keys() - written.keys()):
            return {}, ""
        note = Message("Beside lists, a single value is taken as a list of one.") if len(written) < len(lists) else ""
        is_json = {text for text in written if text.startswith("[") and not text.startswith("['")}
        return {text: to_json(members) for text, members in lists.items() if text not in is_json}, note
    for separator in SEPARATORS if splits else ():
        if not any(separator in text for text in texts) or None not in map(cell_text.number_in, texts):
            continue
        options = declared.options if declared else ()
        lists = {text: [text] if text.casefold() in options else split(text, separator) for text in texts}
        if _are_sets(lists, items()) and (declared or separator != "," or not _could_be_labels(lists)):
            note = Message("The cells are taken as sets, with {0} between their members.", quoted(separator))
            sets = {text: to_json(sorted(set(members))) for text, members in lists.items()}
            return sets, note if declared else joined([note, _IF_ONE_LABEL])
    return {}, ""


def _missing_note(counts: Counter[str]) -> Message:
    commonest = counts.most_common(1)[0][0]
    return joined(
        [
            Message("Taken as missing: {0} with {1}.", Count(counts.total(), "cell"), listed(counts)),
            Cure(
                'If it is a label, give --recode "{0}={0}".',
                commonest,
                window="If it is a label, recode the values as “{0}={0}”.",
            ),
        ]
    )


def _items_by_text(table: RatingTable, places: Sequence[int], texts: Sequence[str]) -> dict[str, set[str]]:
    items: dict[str, set[str]] = defaultdict(set)
    for place in places:
        items[texts[place]].add(table.ratings[place].text("item"))
    return items


def _truths_as_numbers(texts: Collection[str]) -> dict[str, str]:
    """Return 1 for TRUE and 0 for FALSE, where the only other values are 1 and 0."""
    truths = {text: _TRUTHS[text.casefold()] for text in texts if text.casefold() in _TRUTHS}
    others = {cell_text.plain_number(text) for text in texts if text not in truths} if truths else set()
    return truths if others and others <= {"0", "1"} else {}


def read(
    table: RatingTable,
    declared_for: Callable[[RatingRow], DeclaredQuestion] | None,
    notes: list[str],
    *,
    splits: bool = True,
) -> None:
    """Empty the cells that mean no answer, and write sets as JSON lists. Each question is looked at by itself.

    Unless `splits`, a cell with a separator in it is one label.
    """
    texts = table.texts("value")
    wrapped = {text: match[1] or match[2] for text in set(texts) if (match := _WRAPPED.fullmatch(text))}
    if wrapped:
        table.rewrite(range(len(texts)), texts, wrapped)
        texts = table.texts("value")
    by_question: dict[str, array[int]] = defaultdict(partial(array, "q"))
    for place, question in enumerate(table.texts("question")):
        by_question[question].append(place)
    taken_as_missing = Counter[str]()
    like_export = missing_values.is_like_wide_export(table)
    for places in by_question.values():
        first = table.ratings[places[0]]
        declared = declared_for(first) if declared_for else None
        counts = Counter(texts[place] for place in places)
        del counts[""]
        if missing := _missing(table, places, counts, declared, like_export=like_export):
            emptied = [
                place
                for place in places
                if texts[place] in missing and not _is_meant(table.ratings[place], texts[place])
            ]
            table.rewrite(emptied, texts, dict.fromkeys(missing, ""))
            emptied_counts = Counter(texts[place] for place in emptied)
            taken_as_missing += emptied_counts
            counts -= emptied_counts
            for place in emptied:
                texts[place] = ""
        if not (declared or "left" in first.columns):
            missing_values.refuse_code((table.ratings[place] for place in places), counts)
            if numbers := _truths_as_numbers(counts):
                table.rewrite(places, texts, numbers)
                notes += [_TRUTHS_AS_NUMBERS] if _TRUTHS_AS_NUMBERS not in notes else []
        if not (declared or like_export) and cell_text.NONE in counts and _NONE_AS_LABEL not in notes:
            notes.append(_NONE_AS_LABEL)
        if declared.is_set if declared else not first.columns.keys() & {"left", "level"}:
            lists, note = _as_lists(counts, partial(_items_by_text, table, places, texts), declared, splits=splits)
            table.rewrite(places, texts, lists)
            if note and note not in notes:
                notes.append(note)
    if taken_as_missing:
        notes.append(_missing_note(taken_as_missing))


def _missing(
    table: RatingTable,
    places: Sequence[int],
    texts: Collection[str],
    declared: DeclaredQuestion | None,
    *,
    like_export: bool,
) -> set[str]:
    """Return the texts of one question that mean no answer. Its ratings are at these places."""
    missing = missing_values.by_spelling(texts, declared)
    if not missing or (declared and not declared.is_text):
        return missing
    has_numbers = any(cell_text.number_in(text) is not None for text in texts)
    if like_export and (declared or (not has_numbers and missing_values.has_empty_cells(table))):
        return {text for text in missing if text.casefold() in cell_text.ERROR_CODES}
    if declared:
        return missing
    return missing_values.checked(missing, texts, [table.ratings[place] for place in places], like_export=like_export)


def _is_meant(rating: RatingRow, text: str) -> bool:
    """Tell whether a text that looks missing is what the user asked for, or the name of a system that won."""
    return isinstance(rating.value, Recoded) or text in (rating.text("left"), rating.text("right"))
