"""The cover of a packet file, and the notes that a rater's copy keeps of itself."""

import json
from typing import Any

from annotator.base.messages import Message
from annotator.model.packets import Cover, PacketKind
from annotator.store import open_half
from annotator.store.file import File

_MOST_DELIVERIES = 100_000  # To one person.


def read(packet: File) -> Cover:
    """Read a packet's cover. In format 1, which had no ids, a delivery's number is its id."""
    study = open_half.meta(packet, "study")
    rater = open_half.meta(packet, "rater")
    stored = open_half.meta(packet, "cover")
    try:
        number = int(stored["number"])
        follows = int(stored["follows"])
        if not (0 <= number <= _MOST_DELIVERIES and 0 <= follows <= number):
            raise ValueError(number, follows)
        earlier = tuple(map(str, stored.get("earlier", range(1, number))))
        if follows > len(earlier):
            raise ValueError(earlier)
        return Cover(
            study=str(study),
            rater=str(rater),
            parcel=PacketKind(stored["parcel"]),
            number=number,
            follows=follows,
            more=bool(stored["more"]),
            id=str(stored.get("id", number or "")),
            earlier=earlier,
            joins=bool(stored.get("joins")),
        )
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise packet.damaged(Message("its cover cannot be read")) from error


def write(packet: File, cover: Cover) -> None:
    """Store a packet's cover."""
    open_half.set_meta(packet, "study", cover.study)
    open_half.set_meta(packet, "rater", cover.rater)
    stored = {
        "parcel": cover.parcel.value,
        "number": cover.number,
        "follows": cover.follows,
        "more": cover.more,
        "id": cover.id,
        "earlier": cover.earlier,
        "joins": cover.joins,
    }
    open_half.set_meta(packet, "cover", stored)


def deliveries_held(packet: File) -> set[str]:
    """Return the ids of all deliveries that a packet has taken in, or that a later one made needless."""
    cover = read(packet)
    with packet.reading(Message("the list of updates")):
        joined = {str(delivery) for delivery in noted(packet, "deliveries", [])}
    return {cover.id, *cover.earlier, *joined} - {""}


def holder(packet: File) -> str:
    """Return the name of the person whom a packet is for."""
    return next((rater.name for rater in open_half.raters(packet)), "")


def noted(packet: File, key: str, default: Any = None) -> Any:
    """Return a note of the packet, or the default if it is missing or cannot be read."""
    try:
        return json.loads(packet.value("SELECT value FROM meta WHERE key = ?", key))
    except (TypeError, ValueError):
        return default
