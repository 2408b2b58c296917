"""A question that depends on another takes its label's course from that one's."""

from collections.abc import Iterable
from dataclasses import replace

from annotator.lead.core.labels import TargetOutcome
from annotator.lead.core.settings import Settings
from annotator.model.cases import FinalLabel, Reason, Status
from annotator.model.values import Target
from annotator.questions.form import Form

_UNSETTLED = (Status.UNRESOLVED, Status.PENDING, Status.EXCLUDED, Status.AMBIGUOUS)


def follow(settings: Settings, verdicts: dict[Target, TargetOutcome]) -> None:
    """In the order asked, so that a chain of questions settles from its start."""
    for name, question in settings.form.questions.items():
        if not question.when:
            continue
        for target in [one for one in verdicts if one.question == name]:
            own = verdicts[target]
            earlier = verdicts[settings.form.depended_on(target)]
            status = Status.UNRESOLVED if earlier.reasons else earlier.label.status
            if status in _UNSETTLED or not question.when.matches(earlier.label.value):
                own.called = False
                own.reasons = []
                own.extra = 0
                if not (own.ruled and own.label.status is Status.EXCLUDED):
                    own.label = _after(earlier.label, status, own.label)
            elif own.label.status is Status.EXCLUDED and not own.ruled and _decided_over_raters(settings, earlier):
                own.label, own.reasons = replace(own.label, status=Status.PENDING, reason=None), [Reason.DISAGREEMENT]


def _after(earlier: FinalLabel, status: Status, own: FinalLabel) -> FinalLabel:
    """A label with no value of its own, which says how the earlier one was reached."""
    return replace(earlier, target=own.target, status=status, value=None, votes=own.votes, asked=status in _UNSETTLED)


def _decided_over_raters(settings: Settings, earlier: TargetOutcome) -> bool:
    """A ruling or a mean can call for an answer that no rater was asked for. Only an expert can give it."""
    return earlier.ruled or (earlier.label.rule is not None and Reason.DISAGREEMENT in settings.plan.route)


def with_dependents(form: Form, disputed: Iterable[Target], shown: list[Target]) -> tuple[Target, ...]:
    """Of those shown, in the order asked: the disputed targets, and those that answers to them may call for."""
    chosen = set(disputed)
    for target in shown:
        if form.questions[target.question].when and form.depended_on(target) in chosen:
            chosen.add(target)
    return tuple(target for target in shown if target in chosen)
