"""Takes work from a hub into the study, as returns, through the same checks as `collect`."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.progress import advance, in_bulk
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
from annotator.store.key.pool import Claim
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

    def take(self, rows_of: Mapping[Login, list[PulledRow]]) -> None:
        """Take each login's rows, and count them in the result.

        All are tried together, which is far quicker. After a refusal they go by login, so that it holds up no other.
        """
        try:
            receipts = [[receipt] for receipt in self._take_whole(rows_of)]
        except InputError:
            receipts = [self._take_login(login, rows) for login, rows in rows_of.items()]
        for of_login in receipts:
            self._result.judgments += sum(receipt.new for receipt in of_login)
            self._result.intakes += any(receipt.intake for receipt in of_login)
            self._result.rulings += sum(
                receipt.rulings + receipt.undone for receipt in of_login if isinstance(receipt, RulingsReceipt)
            )

    def _take_login(self, login: Login, rows: list[PulledRow]) -> list[Receipt]:
        try:
            return self._take_whole({login: rows})
        except InputError:
            return self._take_task_by_task(login, rows)

    def _take_whole(self, rows_of: Mapping[Login, list[PulledRow]]) -> list[Receipt]:
        """Take rows, all or none, and return a receipt for each login."""
        claims = [
            Claim(login.rater, row.work.task, row.source)
            for login, rows in rows_of.items()
            for row in rows
            if row.work.task and row.source
        ]
        with self._study.writing():
            hub_claims.adopt(self._study, self._form, claims)
            return [self._merge(login, rows) for login, rows in rows_of.items()]

    def _merge(self, login: Login, rows: list[PulledRow]) -> Receipt:
        """Merge one login's rows, whose tasks the study has adopted."""
        with self._returned.trying():
            self._assemble(login, rows)
            receipt = packet_merge.merge(self._study, self._form, self._returned, from_file=False)
        if isinstance(receipt, RulingsReceipt) and receipt.undone:
            pool.reopen_undone(self._study, (row.work.task or "" for row in rows if row.work.kind == "rulings"))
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
                receipts += self._take_whole({login: task_rows})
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
    for _ in by_login.keys() - logins.keys():
        result.refused.append("Work of a login that this copy of the study does not know stays in the hub.")
    rows_of = {logins[role]: rows for role, rows in by_login.items() if role in logins}
    with closing(File.in_memory("Work from the hub", PACKET)) as empty_packet:
        _Receiver(study, empty_packet, result).take(rows_of)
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
        with in_bulk(), study.writing():
            _take_all(study, link.schema, arrivals, result)
            hubs.set_values(study, pull=number)
