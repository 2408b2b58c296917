"""The stamp that tells a rater's copy of a packet from others, and a seat's completion code."""

import hashlib
import platform
from dataclasses import replace

from annotator.model.history import acting_user
from annotator.model.seats import Stamp, code_of
from annotator.model.tasks import random_id
from annotator.store import copy_stamps, packet_headers
from annotator.store.file import File
from annotator.store.queue import Queue


def _computer(seat: str) -> str:
    """Return a hash that is enough to tell two computers apart, and too short to name one."""
    return hashlib.sha256(ascii((seat, platform.node(), acting_user())).encode()).hexdigest()[:3]


def begin(file: File, rater: str) -> None:
    """Stamp a packet before a judgment is stored, in its transaction. Opening one to look at it leaves no stamp."""
    if not packet_headers.noted(file, "cover"):
        return
    computer = _computer(rater)
    stamp = copy_stamps.stamp(file)
    if not stamp:
        copy_stamps.set_stamp(file, Stamp(random_id(), computer, fresh=not copy_stamps.work_ids(file)))
    elif stamp.computer != computer:
        copy_stamps.set_stamp(file, replace(stamp, computer=computer))


def code(file: File, rater: str) -> str | None:
    """Return a seat's completion code, once no task is left in this batch or a later one."""
    if not copy_stamps.is_seat(file, rater) or (packet_headers.noted(file, "cover") and packet_headers.read(file).more):
        return None
    progress = Queue(file, rater).progress()
    stamp = copy_stamps.stamp(file)
    return code_of(rater, stamp.id if stamp else "") if progress.total and not progress.left else None
