"""Labelled stretches of a clip, in seconds from its start."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.model.settings import Kind, Level, MarkUnit
from annotator.model.tasks import Content, extent_of
from annotator.model.values import Value
from annotator.questions.marks import Mark, Marks, by_ends, number, tidy
from annotator.stats.ratio_estimates import RatioFigure, Sums

if TYPE_CHECKING:
    from annotator.stats.distances import Floats


DIGITS = 3


def _covered(marks: Sequence[Mark], times: Floats) -> Floats:
    """Return 1 at each of the times that a mark covers, and 0 elsewhere."""
    import numpy as np

    starts = np.sort([mark["start"] for mark in marks])
    ends = np.sort([mark["end"] for mark in marks])
    return (np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "right")).astype(np.float64)


def _by_label(marks: Sequence[Mark], times: Floats) -> Floats:
    """Return a row for each label, with 1 at each of the times that it covers."""
    import numpy as np

    labels = sorted({mark["label"] for mark in marks})
    covered = [_covered([mark for mark in marks if mark["label"] == label], times) for label in labels]
    return np.array(covered).reshape(len(labels), len(times))


class Segments(Marks):
    """Time intervals, each stored as `start` and `end`."""

    type = "segments"
    noun = "segment"
    level = Level.SEGMENTS
    answer_phrase = "marked segments of a clip"
    mark_unit = MarkUnit.SECONDS
    error_rate = "der"
    subject_kinds = (Kind.AUDIO,)
    shape_keys = ("start", "end")
    starter: ClassVar = {"options": ["Speech", "Noise"], "tolerance": 0.3}

    def shape(self, mark: Mapping[str, Any]) -> Mark:
        start = number(mark, "start", DIGITS)
        end = number(mark, "end", DIGITS)
        if end <= start:
            raise AnswerError(f"it runs from {start} to {end}. Give seconds, the end after the start.")
        return {"start": start, "end": end}

    def place(self, mark: Mark, subject: Content) -> Mark:
        (seconds,) = extent_of(subject)
        if mark["start"] < 0 or mark["end"] > round(seconds, DIGITS):
            raise self.outside(mark, f"its clip, which lasts {tidy(seconds, DIGITS)} s")
        return mark

    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        return by_ends(first, second)

    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        start = tidy(fmean(mark["start"] for mark in marks), DIGITS)
        end = tidy(fmean(mark["end"] for mark in marks), DIGITS)
        return [{"start": min(start, tidy(end - 10**-DIGITS, DIGITS)), "end": end}]

    def where(self, mark: Mark) -> str:
        return Message("{0} s to {1} s", mark["start"], mark["end"])

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        """Add the sums by time: each moment is a unit on which every rater says yes or no to each label."""
        import numpy as np

        sums = super().sums(values, extent)
        raters = len(values)
        edges = np.unique([0, *(mark[key] for marks in values for mark in marks for key in self.shape_keys)])
        times = edges[:-1]
        lengths = np.diff(edges)
        sums["time"] += raters * round(extent[0], DIGITS)
        for label in {mark["label"] for marks in values for mark in marks}:
            yes = np.sum(
                [_covered([mark for mark in marks if mark["label"] == label], times) for marks in values], axis=0
            )
            sums[f"yes {label}"] += lengths @ yes
            sums[f"split {label}"] += lengths @ (2 * yes * (raters - yes)) / (raters - 1)
        yes = np.sum([_covered(marks, times) for marks in values], axis=0)
        sums["marked"] += lengths @ yes * (raters - 1)
        sums["marked by both"] += lengths @ (yes * (yes - 1))
        return sums

    def sums_against(self, label: Value, values: Sequence[Value]) -> Sums:
        """Return the sums for the diarization error rate: time missed, added or confused, with no collar.

        Labels are matched in the way that fits the clip best, since two raters need not call a speaker the same.
        """
        import numpy as np

        from annotator.stats import optimal_matching

        sums: Sums = Counter()
        for value in values:
            edges = np.unique([0, *(mark[key] for mark in (*label, *value) for key in self.shape_keys)])
            lengths = np.diff(edges)
            reference = _by_label(label, edges[:-1])
            answer = _by_label(value, edges[:-1])
            together = reference * lengths @ answer.T
            matched = optimal_matching.best(together / together.max(initial=1), together >= 0)
            most = np.maximum(reference.sum(axis=0), answer.sum(axis=0))
            sums["errors"] += max(0, lengths @ most - sum(together[pair] for pair in matched))
            sums["labelled"] += lengths @ reference.sum(axis=0)
        return sums

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        from annotator.stats import ratio_estimates

        labels = sorted(key.removeprefix("yes ") for key in keys if key.startswith("yes "))
        return [
            ratio_estimates.time_alpha("time_alpha", labels),
            *(ratio_estimates.time_alpha(f"time_alpha:{label}", [label]) for label in labels if len(labels) > 1),
            ratio_estimates.share("event_f1", "found", "marks"),
            ratio_estimates.share("duration_f1", "marked by both", "marked"),
        ]
