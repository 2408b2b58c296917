"""What an export could not hold, counted as it goes."""

from collections import Counter, defaultdict

from annotator.base.words import count


class Omissions:
    def __init__(self) -> None:
        self._reasons: dict[str, Counter[str]] = defaultdict(Counter)
        self._remarks: dict[str, None] = {}

    def add(self, noun: str, reason: str, times: int = 1) -> None:
        if times:
            self._reasons[noun][reason] += times

    def remark(self, sentence: str) -> None:
        self._remarks[sentence] = None

    def notices(self) -> list[str]:
        counted = [
            f"Left out {count(found.total(), noun)}: {', '.join(f'{n:,} {why}' for why, n in found.most_common())}."
            for noun, found in self._reasons.items()
        ]
        return [*counted, *self._remarks]
