"""Lets the next batch follow by itself when judgments arrive through a hub or a watched folder."""

from dataclasses import asdict, dataclass

from annotator.base.errors import AnnotatorError
from annotator.base.files import PathLike
from annotator.base.messages import joined
from annotator.lead.core import placements
from annotator.lead.packets.api import Post, Watcher
from annotator.lead.sync.api import Hub
from annotator.model.hub import Synced
from annotator.model.results import Collected, Receipt
from annotator.store.file import File
from annotator.store.key import deliveries, ledger, protocol

_CHECKED_AT = "placements checked at"


def _follow(file: File) -> tuple[bool, str]:
    """Give out the automatic batches that are due. Return whether any went out, and a message.

    Ranking takes time, so it is done only if something has happened since the last call. A refusal is told and not
    raised, because the work that was just taken in must still be reported.
    """
    if not any(placement.automatic and not placement.stopped for placement in placements.every(file)):
        return False, ""
    moment = [protocol.stamp(file), ledger.last_event(file)]
    if moment == deliveries.kept(file, _CHECKED_AT, None):
        return False, ""
    from annotator.lead.leaderboard.api import Leaderboard

    try:
        assigned = Leaderboard(file).follow()
        with file.writing():
            deliveries.keep(file, _CHECKED_AT, moment)
    except AnnotatorError as error:
        return False, joined(["The next batch could not follow.", str(error)])
    return (True, joined(assigned.notices)) if assigned else (False, "")


class HubWithBatches(Hub):
    """A hub whose sync also gives out the batches that follow by themselves."""

    def sync(self, *, afresh: bool = False) -> Synced:
        """Pull work and push what is due. `afresh` reads all work again, and makes the hub follow this copy."""
        synced = super().sync(afresh=afresh)
        has_batch, message = _follow(self._file)
        if has_batch:
            for name, value in asdict(super().sync()).items():
                setattr(synced, name, getattr(synced, name) + value)
        if message:
            synced.notices.append(message)
        return synced


@dataclass(frozen=True, slots=True)
class _ReceiptWithBatch(Receipt):
    """The receipt of the return that made a batch due."""

    batch: str = ""

    def __str__(self) -> str:
        return joined([Receipt.__str__(self), self.batch])


class PostWithBatches(Post):
    """A post whose watched folder also gives out the batches that follow by themselves."""

    def look(self, folder: PathLike | Watcher) -> Collected:
        """Collect the files that have not changed since the last look at the folder. Call it every few seconds."""
        collected = super().look(folder)
        if not collected.new:
            return collected
        has_batch, message = _follow(self._file)
        if not message:
            return collected
        if has_batch:
            message = joined([message, "Send the raters their updates."])
        last = [receipt for receipt in collected.receipts if receipt.new][-1]
        others = [receipt for receipt in collected.receipts if receipt is not last]
        return Collected((*others, _ReceiptWithBatch(**asdict(last), batch=message)))
