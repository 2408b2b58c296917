"""Works out which of an item's units are cases, and the labels that follow. Nothing here is stored."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotator.formats.table.rows import find_column
from annotator.lead.core import dependent_labels, item_history, rater_weights, settings, slot_mapping, system_states
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.labels import TargetOutcome, verdict
from annotator.lead.core.pairing import without_systems
from annotator.model.cases import FinalLabel, Reason, Status
from annotator.model.settings import Show
from annotator.model.tasks import Flag
from annotator.model.values import SLOTS, Target
from annotator.questions.form import Form
from annotator.rater import practice_feedback
from annotator.store import intakes, open_half
from annotator.store.file import File
from annotator.store.key import ledger, units
from annotator.store.queue import Queue

# These put the whole unit in doubt. The other flags are taken to mean the question that raters disagree on.
_WHOLE_UNIT = {Reason.BAD_ITEM, Reason.SKIPPED, Reason.METADATA, Reason.REQUESTED}
_SETTLED = (Status.UNANIMOUS, Status.SINGLE, Status.MERGED)


@dataclass(slots=True)
class Dispute:
    """A unit that needs an expert: why, and for which targets."""

    record: UnitRecord
    reasons: tuple[Reason, ...]
    targets: tuple[Target, ...]


@dataclass(slots=True)
class Settlement:
    """Where an item stands: the outcome of each target, and its open disputes."""

    history: ItemHistory
    verdicts: dict[Target, TargetOutcome]  # As they would stand without the open cases.
    disputes: list[Dispute]
    unresolved: frozenset[Target]  # The disputed targets, and those in any unit that depend on them.
    passed_over: bool = False  # The plan takes a sample of the items, and has not taken this one.

    def labels(self) -> Iterator[FinalLabel]:
        """Yield the item's final labels. A target of an open case is unresolved."""
        for target, outcome in self.verdicts.items():
            label = outcome.label
            if target in self.unresolved:
                yield FinalLabel(label.item, target, Status.UNRESOLVED, votes=label.votes, voters=label.voters)
            elif label.status is not Status.PENDING or self._is_awaited(outcome):
                yield label

    @property
    def is_outside_sample(self) -> bool:
        """Whether the plan's sample has passed the item over, and no person has worked on it in another way."""
        if not self.passed_over or self.history.item.planned:
            return False
        return not any(record.unit.planned or record.opinions or record.decisions for record in self.history.units)

    @property
    def awaits_raters(self) -> bool:
        pending = any(label.status is Status.PENDING for label in self.labels())
        return pending or any(record.waiting for record in self.history.units)

    def _is_awaited(self, outcome: TargetOutcome) -> bool:
        """Tell whether a pending label will come. It will not on a unit that the plan will never show."""
        if any(record.unit.planned for record in outcome.holders):
            return True
        return not (self.passed_over or self.history.item.planned)


def context(file: File) -> Context:
    """Read what routing needs of the study. Raters who failed their practice are left out of the team."""
    study_settings = settings.load(file)
    team = {rater.id for rater in open_half.raters(file) if rater.active}
    if study_settings.plan.practice:
        team = {
            rater for rater in team if not practice_feedback.practice(study_settings.form, Queue(file, rater)).failed
        }
    forms = intakes.latest(file) if study_settings.requirements else {}
    intake = {rater: form.answers for rater, form in forms.items() if form.answers}
    return Context(
        settings=study_settings,
        team=frozenset(team),
        seed=ledger.seed(file),
        weights=rater_weights.for_merging(file, study_settings.form),
        intake=intake,
        extra_units=units.extra(file),
        held_back=system_states.held_back(file),
        retired_outputs=system_states.output_names(file, system_states.retired(file)),
    )


def everything(file: File, context: Context) -> Iterator[Settlement]:
    """Yield the settlement of every item."""
    return (settle(context, history) for history in item_history.everything(file, context.settings.form))


def settle(context: Context, history: ItemHistory) -> Settlement:
    """Work out an item's labels and disputes. Units that need a tie-break get their `extra` and `voters` set."""
    form = context.settings.form
    live = [record for record in history.units if record.live]
    holders: dict[Target, list[UnitRecord]] = {}
    for record in live:
        for target in record.targets:
            holders.setdefault(target, []).append(record)
    if not history.item.planned:
        for target in _foreseen_targets(context, history, has_units=bool(live)):
            holders.setdefault(target, [])
    verdicts = {target: verdict(context, history, target, records) for target, records in holders.items()}
    dependent_labels.follow(context.settings, verdicts)

    for outcome in verdicts.values():
        if outcome.extra and (tied := context.home(outcome.holders)):
            tied.extra = max(tied.extra, outcome.extra)
            tied.voters |= {opinion.rater.id for record in outcome.holders for opinion in record.opinions}

    disputes = _disputes(context, history, live, verdicts)
    passed_over = bool(context.settings.plan.items) and not any(map(context.is_drawn, live))
    settlement = Settlement(history, verdicts, disputes, _unresolved(form, verdicts, disputes), passed_over)
    # Audits are added last. They leave the labels standing, since nothing speaks against them.
    if context.settings.plan.audit_rate:
        for record in live:
            if context.drawn_for_audit(record) and (targets := auditable(context, settlement, record)):
                audited = dependent_labels.with_dependents(form, targets, record.targets)
                settlement.disputes.append(Dispute(record, (Reason.AUDIT,), audited))
    return settlement


