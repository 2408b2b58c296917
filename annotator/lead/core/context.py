"""What labels and tasks depend on besides one item, and how many raters a unit still needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord
from annotator.lead.core.rater_weights import RaterWeights
from annotator.lead.core.settings import Settings
from annotator.model.settings import Purpose
from annotator.model.values import Answers
from annotator.store.key import ledger
from annotator.store.key.units import ExtraUnit

SKIPS_BEFORE_EXPERT = 2


@dataclass(frozen=True, slots=True)
class Context:
    """The settings, team and seed of a study, with the rules that say who may still get a unit."""

    settings: Settings
    team: frozenset[str]  # Who can be given tasks.
    seed: bytes
    weights: Mapping[str, RaterWeights]  # For each question that merges by Dawid-Skene.
    intake: Mapping[str, Answers]  # By rater, of those whose form is back. Only where rules ask for it.
    extra_units: Mapping[int, ExtraUnit]  # By the unit's id.
    held_back: dict[str, int]  # The systems that the ordinary draw leaves out, on the items up to each number.
    retired_outputs: frozenset[str]  # The names of the retired systems' outputs.

    def drawn(self, purpose: str, share: float) -> bool:
        """Make a seeded draw that succeeds with the chance `share`. A larger share keeps all that a smaller drew."""
        return share >= 1 or ledger.derive(self.seed, purpose) < share * 2**256

    def overlap(self, item: str) -> int:
        """Return how many raters the plan wants for each unit of an item."""
        plan = self.settings.plan
        return plan.overlap if plan.overlap_share >= 1 or self.drawn(f"overlap {item}", plan.overlap_share) else 1

    def raters_wanted(self, record: UnitRecord) -> int:
        """Return how many raters the plan wants for a unit. An extra unit has a number of its own."""
        extra = self.extra_units.get(record.unit.id)
        if extra is None:
            return self.overlap(record.item)
        return max(extra.raters, self.overlap(record.item)) if extra.is_drawn else extra.raters

    def is_drawn(self, record: UnitRecord) -> bool:
        """Tell whether the ordinary draw put a unit into the plan."""
        extra = self.extra_units.get(record.unit.id)
        return record.unit.planned and (extra is None or extra.is_drawn)

    def is_retired(self, record: UnitRecord) -> bool:
        """Tell whether a unit shows a retired system."""
        return not self.retired_outputs.isdisjoint(record.unit.systems)

    def without_retired(self, history: ItemHistory) -> ItemHistory:
        """Return an item's history without the units that show a retired system."""
        if not self.retired_outputs:
            return history
        return replace(history, units=[record for record in history.units if not self.is_retired(record)])

    def is_open(self, record: UnitRecord) -> bool:
        """Tell whether a unit is in the plan and may go out."""
        return record.unit.planned and not (record.excluded or record.locked or self.is_retired(record))

    def drawn_for_audit(self, record: UnitRecord) -> bool:
        """Tell whether a unit is in the audit's sample."""
        return self.is_audited(record.unit.id)

    def is_audited(self, unit: int) -> bool:
        """Tell the same of the unit with this id."""
        rate = self.settings.plan.audit_rate
        return rate > 0 and self.drawn(f"audit {unit}", rate)

    def judged(self, record: UnitRecord) -> int:
        """Count the raters who have judged the whole of a unit."""
        return len({opinion.rater.id for opinion in record.opinions if record.is_whole(opinion)})

    def eligible(self, rater: str, metadata: Mapping[str, Any]) -> bool:
        """Tell whether a rater's intake answers admit them to an item with this metadata."""
        return all(rule.admits(self.intake.get(rater), metadata) for rule in self.settings.requirements)

    def unfit(self, record: UnitRecord) -> set[str]:
        """Return the raters who must not have a unit, and who hand it back if they do."""
        if not self.settings.requirements:
            return set(record.declined)
        ineligible = (rater for rater in {*self.team, *self.intake} if not self.eligible(rater, record.metadata))
        return {*record.declined, *ineligible}

    def met_elsewhere(self, record: UnitRecord, taken_back: Collection[str] = ()) -> set[str]:
        """Return the raters who have or were sent another unit of the item, if the plan allows only one."""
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
        """Return the raters who cannot be given a unit, once some tasks are taken back."""
        return record.involved | self.unfit(record) | self.met_elsewhere(record, taken_back)

    def given_up(self, record: UnitRecord) -> bool:
        """Tell whether skips or declines left a unit short of judgments, and it goes to no further rater."""
        if not (record.skips or record.declined) or self.judged(record) >= self.raters_wanted(record):
            return False
        without_intake = self.team - self.intake.keys() - record.declined if self.settings.requirements else set()
        no_one_left = self.team <= self.barred(record) and without_intake <= record.involved
        return len(record.skips) >= SKIPS_BEFORE_EXPERT or no_one_left

    def due(self, record: UnitRecord) -> int:
        """Return how many more tasks a unit needs. A negative number means that it has too many."""
        if not self.is_open(record):
            return -len(record.waiting)
        short = max(self.raters_wanted(record) - self.judged(record), record.extra) - len(record.waiting)
        return min(short, 0) if self.given_up(record) else short

    def closed(self, record: UnitRecord) -> bool:
        """Tell whether a unit will get no more judgments, though it may be short of them."""
        if record.excluded or record.locked or self.is_retired(record):
            return True
        return self.given_up(record) and not record.waiting

    def home(self, holders: list[UnitRecord]) -> UnitRecord | None:
        """Choose the unit that extra raters get, among those that show a tied target."""
        open_units = [record for record in holders if record.unit.planned and not self.closed(record)]
        return next((record for record in open_units if record.waiting), open_units[0] if open_units else None)

    def call_extra(self, holders: list[UnitRecord], opinions: list[Opinion], lacking: int) -> int:
        """Return how many raters to call for an answer that lacks so many votes, or 0 if too few can come."""
        home = self.home(holders)
        voters = {opinion.rater.id for opinion in opinions}
        if not home or sum(skip.task.purpose is Purpose.TIE_BREAK for skip in home.skips) >= SKIPS_BEFORE_EXPERT:
            return 0
        free = self.team - self.barred(home) - voters
        called_already = self.team & {task.rater.id for task in home.waiting}
        room = self.settings.plan.max_raters - len(voters)
        return lacking if lacking <= min(len(free | called_already), room) else 0
