"""Tells which way a text runs."""

import re

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
MARK = "\u200f"  # It shows nothing, and counts as a right-to-left letter.


def runs_backwards(text: str) -> bool:
    """Tell whether most letters of a text run from right to left.

    Qt and browsers go by the first letter, and Arabic often starts with a Latin word.
    """
    return text.startswith(MARK) or 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