def _disputes(
    context: Context, history: ItemHistory, live: list[UnitRecord], verdicts: dict[Target, TargetOutcome]
) -> list[Dispute]:
    """Return a dispute for each unit that needs an expert, for its answers or for a reason of its own."""
    reasons_by_unit = {record.unit.id: _unit_reasons(context, history, record) for record in live}
    targets_by_unit: dict[int, list[Target]] = {}
    # A target that several units show is put to the expert once, in a unit that is a case anyway if there is one.
    for target, outcome in sorted(verdicts.items(), key=lambda entry: len(entry[1].holders)):
        if outcome.reasons:
            candidates = [record for record in outcome.holders if not record.excluded]
            candidates = [record for record in candidates if target in record.contested] or candidates
            candidates = [record for record in candidates if not record.waived] or candidates
            unit_ids = [record.unit.id for record in candidates]
            home = next((unit for unit in unit_ids if reasons_by_unit[unit]), unit_ids[0])
            targets_by_unit.setdefault(home, []).append(target)
            reasons_by_unit[home].update(outcome.reasons)

    disputes = []
    for record in live:
        reasons = reasons_by_unit[record.unit.id]
        if reasons:
            targets = targets_by_unit.get(record.unit.id, [])
            if not targets or reasons & _WHOLE_UNIT:
                targets = targets + _doubted_targets(context, record, verdicts)
            ordered_reasons = tuple(reason for reason in Reason if reason in reasons)
            disputed = dependent_labels.with_dependents(context.settings.form, targets, record.targets)
            disputes.append(Dispute(record, ordered_reasons, disputed))
    return disputes


def auditable(context: Context, settlement: Settlement, record: UnitRecord) -> list[Target]:
    """Return the targets that an audit would check. Only a unit that raters settled without an expert has any."""
    if not record.opinions or record.decisions or record.excluded or record.waiting:
        return []
    if any(dispute.record is record and dispute.reasons != (Reason.AUDIT,) for dispute in settlement.disputes):
        return []
    labels = [settlement.verdicts[target].label for target in record.targets]
    if any(label.status is Status.PENDING or label.target in settlement.unresolved for label in labels):
        return []
    return [
        target
        for target in _doubted_targets(context, record, settlement.verdicts)
        if settlement.verdicts[target].label.status in _SETTLED and settlement.verdicts[target].label.value is not None
    ]


def _unresolved(form: Form, verdicts: dict[Target, TargetOutcome], disputes: list[Dispute]) -> frozenset[Target]:
    """Return the disputed targets, and those in any unit that depend on them."""
    if not disputes:
        return frozenset()
    disputed = frozenset(target for dispute in disputes for target in dispute.targets)
    standing = [
        target
        for name in form.questions
        for target, outcome in verdicts.items()
        if target.question == name and not (outcome.ruled and outcome.label.status is Status.EXCLUDED)
    ]
    return disputed.union(dependent_labels.with_dependents(form, disputed, standing))


def _foreseen_targets(context: Context, history: ItemHistory, *, has_units: bool) -> Iterator[Target]:
    """Yield the targets of an item whose units are not all drawn yet, so that its labels show as pending."""
    form = context.settings.form
    systems = tuple(without_systems(history.item, context.held_back).outputs)
    for system in systems:
        yield from slot_mapping.targets(form, history.item, [system]).values()
    yield from slot_mapping.targets(form, history.item, []).values()
    if not has_units and form.outputs and form.outputs.show is not Show.ONE:
        shown = systems[: 2 if form.outputs.show is Show.PAIR else len(SLOTS)]
        for target in slot_mapping.targets(form, history.item, shown).values():
            yield target._replace(systems=systems) if len(target.systems) > 1 else target


def _unit_reasons(context: Context, history: ItemHistory, record: UnitRecord) -> set[Reason]:
    """Return why a unit needs an expert, apart from its answers: flags, skips, metadata or a request."""
    if record.excluded:
        return set()
    plan = context.settings.plan
    seen_by_experts = {judgment for decision in record.decisions for judgment in decision.ruling.saw}
    reasons = {
        Reason(flag)
        for opinion in record.opinions
        if opinion.judgment.id not in seen_by_experts
        for flag in opinion.judgment.flags
        if not (flag is Flag.BAD_ITEM and opinion.task.superseded)  # The correction has answered it.
    }
    if record.rivals:
        return {Reason.CONFLICT}
    if not (reasons or record.skips or record.declined or plan.metadata_triggers or record.request is not None):
        return reasons
    needed = 1 if history.item.planned and not record.unit.planned else context.raters_wanted(record)
    enough = len(record.opinions) >= needed
    if not (enough or context.closed(record)) or record.extra or record.waived:
        reasons.discard(Reason.UNSURE)  # A best guess can wait for the other answers; a broken item cannot.
    if context.given_up(record) and not (record.waiting or record.decisions):
        reasons.add(Reason.SKIPPED)
    reasons &= plan.route
    if record.request is not None:
        reasons.add(Reason.REQUESTED)
    if enough and not record.decisions and plan.metadata_triggers:
        item = history.item
        hidden = [item.metadata, *(item.outputs[name].metadata for name in record.unit.systems)]
        for trigger in plan.metadata_triggers:
            if any(trigger.matches(metadata.get(find_column(trigger.name, metadata) or "")) for metadata in hidden):
                reasons.add(Reason.METADATA)
                break
    return reasons


def _doubted_targets(context: Context, record: UnitRecord, verdicts: dict[Target, TargetOutcome]) -> list[Target]:
    """Return the targets that the expert must answer when a flag, and no one answer, made the case."""
    settings = context.settings
    asked = [
        target
        for target in record.targets
        if verdicts[target].called
        and ((target in record.required and verdicts[target].label.asked) or verdicts[target].label.votes)
    ]
    matters_of_fact = [
        target
        for target in asked
        if settings.wants_expert(settings.form.questions[target.question]) or not verdicts[target].label.votes
    ]
    unruled = [target for target in matters_of_fact if not verdicts[target].ruled]
    return unruled or matters_of_fact or asked or record.targets
