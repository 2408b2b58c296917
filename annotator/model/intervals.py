"""Words a figure and its interval, in one way for the command line, the window and the report."""

from collections.abc import Callable
from typing import TypeAlias

from annotator.base.messages import Message

Bounds: TypeAlias = tuple[float, float] | None
NumberFormat: TypeAlias = str | Callable[[float], str]  # A format such as ".3f" or "+.1%", or a function.
NO_INTERVAL = Message("too few items for an interval")


def number(value: float, form: NumberFormat) -> str:
    """Format a number. One that rounds to zero has no minus sign."""
    if callable(form):
        return form(value)
    sign = "+" if form.startswith("+") else ""
    return format(float(value), f"{sign}z{form.removeprefix('+')}")


def span(interval: Bounds, form: NumberFormat) -> str:
    """Return "0.58 to 0.82", or "" if there is no interval."""
    if not interval:
        return ""
    low, high = interval
    return Message("{0} to {1}", number(low, form), number(high, form))


def named_span(interval: Bounds, form: NumberFormat) -> str:
    """Return "95% interval 0.58 to 0.82", or say that there is no interval."""
    return Message("95% interval {0}", span(interval, form)) if interval else NO_INTERVAL


def in_cell(value: float, interval: Bounds, form: NumberFormat) -> str:
    """Return "0.70 (0.58 to 0.82)", or the value alone if there is no interval."""
    if not interval:
        return number(value, form)
    return Message("{0} ({1})", number(value, form), span(interval, form))


def in_sentence(value: float, interval: Bounds, form: NumberFormat) -> str:
    """Return "0.70 (95% interval 0.58 to 0.82)". The brackets say so if there is no interval."""
    return Message("{0} ({1})", number(value, form), named_span(interval, form))
