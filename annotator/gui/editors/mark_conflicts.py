"""What an expert sees of the raters' marks: the disputed ones strongly, and the agreed ones quietly."""

from collections import defaultdict
from dataclasses import dataclass, replace

from annotator.gui.editors.mark_painting import SLATE, PaintedMark, Strength, rater_color
from annotator.gui.words import tr
from annotator.model.values import to_json
from annotator.questions.conflicts import FIRST_ANSWER, MarkResolution
from annotator.questions.marks import Mark


@dataclass(frozen=True, slots=True)
class ConflictOverlay:
    """The state of a question's conflicts, for its editor to draw."""

    resolution: MarkResolution
    current: int | None
    rulings: bool  # The versions are experts' rulings, and not raters' answers.

    def shown(self) -> list[int]:
        """Return the conflicts whose versions are drawn: the current one, and those that have no choice."""
        return list(dict.fromkeys(index for index in (self.current, *self.resolution.undecided) if index is not None))

    def _caption(self, raters: list[int], mark: Mark) -> str:
        numbers = ", ".join(str(rater) for rater in raters if rater != FIRST_ANSWER)
        who = tr("Expert {who}", who=numbers) if self.rulings else tr("Rater {who}", who=numbers)
        if FIRST_ANSWER in raters:
            who = f"{who} · {tr('Yours')}" if numbers else tr("Yours")
        return f"{who} · {self.resolution.question.caption(mark)}"

    def versions(self) -> list[PaintedMark]:
        """Return the raters' marks that are still to be chosen from. Raters who made the same one share it."""
        looks = []
        for index in self.shown():
            versions = self.resolution.conflicts[index]
            raters_by_mark = defaultdict[str, list[int]](list)
            for rater, mark in versions.items():
                if mark and mark not in self.resolution.held[index]:
                    raters_by_mark[to_json(mark)].append(rater)
            strength = Strength.CURRENT if index == self.current else Strength.DISPUTED
            for raters in raters_by_mark.values():
                mark = versions[raters[0]]
                looks.append(
                    PaintedMark(mark, self._caption(raters, mark), rater_color(raters[0]), strength, raters[0])
                )
        return looks

    def restyled(self, answer: list[PaintedMark]) -> list[PaintedMark]:
        """Return the answer's marks with the agreed ones quiet, and the taken ones in their raters' colours."""
        resolution = self.resolution
        indexes = {to_json(mark): index for index, marks in enumerate(resolution.held) for mark in marks}
        looks = []
        for look in answer:
            index = indexes.get(to_json(look.mark))
            if index is None:
                looks.append(look)
            elif index >= len(resolution.conflicts):
                looks.append(look if look.selected else replace(look, color=SLATE, strength=Strength.QUIET))
            else:
                looks.append(self._as_taken(look, index))
        return looks

    def _as_taken(self, look: PaintedMark, index: int) -> PaintedMark:
        choice = self.resolution.choices[index]
        strength = Strength.CURRENT if index == self.current else Strength.PLAIN
        if isinstance(choice, int):
            look = replace(look, caption=self._caption([choice], look.mark), color=rater_color(choice))
        return replace(look, caption=f"✓ {look.caption}", strength=strength)
