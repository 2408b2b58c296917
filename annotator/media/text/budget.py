"""Bounds the work of showing one text. Work is counted, not timed, so that every rater sees the same."""

# A unit is about one step of the Markdown parser, or 25 microseconds.
_LAYOUT_UNITS = 40_000
_HIGHLIGHTING_UNITS = 30_000
_FORMULA_CALLS = 1_000_000  # Function calls in the library that draws them. They take a second or two.
_FULL_SHARES = 3  # So many texts of a task get a whole budget each.


class OverBudgetError(Exception):
    """A text needs more work than its budget allows."""


def share_among(texts: int) -> float:
    """Give the share of a budget for each text of a task. It is the same for all, so that no slot is favoured."""
    return _FULL_SHARES / max(texts, _FULL_SHARES)


class Budget:
    """What is left for one text, or for all the turns of one chat.

    Past its layout units a text shows raw. Past the other two, only its further code or formulas stay undrawn.
    """

    def __init__(self, share: float = 1.0) -> None:
        self._layout_units = int(_LAYOUT_UNITS * share)
        self.highlighting_units = int(_HIGHLIGHTING_UNITS * share)
        self.languages: set[str] = set()  # Those whose lexers are paid for.
        self.all_formula_calls = int(_FORMULA_CALLS * share)
        self.formula_calls = self.all_formula_calls

    def spend(self, units: int) -> None:
        """Take layout units from the budget. Raise OverBudgetError once it is used up."""
        self._layout_units -= units
        if self._layout_units < 0:
            raise OverBudgetError
