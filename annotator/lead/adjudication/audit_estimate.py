"""Estimates from the audit how many settled units have a wrong label."""

from collections import Counter, defaultdict

from annotator.lead.core import routing, settings
from annotator.lead.core.item_history import UnitRecord
from annotator.model.cases import Outcome, UnitDeed
from annotator.model.experts import Audit, AuditOmission, ErrorRate
from annotator.stats import finite_population
from annotator.store.file import File
from annotator.store.key import marks
from annotator.store.key.marks import UnitMark


def is_on(file: File) -> bool:
    """Whether audits run, or ever did."""
    return bool(settings.load(file).plan.audit_rate or marks.items_with(file, UnitDeed.AUDITED))


def _finding(record: UnitRecord) -> UnitMark | AuditOmission | None:
    """What the last audit of a unit found, if its ruling stands."""
    audits = {mark.detail["ruling"]: mark for mark in record.unit.marks if mark.deed is UnitDeed.AUDITED}
    for ruling in reversed([one.ruling for one in record.decisions]):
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


def _rate(question: str | None, checked: int, wrong: list[str], unaudited: int) -> ErrorRate:
    if not checked:
        return ErrorRate(question, 0, 0, None, None, unaudited, None, None)
    found = len(wrong)
    share = found / checked
    rest = finite_population.rest_interval(found, checked, unaudited)
    interval = finite_population.share_interval(found, checked)
    items = tuple(dict.fromkeys(wrong))
    return ErrorRate(question, checked, found, share, interval, unaudited, round(share * unaudited), rest, items)


def audit(file: File) -> Audit:
    context = routing.context(file)
    checked: Counter[str | None] = Counter()  # By question, and under None for any.
    unaudited: Counter[str | None] = Counter()
    wrong: dict[str | None, list[str]] = defaultdict(list)
    left_out: Counter[AuditOmission] = Counter()
    swayed = not_blind = 0
    for settlement in routing.everything(file, context):
        for record in (one for one in settlement.dossier.units if one.live):
            if isinstance(found := _finding(record), AuditOmission):
                left_out[found] += 1
            elif found:
                checked.update([None, *found.detail["checked"]])
                for question in [None, *found.detail["wrong"]] if found.detail["wrong"] else ():
                    wrong[question].append(record.item)
                swayed += bool(found.detail["doubted"] and not found.detail["wrong"])
                not_blind += found.detail["doubted"] is None
            elif targets := routing.auditable(context, settlement, record):
                unaudited.update({None, *(target.question for target in targets)})
                left_out[AuditOmission.OPEN] += context.drawn_for_audit(record)
    names = [name for name in context.settings.form.questions if checked[name] or unaudited[name]]
    overall, *questions = (_rate(name, checked[name], wrong[name], unaudited[name]) for name in (None, *names))
    reasons = {why: left_out[why] for why in AuditOmission if left_out[why]}
    return Audit(context.settings.plan.audit_rate, overall, tuple(questions), reasons, swayed, not_blind)
