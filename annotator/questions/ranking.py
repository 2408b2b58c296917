"""All outputs in order, the best first. An answer is a list of places, each a list of the outputs that share it."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.base.words import listed, quoted, suggestion
from annotator.model.settings import About, Level
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content, Task
from annotator.model.values import Value
from annotator.questions.base import Merged, Question
from annotator.stats import ratio_estimates
from annotator.stats.ratio_estimates import RatioFigure, Sums


def _places(value: Value) -> list[list[str]]:
    """Return a ranking as a list of places, each a list. Refuse anything that is no ranking."""
    places = []
    if isinstance(value, list | tuple):
        places = [list(place) if isinstance(place, list | tuple) else [place] for place in value]
    if not places or not all(place and all(isinstance(name, str) for name in place) for place in places):
        raise AnswerError(
            f'{quoted(value)} is no ranking. Give a list, the best first, with ties in a list: ["B", ["A", "C"]].'
        )
    times_ranked = Counter(name for place in places for name in place)
    if twice := [name for name, times in times_ranked.items() if times > 1]:
        raise AnswerError(f"{quoted(twice[0])} is ranked twice. Give each output one place.")
    return places


def _distance(first: Value, second: Value) -> float:
    """Return the share of pairs in opposite orders, where a tie against an order counts half."""
    first_ranks = {name: rank for rank, place in enumerate(first) for name in place}
    second_ranks = {name: rank for rank, place in enumerate(second) for name in place}
    differences = []
    for a, b in combinations(first_ranks, 2):
        first_order = (first_ranks[a] > first_ranks[b]) - (first_ranks[a] < first_ranks[b])
        second_order = (second_ranks[a] > second_ranks[b]) - (second_ranks[a] < second_ranks[b])
        differences.append(abs(first_order - second_order) / 2)
    return sum(differences) / max(len(differences), 1)


class Ranking(Question):
    """A question that is answered by putting all outputs in order."""

    type = "ranking"
    editor = "ranking"
    level = Level.KENDALL
    answer_phrase = "a ranking"
    default_about = About.COMPARISON
    has_tolerance = True  # The share of pairs that two rankings may order differently.
    own_keys = ("ties",)

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        if self.about is not About.COMPARISON:
            section.refuse("a ranking is about all outputs at once. Remove `about`.")
        self.ties = section.switch("ties", True)

    def check(self, value: Value) -> list[list[str]]:
        places = _places(value)
        if not self.ties and any(place[1:] for place in places):
            raise AnswerError("this ranking allows no ties. Give each output a place of its own.")
        return [sorted(place) for place in places]

    def fit(self, value: Value, task: Task, subject: Content | None) -> Value:
        return self.translate(value, dict(zip(task.slots, task.slots, strict=True)))

    def lacks(self, value: Value, task: Task) -> str:
        unranked = [slot for slot in task.slots if not any(slot in place for place in value)]
        return Message("it leaves out {0}. Rank every output.", listed(unranked)) if unranked else ""

    def parse(self, text: str) -> Value:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        return [[name.strip() for name in place.split("=")] for place in text.split(">")]

    def watchable(self, value: Value) -> Value:
        raise AnswerError("every ranking holds every output, so nothing can depend on one. Remove this.")

    def translate(self, value: Value, names: Mapping[str, str]) -> Value:
        places = _places(value)
        if unknown := [name for place in places for name in place if name not in names]:
            raise AnswerError(f"{quoted(unknown[0])} is not among the outputs. {suggestion(unknown[0], names)}")
        return [sorted(names[name] for name in place) for place in places]

    def agree(self, values: Sequence[Value]) -> bool:
        return all(_distance(*pair) <= self.tolerance + 1e-9 for pair in combinations(values, 2))

    def merge(self, values: Sequence[Value]) -> Merged:
        totals: Counter[str] = Counter()
        for ranking in values:
            above = 0
            for place in ranking:
                totals.update(dict.fromkeys(place, 2 * above + len(place)))  # Twice the mid-rank, less one.
                above += len(place)
        places = defaultdict(list)
        for name in sorted(totals):
            places[totals[name]].append(name)
        merged = [places[total] for total in sorted(places)]
        if self.ties or len(merged) == len(totals):
            return Merged([merged], "mean_rank")
        # Ties are not allowed, so offer the ranking with them broken each way.
        forwards = [[name] for place in merged for name in place]
        backwards = [[name] for place in merged for name in reversed(place)]
        return Merged([forwards, backwards], "mean_rank")

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        return tuple(map(tuple, value))

    def domain(self) -> list[Any]:
        return []

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        pairs = list(combinations(values, 2))
        return Counter({"units": 1, "first": sum(a[0] == b[0] for a, b in pairs) / len(pairs)})

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        return [ratio_estimates.share("same_first", "first", "units")]

    def winner(self, value: Value) -> str | None:
        first_place = value[0]
        return str(first_place[0]) if len(first_place) == 1 else None

    def describe(self, value: Value) -> str:
        return " > ".join(" = ".join(place) for place in value)

    def contrasts(self, first: Value, second: Value) -> set[str]:
        return {"the order below the first" if first[0] == second[0] else "which comes first"}

    def meaning(self) -> Mapping[str, object]:
        return {**super().meaning(), "ties": self.ties}
