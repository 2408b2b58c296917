"""Tells a corrected cell from one that a spreadsheet has only saved in its own way."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from annotator.formats.table.rows import as_text

_LINE_END = re.compile(r"(?:_x000D_)?(?:\r\n|\n)|\r|_x000D_")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?%?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}%?")  # Its comma may be no decimal one.
_SHORTEST = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d*[1-9])?(?:[eE][+-]\d+)?")  # As a spreadsheet writes a number.
_DATE = re.compile(r"(\d{1,4})[-./](\d{1,2})[-./](\d{1,4})(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)?(?: ?([AP]M))?Z?)?")
_MONTH_NAMES = ("%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_SERIAL_DAY = re.compile(r"\d{5}")  # A workbook's count of days.
_DAY_ZERO = datetime(1899, 12, 30)
_DIGITS_KEPT = 9  # A spreadsheet writes at least so many digits of a fraction.
_LONGEST = 40  # Of a cell that can be a number or a date.


def plain(value: object) -> str:
    """Return a cell's text with one kind of line end, space and accent, and nothing blank at its ends."""
    text = unicodedata.normalize("NFC", _LINE_END.sub("\n", as_text(value)))
    return text.replace("\xa0", " ").replace("\u202f", " ").strip()


def number(text: str) -> Decimal | None:
    """Return the number that a text stands for, with a decimal point or comma. Digits in groups are only text."""
    if len(text) > _LONGEST or not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):
        return None
    value = Decimal(text.removesuffix("%").replace(",", "."))
    return value / 100 if text.endswith("%") else value


def _is_same_number(old: str, new: str) -> bool:
    """Tell whether a spreadsheet writes one number as the other. It drops zeros, and never adds any.

    pandas does write a whole number with ".0", in a column that has a gap.
    """
    if old.removeprefix("-").isdecimal() and new == f"{old}.0":
        return True
    old_number = number(old)
    new_number = number(new) if _SHORTEST.fullmatch(new) else None
    if old_number is None or new_number is None:
        return False
    return old_number == new_number or _is_rounding_of(new_number, old_number, new)


def _is_rounding_of(new: Decimal, old: Decimal, text: str) -> bool:
    """Tell whether a number is a longer one as a spreadsheet cuts it: after many digits, or with an exponent."""
    _, digits, exponent = new.as_tuple()
    if len(digits) < _DIGITS_KEPT and "E+" not in text:
        return False
    kept = len(new.normalize().as_tuple().digits)
    last_place = max(int(exponent), new.adjusted() - max(kept, 15) + 1)
    return len(old.normalize().as_tuple().digits) > kept and abs(new - old) < Decimal(10) ** last_place


def _spelled_out(text: str) -> set[datetime]:
    """Return the day that a text stands for with its month's name, or as a workbook's number."""
    if _SERIAL_DAY.fullmatch(text):
        return {_DAY_ZERO + timedelta(days=int(text))}
    days = set()
    for notation in _MONTH_NAMES:
        with suppress(ValueError):
            days.add(datetime.strptime(text, notation))
    return days


def _moments(text: str) -> set[datetime]:
    """Return the moments that a text can stand for, with the day or the month first."""
    match = _DATE.fullmatch(text)
    if not match:
        return _spelled_out(text) if len(text) <= _LONGEST else set()
    first, second, third, hour, minute, seconds = (int(part or 0) for part in match.groups()[:6])
    if match[7]:
        hour = hour % 12 + (12 if match[7] == "PM" else 0)
    if len(match[1]) == 4:
        days = [(first, second, third)]
    else:
        years = [third] if len(match[3]) == 4 else [1900 + third, 2000 + third]
        days = [day for year in years for day in ((year, first, second), (year, second, first))]
    moments = set()
    for year, month, day in days:
        with suppress(ValueError):
            moments.add(datetime(year, month, day, hour, minute, seconds))
    return moments


def _is_same_moment(old: str, new: str) -> bool:
    """Tell whether two texts are one date in two notations. In one notation, 1/2/2024 is not 2/1/2024."""
    is_reordered = sorted(old) == sorted(new) and bool(_DATE.fullmatch(old)) and old[:4].isdigit() == new[:4].isdigit()
    old_moments = set() if _SERIAL_DAY.fullmatch(old) else _moments(old)
    if new.count(":") == 1 < old.count(":"):  # Excel leaves the seconds out.
        old_moments = {moment.replace(second=0) for moment in old_moments}
    return not is_reordered and not old_moments.isdisjoint(_moments(new))


def _lost_characters(old: str, new: str) -> bool:
    """Tell whether a text is another as a narrower encoding writes it, with "?" for each character that it lacks."""
    if "?" not in new or old.isascii():
        return False
    pattern = "".join(
        re.escape(character) if character.isascii() else rf"(?:{character}|\?{{1,{1 + (ord(character) > 0xFFFF)}}})"
        for character in old
    )
    return len(old) <= len(new) <= 2 * len(old) and re.fullmatch(pattern, new) is not None


def is_same(old: object, new: object) -> bool:
    """Tell whether a new cell is the old one, as it was or as a spreadsheet saves it."""
    if old == new:
        return True
    old_text = plain(old)
    new_text = plain(new)
    if old_text == new_text:
        return True
    if old_text.casefold() == new_text.casefold() in ("true", "false"):
        return True
    if _is_same_number(old_text, new_text):
        return True
    return _is_same_moment(old_text, new_text) or _lost_characters(old_text, new_text)
