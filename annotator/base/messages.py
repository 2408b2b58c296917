"""Messages that keep their parts, so that the window can translate them and word their cures for itself.

A message is a string: its English, as the command line and Python show it. An f-string, `+` or `str.join` would keep
only that English, so a message goes into another as an argument, or through `joined`.
"""

from collections.abc import Iterable
from typing import Any, Self

from annotator.base.words import count

CONTEXT = "study"  # Of the templates in a catalog.


def tr_noop(text: str) -> str:
    """Mark a constant for the catalogs. The language can change, so it goes through `tr` when it is shown."""
    return text


class Message(str):
    """A template with numbered placeholders, and their arguments: `Message("{0} has no rater {1}.", file, name)`.

    An argument can be another message, a `Cure`, or an `AnnotatorError`.
    """

    template: str
    arguments: tuple[object, ...]

    def __new__(cls, template: str, *arguments: object) -> Self:
        message = super().__new__(cls, template.format(*arguments))
        message.template = template
        # Only an error's message is kept. The error itself holds a traceback, and may not be copyable.
        message.arguments = tuple(str(value) if isinstance(value, Exception) else value for value in arguments)
        return message

    def __str__(self) -> str:
        """Return the message itself, so that `str(error)` keeps the parts."""
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        """Return what `copy` and `pickle` rebuild the message from."""
        return (self.template, *self.arguments)


class Cure(Message):
    """Advice that names a flag or a command on the command line, and a control in the window.

    Both templates take the same arguments. An empty `window` leaves the advice out there.
    """

    window: str

    def __new__(cls, template: str, *arguments: object, window: str) -> Self:
        cure = super().__new__(cls, template, *arguments)
        cure.window = window
        return cure

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, str]]:
        return self.__getnewargs__(), {"window": self.window}


class Count(str):
    """A number with its noun, such as "3 tasks", which a catalog can put in another language's plural form."""

    number: int
    noun: str

    def __new__(cls, number: int, noun: str) -> Self:
        counted = super().__new__(cls, count(number, noun))
        counted.number = number
        counted.noun = noun
        return counted

    def __str__(self) -> str:
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.number, self.noun


class JoinedMessage(Message):
    """Parts with a separator between them. A part that is empty in the window takes its separator with it."""

    separator: str

    def __new__(cls, separator: str, *parts: object) -> Self:
        template = separator.join(f"{{{index}}}" for index in range(len(parts)))
        message = super().__new__(cls, template, *parts)
        message.separator = separator
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.separator, *self.arguments)


def joined(parts: Iterable[object], separator: str = " ") -> Message:
    """Join messages and plain texts into one message, leaving out those that are empty."""
    return JoinedMessage(separator, *(part for part in parts if part))
