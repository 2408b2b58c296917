"""Estimates from the audit how many settled units have a wrong label."""

from collections import Counter, defaultdict

from annotator.lead.core import routing, settings
from annotator.lead.core.item_history import UnitRecord
from annotator.model.cases import Outcome, UnitDeed
from annotator.model.experts import Audit, AuditOmission, ErrorRate
from annotator.stats import finite_population
from annotator.store.file import File
from annotator.store.key import lead_decisions
from annotator.store.key.lead_decisions import UnitMark


def is_on(file: File) -> bool:
    """Tell whether audits run, or ever did."""
    return bool(settings.load(file).plan.audit_rate or lead_decisions.items_with(file, UnitDeed.AUDITED))


def _finding(record: UnitRecord) -> UnitMark | AuditOmission | None:
    """Return the mark of a unit's last audit whose ruling stands, or why that audit does not count."""
    audits = {mark.detail["ruling"]: mark for mark in record.unit.marks if mark.deed is UnitDeed.AUDITED}
    for ruling in reversed([decision.ruling for decision in record.decisions]):
        if mark := audits.get(ruling.id):
            if record.rivals:
                return AuditOmission.OPEN
            if record.excluded:
                return AuditOmission.EXCLUDED
            if ruling.outcome is Outcome.AMBIGUOUS:
                return AuditOmission.AMBIGUOUS
            if ruling.had_rated:
                return AuditOmission.HAD_RATED
            unseen = record.changed_since(ruling)
            return AuditOmission.JUDGED_AGAIN if unseen or mark.detail["round"] != record.unit.round else mark
    return None


def _error_rate(question: str | None, checked: int, wrong: list[str], unaudited: int) -> ErrorRate:
    """Estimate one question's error rate. `wrong` has the item of each unit that was found wrong."""
    if not checked:
        return ErrorRate(
            question=question,
            checked=0,
            wrong=0,
            share=None,
            interval=None,
            unaudited=unaudited,
            remaining=None,
            remaining_interval=None,
        )
    share = len(wrong) / checked
    return ErrorRate(
        question=question,
        checked=checked,
        wrong=len(wrong),
        share=share,
        interval=finite_population.share_interval(len(wrong), checked),
        unaudited=unaudited,
        remaining=round(share * unaudited),
        remaining_interval=finite_population.rest_interval(len(wrong), checked, unaudited),
        items=tuple(dict.fromkeys(wrong)),
    )


def audit(file: File) -> Audit:
    """Return the error rates that the audit has found, over all and by question."""
    context = routing.context(file)
    checked: Counter[str | None] = Counter()  # By question, and under None for any.
    unaudited: Counter[str | None] = Counter()
    wrong: dict[str | None, list[str]] = defaultdict(list)
    left_out: Counter[AuditOmission] = Counter()
    swayed = 0
    not_blind = 0
    for settlement in routing.everything(file, context):
        for record in settlement.history.units:
            if not record.live:
                continue
            finding = _finding(record)
            if isinstance(finding, AuditOmission):
                left_out[finding] += 1
            elif finding:
                checked.update([None, *finding.detail["checked"]])
                if finding.detail["wrong"]:
                    for question in [None, *finding.detail["wrong"]]:
                        wrong[question].append(record.item)
                elif finding.detail["doubted"]:
                    swayed += 1
                if finding.detail["doubted"] is None:
                    not_blind += 1
            elif targets := routing.auditable(context, settlement, record):
                unaudited.update({None, *(target.question for target in targets)})
                left_out[AuditOmission.OPEN] += context.drawn_for_audit(record)
    names = [name for name in context.settings.form.questions if checked[name] or unaudited[name]]
    overall, *questions = (_error_rate(name, checked[name], wrong[name], unaudited[name]) for name in (None, *names))
    return Audit(
        rate=context.settings.plan.audit_rate,
        overall=overall,
        questions=tuple(questions),
        left_out={why: left_out[why] for why in AuditOmission if left_out[why]},
        swayed=swayed,
        not_blind=not_blind,
    )
