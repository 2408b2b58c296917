"""Which of two outputs is better, perhaps by how much, or that neither is."""

import json
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from statistics import median
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.words import quoted, suggestion
from annotator.model.settings import About, Level, Rule, ValueType
from annotator.model.settings_reader import Section
from annotator.model.values import BOTH_BAD, TIE, Value, to_json
from annotator.questions.base import Merged, Option, Question

_MAX_GRADES = 4


def _winner(value: Value) -> Value:
    return value.get("winner") if isinstance(value, Mapping) else value


class Pairwise(Question):
    """A choice between two outputs.

    With `grades`, a win is {"winner": "A", "by": 2}: the second grade, counted from the weakest.
    """

    type = "pairwise"
    editor = "one_of"
    default_about = About.COMPARISON
    own_keys = ("winner_caption", "tie_caption", "grades", "both_bad", "merge")

    def __init__(self, section: Section) -> None:
        self.grades = section.entries("grades", [])
        self.has_tolerance = bool(self.grades)  # In grades, of which a tie is the middle one.
        super().__init__(section)
        if self.about is About.OUTPUT:
            section.refuse("a pairwise question is about both outputs at once. Remove `about`.")
        if len(self.grades) > _MAX_GRADES or not all(isinstance(grade, str) for grade in self.grades):
            section.refuse(
                f'`grades` is up to {_MAX_GRADES} texts, the weakest first, such as ["is better", "is much better"].'
            )
        self.about = About.COMPARISON
        if self.grades:
            self.level = Level.GRADED
            self.answer_phrase = "a graded pairwise preference"
        else:
            self.level = Level.MIRRORED
            self.answer_phrase = "a pairwise preference"
            self.value_type = ValueType.TEXT
            self.answer_is_winner = True
        # One caption for both slots: wording that differed by side would sway the raters.
        self._wins = section.text("winner_caption", "is better")
        self._neither = {TIE: section.text("tie_caption", "About the same")}
        if section.switch("both_bad", False):
            self._neither[BOTH_BAD] = "Both are bad"
        values: list[Value] = ["A", "B", *self._neither]
        if self.grades:
            margins = range(1, len(self.grades) + 1)
            a_wins = [{"winner": "A", "by": by} for by in margins]
            b_wins = [{"winner": "B", "by": by} for by in margins]
            values = [*reversed(a_wins), TIE, *b_wins]
            if BOTH_BAD in self._neither:
                values.append(BOTH_BAD)
        self.options = tuple(Option(value, self.describe(value)) for value in values)
        self.read_rule(section, Rule.MEDIAN if self.grades else Rule.VOTES)

    def check(self, value: Value) -> Value:
        offered = [option.value for option in self.options]
        if not isinstance(value, str | Mapping) or value not in offered:
            if self.grades and _winner(value) in ("A", "B"):
                raise AnswerError(
                    f'a win needs its grade. Give {{"winner": …, "by": N}}, with N from 1 to {len(self.grades)}.'
                )
            cure = f"Use one of: {', '.join(map(to_json, offered))}." if self.grades else suggestion("", offered)
            raise AnswerError(f"{quoted(value)} is neither one of the two outputs nor a tie. {cure}")
        return offered[offered.index(value)]

    def parse(self, text: str) -> Value:
        if self.grades:
            with suppress(ValueError, RecursionError):
                return json.loads(text)
            name, _, by = text.rpartition("+")
            if name and by.strip().isdecimal():
                return {"winner": name.strip(), "by": int(by)}
        return text

    def watchable(self, value: Value) -> Value:
        if value in ("A", "B"):
            raise AnswerError('slots differ from task to task. Route on the name of a system, or on "tie".')
        return value

    def translate(self, value: Value, names: Mapping[str, str]) -> Value:
        winner = _winner(value)
        if value in (TIE, BOTH_BAD):
            return value
        if not isinstance(winner, str) or winner not in names:
            raise AnswerError(f"{quoted(winner)} is not in this pair. {suggestion(winner, [*names, *self._neither])}")
        return {**value, "winner": names[winner]} if isinstance(value, Mapping) else names[winner]

    @staticmethod
    def _signed(value: Value, first: str) -> int:
        """Return the grade of a win: positive if `first` won, negative if the other did, and 0 for no win."""
        if not isinstance(value, Mapping):
            return 0
        grade: int = value["by"]
        return grade if value["winner"] == first else -grade

    def agree(self, values: Sequence[Value]) -> bool:
        if not self.tolerance:
            return super().agree(values)
        first = min((value["winner"] for value in values if isinstance(value, Mapping)), default="")
        signed = [self._signed(value, first) for value in values]
        return max(signed) - min(signed) <= self.tolerance

    def merge(self, values: Sequence[Value]) -> Merged:
        if not self.grades:
            merged = super().merge(values)
            return merged if len(merged.values) == 1 else Merged([TIE], merged.rule)
        winners = sorted({value["winner"] for value in values if isinstance(value, Mapping)})
        middle = int(median(self._signed(value, winners[0]) for value in values)) if winners else 0  # Towards a tie.
        if middle:
            winner = winners[0] if middle > 0 else winners[1]
            return Merged([{"winner": winner, "by": abs(middle)}], "median")
        return Merged([BOTH_BAD if 2 * values.count(BOTH_BAD) > len(values) else TIE], "median")

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        """Return the outcome for the first system. For alpha, "both are bad" is a tie."""
        if self.grades:
            return self._signed(value, systems[0])
        from annotator.stats import alpha

        if value in (TIE, BOTH_BAD):
            return alpha.TIED
        return alpha.FIRST if value == systems[0] else alpha.SECOND

    def domain(self) -> list[Any]:
        from annotator.stats import alpha

        return (
            list(range(-len(self.grades), len(self.grades) + 1))
            if self.grades
            else [alpha.FIRST, alpha.SECOND, alpha.TIED]
        )

    def winner(self, value: Value) -> str | None:
        return None if value in (TIE, BOTH_BAD) else str(_winner(value))

    def describe(self, value: Value) -> str:
        if isinstance(value, Mapping):
            return f"{value['winner']} {self.grades[value['by'] - 1]}"
        return self._neither.get(value) or f"{value} {self._wins}"

    def contrasts(self, first: Value, second: Value) -> set[str]:
        winners = {_winner(first), _winner(second)}
        if winners & {TIE, BOTH_BAD}:
            return {"a winner against a tie" if winners - {TIE, BOTH_BAD} else "a tie against both bad"}
        return {"opposite winners" if len(winners) > 1 else "by how much"}

    def meaning(self) -> Mapping[str, object]:
        return {**super().meaning(), "grades": len(self.grades), "both_bad": BOTH_BAD in self._neither}
