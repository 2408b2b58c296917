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
from annotator.store import hub_outbox, open_half, packet_headers
from annotator.store.file import File
from annotator.store.schema import PACKET


def _packet_path(invitation: Invitation) -> Path:
    folder_name = hashlib.sha256(f"{invitation.schema} {invitation.address.user}".encode()).hexdigest()[:12]
    name = re.sub(r"[^\w@-]+", "_", invitation.name)[:40]
    return passwords.folder() / folder_name / f"{name}-{'cases' if invitation.expert else 'tasks'}.packet"


def packet_of(path: Path) -> Path:
    """Return the packet for the invitation at `path`. Only the first opening, which creates it, needs the hub."""
    invitation = invitations.read(path)
    work = _packet_path(invitation)
    invitation_copy = work.with_suffix(INVITATION)
    if not work.exists():
        with File.create(work, PACKET) as packet:
            kind = PacketKind.CASES if invitation.expert else PacketKind.TASKS
            packet_headers.write(packet, Cover(invitation.study, invitation.rater, kind, 0))
            open_half.put_rater(packet, Rater(invitation.rater, invitation.name))
            open_half.set_meta(packet, "hub", invitation.schema)
            exchange(packet, invitation, claim=True)
        work.parent.chmod(0o700)
    if not invitation_copy.exists() or invitations.read(invitation_copy).number < invitation.number:
        write_private(invitation_copy, invitation.text)
    return work


class PacketHub:
    """`packet.hub`: one person's way to the hub."""

    def __init__(self, packet: File) -> None:
        self._packet = packet
        self._invitation = packet.path.with_suffix(INVITATION)

    @classmethod
    def of(cls, packet: File) -> "PacketHub | None":
        """Return a packet's hub, if it has one. A copy that was moved away from its invitation has none."""
        hub = cls(packet)
        return hub if packet_headers.noted(packet, "hub") and hub._invitation.is_file() else None

    @property
    def unsent(self) -> int:
        """The number of judgments, rulings and forms that are saved here, and that the hub lacks."""
        done, sent = hub_outbox.counts(self._packet)
        return done - sent

    def sync(self, *, claim: bool = True) -> Exchanged:
        """Send the work and fetch tasks. Any thread may call this, even once the packet is closed."""
        with closing(self._packet.again()) as packet:
            return exchange(packet, invitations.read(self._invitation), claim=claim)
