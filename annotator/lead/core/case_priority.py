"""Puts cases in order, the most doubtful first."""

from collections.abc import Iterator

from annotator.lead.core import labels, rater_weights
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import Opinion
from annotator.lead.core.rater_weights import Vote
from annotator.lead.core.routing import Dispute, Settlement
from annotator.model.cases import Case, Reason
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.key import ledger

# Someone asked for these outright, so they rank with an even split even where the votes agree.
_ASKED_FOR = {Reason.BAD_ITEM, Reason.ESCALATE, Reason.SKIPPED, Reason.CHANGED, Reason.REQUESTED}
_EVEN = 0.5


def _answered(settlement: Settlement, dispute: Dispute) -> Iterator[tuple[Target, list[Opinion], list[Value]]]:
    for target in dispute.targets:
        opinions = [one for held in settlement.verdicts[target].holders if not held.excluded for one in held.opinions]
        if votes := [one.values[target] for one in opinions if one.values.get(target) is not None]:
            yield target, opinions, votes


def _weighable(question: Question, votes: list[Value]) -> bool:
    return rater_weights.can_weigh(question) and not any(vote is NOT_APPLICABLE for vote in votes)


def by_votes(form: Form, settlement: Settlement, dispute: Dispute) -> float:
    """The chance that the likeliest answer is wrong, as far as it follows from the case alone."""
    doubts = [_EVEN if _ASKED_FOR & set(dispute.reasons) else 0.0]
    for target, _, votes in _answered(settlement, dispute):
        if not _weighable(question := form.questions[target.question], votes):
            doubts.append(1 - len(labels.leading(question, votes)[0]) / len(votes))
    return max(doubts)


def ballots(form: Form, settlement: Settlement, dispute: Dispute) -> Iterator[Vote]:
    """The other answers, which are classes: their doubt rests on what the whole study shows of each rater."""
    for number, (target, opinions, votes) in enumerate(_answered(settlement, dispute)):
        if _weighable(question := form.questions[target.question], votes):
            yield from rater_weights.votes(question, number, target, target.systems, opinions)


def in_order(context: Context, cases: list[Case]) -> list[Case]:
    if context.settings.plan.audit_rate:  # Or equal doubts would come in the items' order, and audits out of it.
        cases.sort(key=lambda one: ledger.derive(context.seed, f"tie {one.id}"))
    disputes = [one for one in cases if Reason.AUDIT not in one.brief.reasons]
    disputes.sort(key=lambda one: -(one.doubt or 0) - 2 * bool(one.brief.rulings))  # Conflicts come first.
    audits = [one for one in cases if Reason.AUDIT in one.brief.reasons]
    return list(_mixed(context, disputes, audits)) if audits else disputes


def _mixed(context: Context, disputes: list[Case], audits: list[Case]) -> Iterator[Case]:
    """Audits take drawn places: at the end of the list they would tell the expert that the raters agreed.

    Each draw depends only on how many of each are left, so ruling from the top leaves the rest in their order.
    """
    disputes = disputes[::-1]
    audits = audits[::-1]
    while left := len(disputes) + len(audits):
        yield (audits if context.drawn(f"place {len(audits)} of {left}", len(audits) / left) else disputes).pop()
