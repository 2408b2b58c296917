"""The packet that an invitation is worked in, which lies with a copy of the invitation in the user's own folder."""

import hashlib
import re
from contextlib import closing
from pathlib import Path

from annotator.base.files import write_private
from annotator.hub import invitations, passwords
from annotator.hub.invitations import Invitation
from annotator.model.hub import INVITATION, Exchanged
from annotator.model.packets import Cover, PacketKind
from annotator.model.tasks import Rater
from annotator.rater.hub_exchange import exchange
from annotator.store import covers, hub_outbox, open_half
from annotator.store.file import File
from annotator.store.schema import PACKET


def _place(invitation: Invitation) -> Path:
    own = hashlib.sha256(f"{invitation.schema} {invitation.address.user}".encode()).hexdigest()[:12]
    name = re.sub(r"[^\w@-]+", "_", invitation.name)[:40]
    return passwords.folder() / own / f"{name}-{'cases' if invitation.expert else 'tasks'}.packet"


def packet_of(path: Path) -> Path:
    """Only the first opening of an invitation needs the hub."""
    given = invitations.read(path)
    work = _place(given)
    beside = work.with_suffix(INVITATION)
    if not work.exists():
        with File.create(work, PACKET) as packet:
            covers.write(
                packet, Cover(given.study, given.rater, PacketKind.CASES if given.expert else PacketKind.TASKS, 0)
            )
            open_half.put_rater(packet, Rater(given.rater, given.name))
            open_half.set_meta(packet, "hub", given.schema)
            exchange(packet, given, claim=True)
        work.parent.chmod(0o700)
    if not beside.exists() or invitations.read(beside).number < given.number:
        write_private(beside, given.text)
    return work


class PacketHub:
    """`packet.hub`: one person's way to the hub."""

    def __init__(self, packet: File) -> None:
        self._packet = packet
        self._invitation = packet.path.with_suffix(INVITATION)

    @classmethod
    def of(cls, packet: File) -> "PacketHub | None":
        """A copy that was moved away from its invitation is a packet like any other."""
        found = cls(packet)
        return found if covers.noted(packet, "hub") and found._invitation.is_file() else None

    @property
    def unsent(self) -> int:
        """The judgments, rulings and forms that are saved here, and that the hub lacks."""
        done, sent = hub_outbox.counts(self._packet)
        return done - sent

    def sync(self, *, claim: bool = True) -> Exchanged:
        """Sends the work and fetches tasks. Any thread may call it, even once the packet is closed."""
        with closing(self._packet.again()) as packet:
            return exchange(packet, invitations.read(self._invitation), claim=claim)
