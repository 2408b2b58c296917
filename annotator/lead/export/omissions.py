"""Counts what an export cannot hold."""

from collections import Counter, defaultdict

from annotator.base.words import count


class Omissions:
    """What one export left out or changed, and why."""

    def __init__(self) -> None:
        self._reasons: dict[str, Counter[str]] = defaultdict(Counter)
        self._remarks: dict[str, None] = {}

    def add(self, noun: str, reason: str, times: int = 1) -> None:
        """Count things that are left out for a reason, such as labels that are tied."""
        if times:
            self._reasons[noun][reason] += times

    def remark(self, sentence: str) -> None:
        """Note a sentence for the lead. It is kept once, however often it is noted."""
        self._remarks[sentence] = None

    def notices(self) -> list[str]:
        """Return a sentence for each kind of thing that was left out, and then the remarks."""
        sentences = []
        for noun, reasons in self._reasons.items():
            breakdown = ", ".join(f"{number:,} {why}" for why, number in reasons.most_common())
            sentences.append(f"Left out {count(reasons.total(), noun)}: {breakdown}.")
        return [*sentences, *self._remarks]
