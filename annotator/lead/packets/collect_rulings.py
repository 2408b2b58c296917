"""Takes rulings back from an expert's packet. Each is checked against its case as that was sent."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from annotator.base.errors import AnswerError, InputError
from annotator.base.progress import advance
from annotator.lead.adjudication import answer_first, audit_checks, case_rulings
from annotator.lead.core import case_brief, item_history, routing
from annotator.lead.core.item_history import UnitRecord
from annotator.model.cases import Outcome, Proposal, Reason, Ruling
from annotator.model.experts import RulingsReceipt
from annotator.model.packets import Cover, PacketKind
from annotator.model.tasks import MAX_TOKEN, Rater
from annotator.model.values import answers_from_json, to_json
from annotator.rater import ruling_checks
from annotator.store import case_briefs, covers, guideline_versions, returns, tasks
from annotator.store.file import File
from annotator.store.key import ledger, sent_cases
from annotator.store.key.sent_cases import SentCase
from annotator.store.key.tombstones import TombstoneKind, Tombstones

CURE = "Ask for the file as Annotator saved it, or send a fresh packet."


def refusal(packet: File, problem: str) -> InputError:
    """Return the error for a packet that is not as Annotator writes it."""
    return InputError(f"{packet.path} was refused: {problem} {CURE}")


def last_shared_version(versions: Mapping[int | None, int | None], number: int) -> int:
    """Return the study's number for a guideline version of another file, or else for the last that both have."""
    return versions.get(number) or max((own for own in versions.values() if own), default=1)


def changes(before: UnitRecord, after: UnitRecord) -> dict[str, bool]:
    """Tell what came of taking rulings on a unit, under the names that a receipt counts them by."""
    stood = {decision.ruling.id for decision in before.decisions}
    stand = {decision.ruling.id: decision.ruling for decision in after.decisions}
    came = [stand[ruling_id] for ruling_id in stand.keys() - stood]
    return {
        "rulings": bool(came),
        "undone": bool(stood - stand.keys()) and not came,
        "changed": any(map(after.changed_since, came)),
        "conflicts": bool(came and after.rivals),
    }


def is_of_cases(packet: File, cover: Cover) -> bool:
    return cover.parcel is PacketKind.CASES or covers.noted(packet, "returns") == PacketKind.CASES


class _Taking:
    def __init__(self, study: File, packet: File, expert: Rater) -> None:
        self._study = study
        self._packet = packet
        self._expert = expert
        self._context = routing.context(study)
        self._form = self._context.settings.form
        self._versions = guideline_versions.translation(packet, study)
        self.tally = Counter[str]()

    def take(self, task: str, sent: SentCase) -> None:
        study = self._study
        form = self._form
        known = {one.id: one for one in case_briefs.rulings(study, task)}
        given = case_briefs.rulings(self._packet, task)
        first = case_briefs.first_answer(self._packet, task)
        # Reasons are not compared, since an erasure takes names out of the study's.
        if any((one.outcome, one.answers) != (old.outcome, old.answers) for one in given if (old := known.get(one.id))):
            raise AnswerError("A ruling was altered after it was collected.")
        if not (new := [one for one in given if one.id not in known]) and (given or not first):
            return
        found, record = item_history.of_case(study, form, sent.unit, "")
        if first and sent.round == record.unit.round and not case_brief.first_answer(form, record, self._expert.id):
            outcome, reason = ruling_checks.checked_outcome(first.outcome, first.reason)
            values = ruling_checks.first_values(form, sent.terms.task, first.answers, outcome)
            answer_first.note_first(study, sent.unit, sent.round, self._expert.id, Proposal(values, outcome, reason))
        had_rated = case_rulings.expose(study, found, record, self._expert.name)
        for one in new:
            version = last_shared_version(self._versions, one.guideline)
            made = replace(self._checked(one, sent, known), saw=sent.saw, had_rated=had_rated, guideline=version)
            known[one.id] = made
            if sent.terms.reasons == (Reason.AUDIT,) and made.outcome is not Outcome.UNDONE:
                audit_checks.note(study, self._context, found.item, sent.unit, made, self._expert.id)
            case_briefs.add_ruling(study, made)
        _, after = item_history.of_case(study, form, sent.unit, "")
        self.tally.update(changes(record, after))

    def _checked(self, one: Ruling, sent: SentCase, known: dict[str, Ruling]) -> Ruling:
        if one.guideline not in self._versions or max(len(one.id), len(one.created)) > MAX_TOKEN:
            raise AnswerError("Its guideline version or its bookkeeping is not this study's.")
        if case_briefs.has_ruling(self._study, one.id):
            raise AnswerError("A ruling was moved to another case.")
        if one.outcome is Outcome.UNDONE:
            if one.replaces not in known or one.answers or one.reason:
                raise AnswerError("It undoes a ruling that does not exist.")
            return one
        outcome, reason = ruling_checks.checked_outcome(one.outcome, one.reason)
        answers = self._form.nest(ruling_checks.decided(self._form, sent.terms, one.answers, outcome))
        if answers_from_json(to_json(answers)) != one.answers:
            raise AnswerError("A value is not in the form that Annotator stores.")
        return replace(one, replaces=sent.follows, reason=reason)


def take(study: File, packet: File, cover: Cover, expert: Rater, *, logged: bool) -> RulingsReceipt:
    """Inside a transaction of the study, which a refusal rolls back."""
    taking = _Taking(study, packet, expert)
    erased = Tombstones(study)
    worked = case_briefs.worked_on(packet)
    # A packet's cases leave the study together, so one that a newer copy wrote has none that this copy knows.
    knows_none = not any(tasks.exists(study, task) for task in tasks.ids(packet))
    may_be_ahead = logged and (knows_none or bool(covers.noted(packet, "hub")))
    unusable = 0
    try:
        for done, task in enumerate(worked):
            advance(done, len(worked))
            if sent := sent_cases.get(study, task, expert.id):
                if returns.fingerprint(packet, cover.parcel, task) != sent.fingerprint:
                    raise AnswerError("A case shows something other than what was sent.")
                taking.take(task, sent)
            elif erased.has(TombstoneKind.TASK, task):
                continue
            elif may_be_ahead:
                unusable += len(case_briefs.rulings(packet, task))
            else:
                raise AnswerError(f"A case was never sent to {expert.name}.")
    except (AnswerError, InputError) as error:
        raise InputError(f"{packet.path} was refused: it holds a ruling that cannot be taken. {error} {CURE}") from None
    tally = taking.tally
    place = str(packet.path.absolute())
    counts = {key: int(tally[key]) for key in ("rulings", "undone", "changed", "conflicts")}
    # One with nothing new is noted once, so that an erasure knows where it lies.
    if logged and (tally.total() or not any(ledger.has_path(study, one, place) for one in ("collect", "packet"))):
        ledger.record(study, "collect", path=place, rater=expert.name, new=0, **counts)
    gone = sum(erased.has(TombstoneKind.TASK, task) for task in tasks.ids(packet))
    return RulingsReceipt(
        packet.path,
        expert.name,
        conflicts=counts["conflicts"],
        rulings=counts["rulings"],
        undone=counts["undone"],
        changed=counts["changed"],
        erased=gone,
        unusable=unusable,
        older_copy=bool(unusable),
    )
