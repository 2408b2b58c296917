"""MQM: the points that marked errors cost."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted
from annotator.formats.table.rows import plain_name

# Freitag et al. (2021), "Experts, Errors, and Context".
USUAL = {"major": 5.0, "minor": 1.0, "neutral": 0.0, "minor-punctuation": 0.1, "non-translation": 25.0}


class ErrorWeights:
    """The points that each kind of error costs.

    A weight is named for a severity, a category, or both. Of those that fit an error, the most specific counts.
    """

    def __init__(self, custom: str) -> None:
        """Take the usual weights, with any that `custom` changes or adds, as in "major=10,critical=25"."""
        self._custom: dict[str, float] = {}
        for entry in filter(str.strip, custom.split(",")):
            name, _, points = map(str.strip, entry.partition("="))
            try:
                self._custom[name] = float(points)
            except ValueError:
                self._custom[name] = math.nan
            if not (plain_name(name) and 0 <= self._custom[name] <= 1e6):
                raise InputError(f"{quoted(entry.strip())} is no weight. Write it as major=5, with 0 points or more.")
        self._named = {plain_name(name): (name, points) for name, points in (USUAL | self._custom).items()}
        self._keys: dict[tuple[str, str], str] = {}
        self._uses: Counter[str] = Counter()
        self.unknown: set[str] = set()  # Severities that were met and have no weight. With any, the points are void.

    def _key(self, label: str, severity: str) -> str:
        """Return the key of the most specific weight that fits an error."""
        # "Fluency/Punctuation" goes by its whole name, then by "Punctuation", then by "Fluency".
        parts = [plain_name(part).rstrip("!") for part in (label, *label.split("/")[::-1])]
        keys = [key for part in parts for key in (plain_name(severity) + part, part)]
        for key in (*keys, plain_name(severity)):
            if key in self._named:
                return key
        self.unknown.add(severity or label)
        return "neutral"

    def points(self, marks: Sequence[Mapping[str, Any]]) -> float:
        """Return what some marked errors cost in all."""
        total = 0.0
        for mark in marks:
            kind = mark["label"], mark.get("severity", "")
            if kind not in self._keys:
                self._keys[kind] = self._key(*kind)
            key = self._keys[kind]
            self._uses[key] += 1
            total += self._named[key][1]
        return total

    @property
    def major(self) -> float:
        """The cost of a major error."""
        return self._named["major"][1]

    @property
    def worst(self) -> float:
        """The cost of the worst kind of error."""
        return max(points for _, points in self._named.values())

    def __str__(self) -> str:
        return ", ".join(f"{name} {points:g}" for name, points in self._named.values())

    def notes(self) -> list[str]:
        """Return a note on errors that lacked a weight, or else on weights that no error took."""
        if names := sorted(self.unknown):
            return [f"Errors marked {listed(names)} have no weight. Add one to the weights, such as {names[0]}=5."]
        idle = [name for name in self._custom if not self._uses[plain_name(name)]]
        return [f"No error takes the weight {listed(idle)}. Check its spelling."] if idle else []
