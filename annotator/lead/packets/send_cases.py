"""Writes open cases as blind packets for one expert, in as many as the limits need. Each stands alone."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.adjudication import case_list, case_rulings
from annotator.lead.core import case_brief, item_history, raters, routing
from annotator.lead.core.context import Context
from annotator.lead.core.redaction.name_masking import NameMasker
from annotator.lead.core.settings import Settings
from annotator.lead.packets import outbox, packet_names, packet_options
from annotator.lead.packets.outbox import Outbox, Outgoing
from annotator.model.cases import Brief, Case
from annotator.model.packets import MEGABYTE, Cover, PacketKind, Sent, WrittenFile, is_page_name
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater, random_id
from annotator.questions.form_reader import EARLIER, open_part
from annotator.store import case_briefs, open_half, tasks
from annotator.store.file import File
from annotator.store.key import item_scan, items, ledger, sent_cases, units
from annotator.store.packet_writer import PacketWriter
from annotator.store.sent_contents import SentContents


@dataclass(frozen=True, slots=True)
class PreparedCase:
    """A case that has its own task for an expert, and a brief with names masked."""

    task: str
    brief: Brief
    had_rated: bool


def _choose_cases(study: File, expert: Rater, numbers: Sequence[int] | None, update: bool) -> tuple[list[Case], int]:
    """Return the cases to send, in the order of the list of cases, and how many conflicts stay with the lead."""
    cases = case_list.open_cases(study)
    if numbers is None:
        assigned = [case for case in cases if case.expert == expert.name]
        cases = assigned or [case for case in cases if not case.expert]
    else:
        wanted = set(numbers)
        if closed := wanted - {case.id for case in cases}:
            cure = Cure("List the open ones with `annotator cases`.", window="")
            raise InputError(joined([f"Case {min(closed)} is not open.", cure]))
        cases = [case for case in cases if case.id in wanted]
    for_expert = [case for case in cases if not case.brief.rulings]
    if not for_expert and not update:
        problem = f"No open case is for {expert.name}."
        if cases:
            raise InputError(f"{problem} Those on which experts differ are yours to decide.")
        raise InputError(joined([problem, Cure("List them with `annotator cases`.", window="")]))
    already_sent = sent_cases.unruled(study, expert.id) if update else set()
    unsent = [case for case in for_expert if (case.id, case.saw) not in already_sent]
    return unsent, len(cases) - len(for_expert)


def experts_meta(settings: Settings) -> dict[str, object]:
    """Return the `meta` values of an expert's packet. Their form has the fields that raters do not see."""
    form = open_part(settings.table) | {"fields": settings.table.get("fields", [])}
    if settings.earlier:  # So that labels have the keys and the colours that they have in the study.
        form[EARLIER] = settings.earlier
    return {"form": form, "answer_first": settings.plan.answer_first}


class CasePreparer:
    """Makes a case ready to leave the study, and keeps what its ruling is checked against. Inside a transaction."""

    def __init__(self, study: File, context: Context) -> None:
        self._study = study
        self._context = context
        self.fields = {field.name for field in context.settings.form.fields}
        self._names = NameMasker(study, item_scan.names(study, items.numbers(study)))

    def prepare(self, case: Case, expert: Rater) -> PreparedCase:
        """Add a task that shows a case to an expert, and record the case as sent."""
        advance()
        study = self._study
        form = self._context.settings.form
        history, record = item_history.of_case(study, form, case.id, "")
        had_rated = case_rulings.mark_case_seen(study, history, record, expert.name)
        order = case_brief.expert_order(self._context, record)
        brief = self._names.mask_brief(form, case.brief)
        task = units.add_task(study, history.item, case.id, expert.id, order, Purpose.CASE)
        shown = tasks.fingerprint(tasks.shown(study, task, self.fields))
        sent_cases.add(study, task, brief, case.saw, record.last_ruling, shown)
        return PreparedCase(task, brief, had_rated)


