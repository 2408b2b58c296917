"""Writes open cases as blind packets for one expert, in as many as the limits need. Each stands alone."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotator.base.errors import InputError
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
from annotator.model.packets import MEGABYTE, Cover, PacketKind, Sent, WrittenFile
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater, random_id
from annotator.questions.form_reader import open_part
from annotator.store import case_briefs, open_half, tasks
from annotator.store.file import File
from annotator.store.key import item_scan, items, ledger, sent_cases, units
from annotator.store.packet_writer import PacketWriter


@dataclass(frozen=True, slots=True)
class _Due:
    task: str
    brief: Brief
    had_rated: bool


def _chosen(study: File, expert: Rater, numbers: Sequence[int] | None, update: bool) -> tuple[list[Case], int]:
    """In the order of the list of cases, and how many conflicts stay behind."""
    cases = case_list.open_cases(study)
    if numbers is None:
        cases = [one for one in cases if one.expert == expert.name] or [one for one in cases if not one.expert]
    elif closed := set(numbers) - {one.id for one in cases}:
        raise InputError(f"Case {min(closed)} is not open. List the open ones with `annotator cases`.")
    else:
        wanted = set(numbers)
        cases = [one for one in cases if one.id in wanted]
    theirs = [one for one in cases if not one.brief.rulings]
    if not theirs and not update:
        cure = "Those on which experts differ are yours to rule." if cases else "List them with `annotator cases`."
        raise InputError(f"No open case is for {expert.name}. {cure}")
    out = sent_cases.unruled(study, expert.id) if update else set()
    return [one for one in theirs if (one.id, one.saw) not in out], len(cases) - len(theirs)


def experts_meta(settings: Settings) -> dict[str, object]:
    """Their form has the fields that raters do not see."""
    form = open_part(settings.table) | {"fields": settings.table.get("fields", [])}
    return {"form": form, "answer_first": settings.plan.answer_first}


class CasePreparer:
    """Makes a case ready to leave the study, and keeps what its ruling is checked against. Inside a transaction."""

    def __init__(self, study: File, context: Context) -> None:
        self._study = study
        self._context = context
        self.fields = {field.name for field in context.settings.form.fields}
        self._names = NameMasker(study, item_scan.names(study, items.numbers(study)))

    def out(self, case: Case, expert: Rater) -> _Due:
        advance()
        study = self._study
        form = self._context.settings.form
        found, record = item_history.of_case(study, form, case.id, "")
        had_rated = case_rulings.expose(study, found, record, expert.name)
        order = case_brief.expert_order(self._context, record)
        brief = self._names.brief(form, case.brief)
        task = units.add_task(study, found.item, case.id, expert.id, order, Purpose.CASE)
        shown = tasks.fingerprint(tasks.shown(study, task, self.fields))
        sent_cases.add(study, task, brief, case.saw, record.last_ruling, shown)
        return _Due(task, brief, had_rated)


class _CasePacketWriter:
    """One expert's files. It works inside a transaction of the study."""

    def __init__(self, study: File, outbox: Outbox, expert: Rater, cases: Sequence[Case]) -> None:
        self._study = study
        self._outbox = outbox
        self._expert = expert
        self._context = routing.context(study)
        self._limits = packet_options.limits(study)
        self._passphrase = packet_options.passphrase(study)
        hand = CasePreparer(study, self._context)
        self._fields = hand.fields
        self._total = len(cases)
        self.due = deque(hand.out(case, expert) for case in cases)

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
        file = Outgoing(path, expert, self._passphrase, detail={"cases": number})
        if pixels:
            file.detail["pixels"] = pixels
        cutter = PacketWriter(study, expert, packet_options.shrinker(pixels))
        with self._outbox.writing(file) as packet:
            cutter.begin(
                packet, Cover(open_half.meta(study, "study"), expert.id, PacketKind.CASES, number, id=random_id())
            )
            for key, value in experts_meta(self._context.settings).items():
                open_half.set_meta(packet, key, value)
            self._fill(packet, cutter)
            file.when_placed.append(partial(sent_cases.note_placed, study, list(tasks.ids(packet))))
            size = packet.size
        return WrittenFile(path, expert.name, number, cutter.written, size)

    def _fill(self, packet: File, cutter: PacketWriter) -> None:
        room = packet_options.room(self._limits, self._passphrase)
        while self.due and not 0 < self._limits.max_tasks <= cutter.written:
            advance(self._total - len(self.due), self._total)
            due = self.due[0]
            load = cutter.load(due.task, self._fields)
            if room and (size := packet.size + load.size + len(case_briefs.encode(due.brief).encode())) > room:
                if cutter.written:
                    return
                raise InputError(
                    f"A file for {self._expert.name} needs {size / MEGABYTE:.1f} MB or more, and the limit is "
                    f"{room / MEGABYTE:g} MB. Raise the limit, or scale the images down."
                )
            cutter.put(packet, due.task, load)
            case_briefs.add(packet, due.task, due.brief, due.had_rated)
            self.due.popleft()


def write(study: File, name: str, to: Path, numbers: Sequence[int] | None, update: bool) -> Sent:
    """Write an expert's packets, which are numbered. A file that the lead names is the first of them."""
    sent = Sent()
    is_folder = to.is_dir() or not to.suffix
    with study.writing():
        outbox = Outbox(study)
        expert = raters.ensure(study, name)
        cases, conflicts = _chosen(study, expert, numbers, update)
        first = to / packet_names.of_rater(expert) if is_folder else to
        run = _CasePacketWriter(study, outbox, expert, cases)
        earlier = (how.get("cases", 0) for _, how in ledger.details(study, "packet") if how["rater"] == expert.name)
        number = max(earlier, default=0)
        while run.due:
            number += 1
            path = run.path_for(first, number, named=not (is_folder or sent.files))
            sent.files.append(run.write(path, number))
    sent.notices.append(
        f"{expert.name} gets {count(len(cases), 'case')}." if cases else f"Nothing is new for {expert.name}."
    )
    if conflicts:
        sent.notices.append(f"Left for you: {count(conflicts, 'case')} on which experts differ.")
    return sent
