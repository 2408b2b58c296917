"""What labels and tasks depend on besides one item, and how many raters a unit still needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from annotator.lead.core.item_history import Opinion, UnitRecord
from annotator.lead.core.rater_weights import RaterWeights
from annotator.lead.core.settings import Settings
from annotator.model.settings import Purpose
from annotator.model.values import Answers
from annotator.store.key import ledger

SKIPS_BEFORE_EXPERT = 2


@dataclass(frozen=True, slots=True)
class Context:
    settings: Settings
    team: frozenset[str]  # Who can be given tasks.
    seed: bytes
    weights: Mapping[str, RaterWeights]  # For each question that merges by Dawid-Skene.
    intake: Mapping[str, Answers]  # By rater, of those whose form is back. Only where rules ask for it.

    def drawn(self, purpose: str, share: float) -> bool:
        """A seeded draw. A larger share keeps all that a smaller one drew."""
        return share >= 1 or ledger.derive(self.seed, purpose) < share * 2**256

    def overlap(self, item: str) -> int:
        plan = self.settings.plan
        return plan.overlap if self.drawn(f"overlap {item}", plan.overlap_share) else 1

    def drawn_for_audit(self, record: UnitRecord) -> bool:
        return self.drawn(f"audit {record.unit.id}", self.settings.plan.audit_rate)

    def judged(self, record: UnitRecord) -> int:
        return len({one.rater.id for one in record.opinions if record.is_whole(one)})

    def eligible(self, rater: str, metadata: Mapping[str, Any]) -> bool:
        return all(rule.admits(self.intake.get(rater), metadata) for rule in self.settings.requirements)

    def unfit(self, record: UnitRecord) -> set[str]:
        """Who must not have a unit, and hands it back if they do."""
        ruled_out = (one for one in {*self.team, *self.intake} if not self.eligible(one, record.metadata))
        return {*record.declined, *ruled_out} if self.settings.requirements else set(record.declined)

    def met_elsewhere(self, record: UnitRecord, taken_back: Collection[str] = ()) -> set[str]:
        """Where the plan allows one unit of an item: who has another, or was sent one."""
        if not self.settings.plan.once_per_item:
            return set()
        return {
            task.rater.id
            for unit in record.siblings
            if unit is not record.unit
            for task in unit.tasks
            if task.sent or task.revisions or not (task.withdrawn or task.id in taken_back)
        }

    def barred(self, record: UnitRecord, taken_back: Collection[str] = ()) -> set[str]:
        """Who cannot be given a unit, once some tasks are taken back."""
        return record.involved | self.unfit(record) | self.met_elsewhere(record, taken_back)

    def given_up(self, record: UnitRecord) -> bool:
        """Skips or declines left the unit short, and it goes to no further rater."""
        if not (record.skips or record.declined) or self.judged(record) >= self.overlap(record.item):
            return False
        unheard = self.team - self.intake.keys() - record.declined if self.settings.requirements else set()
        everyone = self.team <= self.barred(record) and unheard <= record.involved
        return len(record.skips) >= SKIPS_BEFORE_EXPERT or everyone

    def due(self, record: UnitRecord) -> int:
        """How many more tasks a unit needs. Below zero, it has that many too many."""
        if record.excluded or record.locked or not record.unit.planned:
            return -len(record.waiting)
        short = max(self.overlap(record.item) - self.judged(record), record.extra) - len(record.waiting)
        return min(short, 0) if self.given_up(record) else short

    def closed(self, record: UnitRecord) -> bool:
        """No more judgments will come, though the unit may be short of them."""
        return record.excluded or record.locked or (self.given_up(record) and not record.waiting)

    def home(self, holders: list[UnitRecord]) -> UnitRecord | None:
        """Of the units that show a tied target, the one that extra raters get."""
        free = [record for record in holders if record.unit.planned and not self.closed(record)]
        return next((record for record in free if record.waiting), free[0] if free else None)

    def call_extra(self, holders: list[UnitRecord], opinions: list[Opinion], lacking: int) -> int:
        """How many raters to call for an answer that lacks so many votes. None, where they could not settle it."""
        home = self.home(holders)
        heard = {one.rater.id for one in opinions}
        if not home or sum(one.task.purpose is Purpose.TIE_BREAK for one in home.skips) >= SKIPS_BEFORE_EXPERT:
            return 0
        free = (self.team - self.barred(home) - heard) | (self.team & {task.rater.id for task in home.waiting})
        return lacking if lacking <= min(len(free), self.settings.plan.max_raters - len(heard)) else 0