class _CasePacketWriter:
    """One expert's files. It works inside a transaction of the study."""

    def __init__(self, study: File, outbox: Outbox, expert: Rater, cases: Sequence[Case]) -> None:
        self._study = study
        self._outbox = outbox
        self._expert = expert
        self._context = routing.context(study)
        self._limits = packet_options.limits(study)
        self._passphrase = packet_options.passphrase(study)
        preparer = CasePreparer(study, self._context)
        self._fields = preparer.fields
        self._total = len(cases)
        self.due = deque(preparer.prepare(case, expert) for case in cases)

    def path_for(self, first: Path, number: int, *, named: bool) -> Path:
        """Return `first` if the lead named it, and else a name after it that no other file of the expert has."""
        if not named:
            unique = packet_names.may_have_unknown_files(self._study, self._expert)
            return packet_names.numbered(first, "cases", number, self._passphrase, unique=unique)
        path = packet_names.sealed(first, self._passphrase)
        if outbox.check_place(self._study, path, self._expert):
            raise InputError(f"{path} holds {self._expert.name}'s drafts as a rater. Choose another name.")
        return path

    def write(self, path: Path, number: int) -> WrittenFile:
        """Write as many of the cases that are due as one file can hold."""
        study = self._study
        expert = self._expert
        pixels = self._limits.max_pixels
        outgoing = Outgoing(path, expert, self._passphrase, detail={"cases": number})
        if pixels:
            outgoing.detail["pixels"] = pixels
        packet_writer = PacketWriter(study, expert, SentContents(study, self._fields), packet_options.shrinker(pixels))
        with self._outbox.writing(outgoing) as packet:
            cover = Cover(open_half.meta(study, "study"), expert.id, PacketKind.CASES, number, id=random_id())
            packet_writer.begin(packet, cover)
            for key, value in experts_meta(self._context.settings).items():
                open_half.set_meta(packet, key, value)
            self._fill(packet, packet_writer)
            outgoing.when_placed.append(partial(sent_cases.note_placed, study, list(tasks.ids(packet))))
            size = packet.size
        return WrittenFile(path, expert.name, number, packet_writer.written, size)

    def _fill(self, packet: File, packet_writer: PacketWriter) -> None:
        """Put cases that are due into a file until it reaches a limit."""
        room = packet_options.room(self._limits, self._passphrase)
        while self.due and not 0 < self._limits.max_tasks <= packet_writer.written:
            advance(self._total - len(self.due), self._total)
            case = self.due[0]
            content = packet_writer.load(tasks.content_ids(self._study, case.task))
            if room:
                size = packet.size + content.size + len(case_briefs.encode(case.brief).encode())
                if size > room:
                    if packet_writer.written:
                        return
                    raise InputError(
                        f"A file for {self._expert.name} needs {size / MEGABYTE:.1f} MB or more, and the limit is "
                        f"{room / MEGABYTE:g} MB. Raise the limit, or scale the images down."
                    )
            packet_writer.put(packet, case.task, content)
            packet_writer.flush(packet)
            case_briefs.add(packet, case.task, case.brief, case.had_rated)
            self.due.popleft()


def write(study: File, name: str, to: Path, numbers: Sequence[int] | None, update: bool) -> Sent:
    """Write an expert's packets, which are numbered. A file that the lead names is the first of them."""
    sent = Sent()
    is_folder = to.is_dir() or not to.suffix
    if is_page_name(to) and not is_folder:
        raise InputError("Experts decide cases in the app, and a page has no cases. Name a .packet file or a folder.")
    with study.writing():
        outbox = Outbox(study)
        expert = raters.ensure(study, name)
        cases, conflicts = _choose_cases(study, expert, numbers, update)
        first = to / packet_names.of_rater(expert) if is_folder else to
        writer = _CasePacketWriter(study, outbox, expert, cases)
        earlier = (
            detail.get("cases", 0) for _, detail in ledger.details(study, "packet") if detail["rater"] == expert.name
        )
        number = max(earlier, default=0)
        while writer.due:
            number += 1
            path = writer.path_for(first, number, named=not (is_folder or sent.files))
            sent.files.append(writer.write(path, number))
    sent.notices.append(
        f"{expert.name} gets {count(len(cases), 'case')}." if cases else f"Nothing is new for {expert.name}."
    )
    if conflicts:
        sent.notices.append(f"Left for you: {count(conflicts, 'case')} on which experts differ.")
    return sent
