"""How many judgments and hours a plan needs, and the plan that fits the hours there are."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from itertools import islice
from typing import Any

from annotator.base.errors import InputError
from annotator.lead.core import settings
from annotator.lead.core.settings import Settings
from annotator.model.settings import Pairs, Show
from annotator.model.sources import Survey, Workload
from annotator.model.values import SLOTS

_ANSWER_SECONDS = 2.0
_WRITING_SECONDS = 20.0


def _units(study_settings: Settings, systems: frozenset[str]) -> tuple[int, int]:
    """Return how many units an item with these systems has, and how many outputs each shows."""
    shown = study_settings.form.outputs
    pairing = study_settings.pairing
    outputs = len(systems)
    if shown is None:
        return 1, 0
    if shown.show is Show.PAIR:
        if pairing.pairs is Pairs.BASELINE:
            return (outputs - 1 if pairing.baseline in systems else 0), 2
        all_pairs = math.comb(outputs, 2)
        return (min(pairing.per_item, all_pairs) if pairing.pairs is Pairs.SAMPLE else all_pairs), 2
    if shown.show is Show.ONE:
        return outputs, 1
    return min(outputs, 1), outputs


def of(table: Mapping[str, Any], survey: Survey, raters: int, seconds: float | None = None) -> Workload:
    """Return the workload of a plan. Without `seconds`, a task's time is estimated from its length and questions."""
    study_settings = settings.read(table, settings.UNNAMED)
    form = study_settings.form
    plan = study_settings.plan
    items = 0
    units = 0
    total_seconds = 0.0
    counts = survey.items
    most = plan.items and max(plan.items, survey.given)
    if most and survey.ranked:
        showable = {systems for systems in counts if _units(study_settings, systems)[0]}
        counts = Counter(islice(filter(showable.__contains__, survey.ranked), most))
    for systems, number in counts.items():
        units_each, shown = _units(study_settings, systems)
        asked = [form.questions[cell.question] for cell in form.cells(SLOTS[:shown])]
        answering = sum(
            _WRITING_SECONDS if not question.level.has_alpha and question.required else _ANSWER_SECONDS
            for question in asked
        )
        if units_each:
            items += number
        units += number * units_each
        total_seconds += number * units_each * (survey.field_seconds + shown * survey.output_seconds + answering)
    seconds = seconds or total_seconds / max(units, 1)
    if 0 < most < items:
        units = round(units * most / items)
        items = most
    raters = max(raters, plan.overlap)
    # Tie-breaks cannot be foreseen, and are not counted.
    planned = units * (1 + plan.overlap_share * (plan.overlap - 1))
    judgments = round(planned * (1 + plan.gold_rate + plan.repeat_rate)) + plan.practice * raters
    return Workload(items=items, units=units, judgments=judgments, raters=raters, seconds_each=seconds)


def fit(
    table: Mapping[str, Any], survey: Survey, raters: int, hours: float, seconds: float | None = None
) -> dict[str, Any]:
    """Return the settings cut down to what each rater can do in so many hours.

    The overlap stays, since agreement needs it. Pairs give way first, since more items narrow intervals most.
    """
    fitted = deepcopy(dict(table))
    plan = fitted.setdefault("plan", {})
    outputs = fitted.get("outputs", {})
    plan.pop("items", None)

    def needed() -> float:
        return of(fitted, survey, raters, seconds).hours_per_rater

    if outputs.get("show") == Show.PAIR and "baseline" not in outputs and not survey.begun:
        for key in ("pairs", "pairs_per_item"):
            outputs.pop(key, None)
        for per_item in range(math.comb(max(map(len, survey.items), default=0), 2) - 1, 0, -1):
            if needed() > hours:
                outputs["pairs_per_item"] = per_item

    def needed_for(items: int) -> float:
        plan["items"] = items
        return needed()

    if needed() > hours:
        fitting = bisect_right(range(1, of(fitted, survey, raters, seconds).items), hours, key=needed_for)
        least = needed_for(fitting or 1)
        if not fitting:
            what = "The items that were given out take" if survey.given else "Even one item takes"
            raise InputError(f"{what} each rater {least:.2g} hours. Give more hours, or name more raters.")
    return fitted
