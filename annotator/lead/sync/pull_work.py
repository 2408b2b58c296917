"""Takes work from a hub into the study, as returns, through the same checks as `collect`."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.hub import pull_queries
from annotator.hub.connection import HubConnection
from annotator.hub.pull_queries import PulledRow
from annotator.lead.core import settings
from annotator.lead.packets import hub_claims, packet_merge
from annotator.lead.packets.collect_rulings import RefusedPacketError
from annotator.model.experts import RulingsReceipt
from annotator.model.hub import Synced
from annotator.model.packets import Cover, PacketKind
from annotator.model.results import Receipt
from annotator.model.tasks import Rater
from annotator.store import guideline_versions, open_half, returns
from annotator.store.file import File
from annotator.store.key import hubs, ledger, pool
from annotator.store.key.hubs import Login
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import PACKET

_KINDS = {False: ("judgments", "intakes"), True: ("rulings", "first_answers")}  # By whether a login is an expert's.


class _Receiver:
    """Takes the rows of one pull. It makes each login's return in the same empty packet, since a new one is slow."""

    def __init__(self, study: File, empty_packet: File, result: Synced) -> None:
        self._study = study
        self._returned = empty_packet
        self._result = result
        self._form = settings.load(study).form
        self._study_id = open_half.meta(study, "study")
        self._versions = guideline_versions.ids(study)

    def take(self, login: Login, rows: list[PulledRow]) -> None:
        """Take one login's rows, and count them in the result."""
        try:
            receipts = [self._take_whole(login, rows)]
        except InputError:
            receipts = self._take_task_by_task(login, rows)
        self._result.judgments += sum(receipt.new for receipt in receipts)
        self._result.intakes += any(receipt.intake for receipt in receipts)
        self._result.rulings += sum(
            receipt.rulings + receipt.undone for receipt in receipts if isinstance(receipt, RulingsReceipt)
        )

    def _take_whole(self, login: Login, rows: list[PulledRow]) -> Receipt:
        """Take rows, all or none."""
        study = self._study
        sources = {row.work.task or "": row.source for row in rows if row.source}
        with self._returned.trying(), study.writing():
            self._assemble(login, rows)
            hub_claims.adopt(study, self._form, login.rater, sources)
            receipt = packet_merge.merge(study, self._form, self._returned, from_file=False)
            if isinstance(receipt, RulingsReceipt) and receipt.undone:
                pool.reopen_undone(study, (row.work.task or "" for row in rows if row.work.kind == "rulings"))
        return receipt

    def _assemble(self, login: Login, rows: list[PulledRow]) -> None:
        """Make a return of rows. Only a fault of theirs is an InputError: one of the study's must stop the sync."""
        returned = self._returned
        returned.path = Path(f"Work of {login.name}")
        kind = PacketKind.CASES if login.expert else PacketKind.TASKS
        cover = Cover(self._study_id, login.rater, kind, number=0)
        rater = Rater(login.rater, login.name)
        try:
            if any(row.work.kind not in _KINDS[login.expert] for row in rows):
                raise returned.damaged("it is of another role")
            returns.assemble(returned, cover, rater, self._versions, [row.work for row in rows])
        except FileError:
            raise InputError(f"{returned.path} was refused: it is not as Annotator writes it.") from None

    def _take_task_by_task(self, login: Login, rows: list[PulledRow]) -> list[Receipt]:
        """Take rows a task at a time, so that one bad row holds up no other."""
        receipts = []
        refusals = []
        by_task = defaultdict(list)
        for row in rows:
            by_task[row.work.task or row.work.id].append(row)
        for task_rows in by_task.values():
            try:
                receipts.append(self._take_whole(login, task_rows))
            except RefusedPacketError as error:
                refusals.append(error.fault)
            except InputError as error:
                refusals.append(str(error))
        if refusals:
            left_out = count(len(refusals), "task")
            self._result.refused.append(f"{refusals[0]} That leaves out {left_out}, and the rest was taken.")
            ledger.record(self._study, "hub_refusal", rater=login.name, tasks=len(refusals))
        return receipts


def _take_all(study: File, schema: str, arrivals: list[PulledRow], result: Synced) -> None:
    """Take the work of one pull, except what was erased, and count it in `result`."""
    erased = Tombstones(study)
    by_login = defaultdict(list)
    logins = {login.role(schema): login for login in hubs.logins(study)}
    for arrival in arrivals:
        task = arrival.source or arrival.work.task or ""
        if not (erased.has(TombstoneKind.TASK, task) or erased.has(TombstoneKind.RATER, arrival.rater)):
            by_login[arrival.login].append(arrival)
    with closing(File.in_memory("Work from the hub", PACKET)) as empty_packet:
        receiver = _Receiver(study, empty_packet, result)
        for role, rows in by_login.items():
            if role in logins:
                receiver.take(logins[role], rows)
            else:
                result.refused.append("Work of a login that this copy of the study does not know stays in the hub.")
    pool.spend(study, (arrival.spent for arrival in arrivals if arrival.spent))


def pull(study: File, link: HubConnection, result: Synced) -> None:
    """Take the work that the hub has now.

    The number of a pull is stored with its work, so none is missed or taken twice.
    """
    with link.transaction():
        newest_row = pull_queries.newest(link)
    while True:
        advance()
        with link.transaction():
            number = pull_queries.next_pull(link, hubs.get_value(study, "pull", 0), newest_row)
            arrivals = pull_queries.arrivals(link, number) if number else []
        if not number:
            return
        with study.writing():
            _take_all(study, link.schema, arrivals, result)
            hubs.set_values(study, pull=number)
