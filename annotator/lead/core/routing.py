"""Which of an item's units are cases, and the labels that follow. Nothing here is stored."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotator.formats.table.rows import find_column
from annotator.lead.core import dependent_labels, item_history, rater_weights, settings, slot_mapping
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.labels import TargetOutcome, verdict
from annotator.model.cases import FinalLabel, Reason, Status
from annotator.model.settings import Show
from annotator.model.values import SLOTS, Target
from annotator.questions.form import Form
from annotator.rater import lessons
from annotator.store import intakes, open_half
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.queue import Queue

# These put the whole unit in doubt. The other flags are taken to mean the question that raters part on.
_WHOLE_UNIT = {Reason.BAD_ITEM, Reason.SKIPPED, Reason.METADATA, Reason.REQUESTED}
_SETTLED = (Status.UNANIMOUS, Status.SINGLE, Status.MERGED)


@dataclass(frozen=True, slots=True)
class Dispute:
    record: UnitRecord
    reasons: tuple[Reason, ...]
    targets: tuple[Target, ...]


@dataclass(frozen=True, slots=True)
class Settlement:
    dossier: ItemHistory
    verdicts: dict[Target, TargetOutcome]  # As they would stand without the open cases.
    disputes: list[Dispute]
    unresolved: frozenset[Target]  # The disputed targets, and those in any unit that depend on them.
    passed_over: bool = False  # The plan takes a sample of the items, and has not taken this one.

    def labels(self) -> Iterator[FinalLabel]:
        for target, found in self.verdicts.items():
            label = found.label
            if target in self.unresolved:
                yield FinalLabel(label.item, target, Status.UNRESOLVED, votes=label.votes)
            elif label.status is not Status.PENDING or self._awaited(found):
                yield label

    @property
    def awaits_raters(self) -> bool:
        pending = any(label.status is Status.PENDING for label in self.labels())
        return pending or any(record.waiting for record in self.dossier.units)

    def _awaited(self, found: TargetOutcome) -> bool:
        """False for a question that an import left out, on a unit that the plan will never show."""
        if self.passed_over:
            return False
        return not self.dossier.item.planned or any(record.unit.planned for record in found.holders)


def context(file: File) -> Context:
    chosen = settings.load(file)
    team = {rater.id for rater in open_half.raters(file) if rater.active}
    if chosen.plan.practice:
        team = {rater for rater in team if not lessons.practice(chosen.form, Queue(file, rater)).failed}
    signed = intakes.latest(file) if chosen.requirements else {}
    intake = {rater: one.answers for rater, one in signed.items() if one.answers}
    return Context(chosen, frozenset(team), ledger.seed(file), rater_weights.for_merging(file, chosen.form), intake)


def everything(file: File, context: Context) -> Iterator[Settlement]:
    return (settle(context, dossier) for dossier in item_history.everything(file, context.settings.form))


def settle(context: Context, dossier: ItemHistory) -> Settlement:
    form = context.settings.form
    live = [record for record in dossier.units if record.live]
    holders: dict[Target, list[UnitRecord]] = {}
    for record in live:
        for target in record.targets:
            holders.setdefault(target, []).append(record)
    if not dossier.item.planned:
        for target in _foreseen(context, dossier, has_units=bool(live)):
            holders.setdefault(target, [])
    verdicts = {target: verdict(context, dossier, target, records) for target, records in holders.items()}
    dependent_labels.follow(context.settings, verdicts)

    for found in verdicts.values():
        if found.extra and (tied := context.home(found.holders)):
            tied.extra = max(tied.extra, found.extra)
            tied.voters |= {one.rater.id for record in found.holders for one in record.opinions}

    reasons = {record.unit.id: _unit_reasons(context, dossier, record) for record in live}
    own: dict[int, list[Target]] = {}
    # A target that several units show is put to the expert once, in a unit that is a case anyway if there is one.
    for target, found in sorted(verdicts.items(), key=lambda entry: len(entry[1].holders)):
        if found.reasons:
            held = [record for record in found.holders if not record.excluded]
            held = [record for record in held if target in record.contested] or held
            units = [record.unit.id for record in [one for one in held if not one.waived] or held]
            home = next((unit for unit in units if reasons[unit]), units[0])
            own.setdefault(home, []).append(target)
            reasons[home].update(found.reasons)

    disputes = []
    for record in live:
        if found_reasons := reasons[record.unit.id]:
            targets = own.get(record.unit.id, [])
            if not targets or found_reasons & _WHOLE_UNIT:
                targets = targets + _doubted(context, record, verdicts)
            ordered = tuple(reason for reason in Reason if reason in found_reasons)
            disputes.append(Dispute(record, ordered, dependent_labels.with_dependents(form, targets, record.targets)))
    passed_over = bool(context.settings.plan.items) and not any(record.unit.planned for record in live)
    settlement = Settlement(dossier, verdicts, disputes, _unresolved(form, verdicts, disputes), passed_over)
    # An audit leaves the labels standing, since nothing speaks against them.
    for record in live if context.settings.plan.audit_rate else ():
        if context.drawn_for_audit(record) and (targets := auditable(context, settlement, record)):
            disputes.append(
                Dispute(record, (Reason.AUDIT,), dependent_labels.with_dependents(form, targets, record.targets))
            )
    return settlement


def auditable(context: Context, settlement: Settlement, record: UnitRecord) -> list[Target]:
    """What an audit would check, of a unit that raters settled without an expert. Nothing, of any other."""
    if not record.opinions or record.decisions or record.excluded or record.waiting:
        return []
    if any(one.record is record and one.reasons != (Reason.AUDIT,) for one in settlement.disputes):
        return []
    verdicts = [settlement.verdicts[target] for target in record.targets]
    if any(one.label.status is Status.PENDING or one.label.target in settlement.unresolved for one in verdicts):
        return []
    return [
        target
        for target in _doubted(context, record, settlement.verdicts)
        if settlement.verdicts[target].label.status in _SETTLED and settlement.verdicts[target].label.value is not None
    ]


def _unresolved(form: Form, verdicts: dict[Target, TargetOutcome], disputes: list[Dispute]) -> frozenset[Target]:
    if not disputes:
        return frozenset()
    disputed = frozenset(target for dispute in disputes for target in dispute.targets)
    standing = [
        target
        for name in form.questions
        for target, found in verdicts.items()
        if target.question == name and not (found.ruled and found.label.status is Status.EXCLUDED)
    ]
    return disputed.union(dependent_labels.with_dependents(form, disputed, standing))


def _foreseen(context: Context, dossier: ItemHistory, *, has_units: bool) -> Iterator[Target]:
    """The targets of an item whose units are not all drawn yet, so that its labels show as pending."""
    form = context.settings.form
    systems = tuple(dossier.item.outputs)
    for system in systems:
        yield from slot_mapping.targets(form, [system]).values()
    yield from slot_mapping.targets(form, []).values()
    if not has_units and form.outputs and form.outputs.show is not Show.ONE:
        shown = systems[: 2 if form.outputs.show is Show.PAIR else len(SLOTS)]
        for target in slot_mapping.targets(form, shown).values():
            yield target._replace(systems=systems) if len(target.systems) > 1 else target


def _unit_reasons(context: Context, dossier: ItemHistory, record: UnitRecord) -> set[Reason]:
    if record.excluded:
        return set()
    plan = context.settings.plan
    saw = {judgment for decision in record.decisions for judgment in decision.ruling.saw}
    reasons = {Reason(flag) for one in record.opinions if one.judgment.id not in saw for flag in one.judgment.flags}
    if record.rivals:
        return {Reason.CONFLICT}
    if not (reasons or record.skips or record.declined or plan.metadata_triggers or record.request is not None):
        return reasons
    overlap = context.overlap(record.item)
    enough = len(record.opinions) >= (1 if dossier.item.planned and not record.unit.planned else overlap)
    if not (enough or context.closed(record)) or record.extra or record.waived:
        reasons.discard(Reason.UNSURE)  # A best guess can wait for the other answers; a broken item cannot.
    if context.given_up(record) and not (record.waiting or record.decisions):
        reasons.add(Reason.SKIPPED)
    reasons &= plan.route
    if record.request is not None:
        reasons.add(Reason.REQUESTED)
    metadata = dossier.item.metadata
    if (
        enough
        and not record.decisions
        and any(
            trigger.matches(metadata.get(find_column(trigger.name, metadata) or ""))
            for trigger in plan.metadata_triggers
        )
    ):
        reasons.add(Reason.METADATA)
    return reasons


def _doubted(context: Context, record: UnitRecord, verdicts: dict[Target, TargetOutcome]) -> list[Target]:
    """What the expert must answer when a flag, and no one answer, made the case."""
    settings = context.settings
    asked = [
        target
        for target in record.targets
        if verdicts[target].called and (target in record.required or verdicts[target].label.votes)
    ]
    matters_of_fact = [
        target
        for target in asked
        if settings.wants_expert(settings.form.questions[target.question]) or not verdicts[target].label.votes
    ]
    unruled = [target for target in matters_of_fact if not verdicts[target].ruled]
    return unruled or matters_of_fact or asked or record.targets
