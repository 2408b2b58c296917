"""The key and the default colour of each label. Both stay with a label when other labels come and go."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from annotator.model.tasks import Task
from annotator.model.values import Value
from annotator.questions.base import MAX_BUTTONS, Question
from annotator.questions.form_changes import ChangeKind, FormChange
from annotator.questions.options import Option

SINGLE_KEYS = "123456789-=."
LABEL = "label"
_NO_KEY = "no key: "  # Starts the code of a retired label whose key has passed to another. It cannot be typed.
Choosable: TypeAlias = tuple[str, str]  # LABEL or the name of a mark's attribute, and a value.


def code_of(number: int, highest: int) -> str:
    """Return what is typed for the option with a number: one key if the highest has one, and else two digits."""
    if highest > len(SINGLE_KEYS):
        return str(number).zfill(len(str(highest)))
    return SINGLE_KEYS[number - 1] if number else "0"


def counted_codes(count: int) -> list[str]:
    """Return what is typed for so many options: one key each for up to twelve, and else two digits.

    No option gets 0, which says "None of these" or "Nothing to mark".
    """
    return [code_of(number, count) for number in range(1, count + 1)]


def codes_for(values: Sequence[Value]) -> list[str]:
    """Return what is typed for each option. A whole number is typed as itself, and other options are counted."""
    if all(type(value) is int and value >= 0 for value in values):
        return [str(value) for value in values]
    return counted_codes(len(values))


def _choosables(question: Question) -> dict[Choosable, Option]:
    """Return a question's labels, followed by the options of its marks' attributes."""
    lists = {LABEL: question.labels, **question.attributes}
    return {(name, option.value): option for name, options in lists.items() for option in options.entries}


def _numbered(
    known: Mapping[Choosable, int], wanted: Sequence[Choosable], offered: Collection[Choosable], room: int
) -> dict[Choosable, int]:
    """Give each wanted entry that has no number the next one.

    Past `room`, it takes the lowest number whose owner is no longer offered, if there is one.
    """
    numbers = dict(known)
    for entry in wanted:
        if entry in numbers:
            continue
        number = max(numbers.values(), default=0) + 1
        if number > room:
            in_use = {numbers[other] for other in offered if other in numbers}
            number = next((gap for gap in range(1, room + 1) if gap not in in_use), number)
            numbers = {other: held for other, held in numbers.items() if held != number}
        numbers[entry] = number
    return numbers


def _key_numbers(question: Question, known: Mapping[Choosable, int]) -> dict[Choosable, int]:
    """Number the keys of a question's options, given their numbers in the version before."""
    choosables = _choosables(question)
    offered = [entry for entry, option in choosables.items() if not option.retired]
    room = len(SINGLE_KEYS) - len(question.own_fields)
    numbers = dict(known)
    are_digits = all(len(value) == 1 and value in "0123456789" for _, value in (*known, *choosables))
    if are_digits and not (question.takes_many_labels or question.own_fields):
        numbers |= {entry: int(entry[1]) for entry in choosables}  # A digit is typed as itself.
    numbers = numbers or {entry: number for number, entry in enumerate(choosables, 1)}
    if len(offered) <= room:
        numbers = {entry: number for entry, number in numbers.items() if number <= room}
    return _numbered(numbers, offered, offered, room)


def carry_over(versions: Sequence[Question]) -> None:
    """Let the labels of each version of a question keep the keys and the colours of the version before."""
    keys: dict[Choosable, int] = {}
    held_colors: dict[Choosable, int] = {}
    colors: dict[Choosable, int] = {}  # Also of labels whose colour has passed to another.
    for question in versions:
        if not question.labels.entries:
            continue
        question.earlier_keys = keys
        keys = _key_numbers(question, keys)
        labels = [(LABEL, option.value) for option in question.options]
        offered = [(LABEL, option.value) for option in question.active_options]
        held_colors = held_colors or {label: number for number, label in enumerate(labels, 1)}
        held_colors = _numbered(held_colors, offered, offered, len(SINGLE_KEYS))
        colors |= held_colors
        question.options = tuple(
            option._replace(color_number=colors.get((LABEL, option.value))) for option in question.options
        )


def codes(question: Question, fields_shown: int = 0) -> dict[Choosable, str]:
    """Return what is typed for each label and attribute, after the fields that are options too.

    A retired label is left out once another has taken its key. A merged one is listed until then.
    """
    numbers = _key_numbers(question, question.earlier_keys)
    highest = fields_shown + max(numbers.values(), default=0)
    return {entry: code_of(fields_shown + number, highest) for entry, number in numbers.items()}


def coded_options(question: Question, task: Task) -> dict[str, Option]:
    """Return the options that a question has buttons for on a task, by what is typed for each."""
    if not question.labels.entries:
        options = question.offered(task) if question.own_fields else question.options
        return dict(zip(codes_for([option.value for option in options]), options, strict=True))
    fields = [option for option in question.offered(task) if option.value in question.own_fields]
    keys = codes(question, len(fields))
    highest = max((int(key) for key in keys.values() if len(key) > 1), default=0)
    coded = {code_of(number, highest): field for number, field in enumerate(fields, 1)}
    for option in question.labels.entries:
        coded[keys.get((LABEL, option.value), _NO_KEY + option.value)] = option
    return coded


def printed(code: str) -> str:
    """Return the key that is printed for one of `coded_options`, or "" if it has none."""
    return "" if code.startswith(_NO_KEY) else code


def code_of_none(coded: Iterable[str]) -> str:
    """Return what is typed for "None of these" beside options with these codes."""
    return "0" * max(len(printed(code)) for code in coded)


def button_caption(code: str, option: Option) -> str:
    """Return an option's caption, less a number that its key shows already."""
    is_number = isinstance(option.value, int) and str(option.value) == code
    return option.caption.removeprefix(f"{code} ") if is_number else option.caption


def _printed_keys(question: Question) -> dict[Choosable, str]:
    """Return the keys that raters see on a question's buttons. Labels that are searched for have none."""
    if len(question.active_options) > MAX_BUTTONS:
        return {}
    keys = codes(question, len(question.own_fields))
    return {entry: keys[entry] for entry, option in _choosables(question).items() if not option.retired}


def moved(old: Question, new: Question) -> Iterator[FormChange]:
    """Yield a change for each option that has another key than it had, or the key that another option had."""
    before = _printed_keys(old)
    options = _choosables(new)
    for entry, key in _printed_keys(new).items():
        if before.get(entry) != key and (entry in before or key in before.values()):
            yield FormChange(ChangeKind.KEY_MOVED, new.name, new.prompt, options[entry].caption, key)
