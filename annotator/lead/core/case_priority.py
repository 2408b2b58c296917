"""Puts cases in order, the most doubtful first."""

from collections.abc import Iterator

from annotator.lead.core import labels, rater_weights
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import Opinion, one_per_rater
from annotator.lead.core.rater_weights import Vote
from annotator.lead.core.routing import Dispute, Settlement
from annotator.model.cases import Case, Reason
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.key import ledger

# Someone asked for these outright, so they rank with an even split even where the votes agree.
_ASKED_FOR = {Reason.BAD_ITEM, Reason.ESCALATE, Reason.SKIPPED, Reason.CHANGED, Reason.REQUESTED}
_EVEN_SPLIT = 0.5


def _answered(settlement: Settlement, dispute: Dispute) -> Iterator[tuple[Target, list[Opinion], list[Value]]]:
    """Yield each disputed target that has votes, with the opinions on it and those votes."""
    for target in dispute.targets:
        holders = settlement.verdicts[target].holders
        opinions = [opinion for record in holders if not record.excluded for opinion in record.opinions]
        votes = [opinion.values[target] for opinion in opinions if opinion.values.get(target) is not None]
        if votes:
            yield target, opinions, votes


def _weighable(question: Question, votes: list[Value]) -> bool:
    return rater_weights.can_weigh(question) and not any(vote is NOT_APPLICABLE for vote in votes)


def by_votes(form: Form, settlement: Settlement, dispute: Dispute) -> float:
    """Return the chance that the likeliest answer is wrong, as far as it follows from the case alone."""
    doubts = [_EVEN_SPLIT if _ASKED_FOR & set(dispute.reasons) else 0.0]
    for target, _, votes in _answered(settlement, dispute):
        question = form.questions[target.question]
        if not _weighable(question, votes):
            largest_camp, _ = labels.leading(question, votes)
            doubts.append(1 - len(largest_camp) / len(votes))
    return max(doubts)


def ballots(form: Form, settlement: Settlement, dispute: Dispute) -> Iterator[Vote]:
    """Yield the votes that `by_votes` leaves out. Their doubt rests on what the whole study shows of each rater."""
    for number, (target, opinions, votes) in enumerate(_answered(settlement, dispute)):
        question = form.questions[target.question]
        if _weighable(question, votes):
            yield from rater_weights.votes(question, number, target, target.systems, one_per_rater(opinions, target))


def in_order(context: Context, cases: list[Case]) -> list[Case]:
    """Sort cases: conflicts first, then by falling doubt and number of disputed parts, with audits mixed in."""
    # In the order of their ids, equal doubts would tell the systems, and audits would stand out.
    if context.settings.form.outputs or context.settings.plan.audit_rate:
        cases.sort(key=lambda case: ledger.derive(context.seed, f"tie {case.id}"))
    disputes = [case for case in cases if Reason.AUDIT not in case.brief.reasons]
    if context.settings.form.has_parts:
        disputes.sort(key=lambda case: -case.brief.disputed_part_count)
    disputes.sort(key=lambda case: -(case.doubt or 0) - 2 * bool(case.brief.rulings))  # Conflicts come first.
    audits = [case for case in cases if Reason.AUDIT in case.brief.reasons]
    return list(_mix_in_audits(context, disputes, audits)) if audits else disputes


def _mix_in_audits(context: Context, disputes: list[Case], audits: list[Case]) -> Iterator[Case]:
    """Put audits in drawn places. At the end of the list they would tell the expert that the raters agreed.

    Each draw depends only on how many of each are left, so ruling from the top leaves the rest in their order.
    """
    disputes = disputes[::-1]
    audits = audits[::-1]
    while disputes or audits:
        left = len(disputes) + len(audits)
        if context.drawn(f"place {len(audits)} of {left}", len(audits) / left):
            yield audits.pop()
        else:
            yield disputes.pop()
