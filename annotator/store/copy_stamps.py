"""What a packet knows of itself: whether it is a seat's, and the stamp that tells this copy from others."""

from dataclasses import asdict

from annotator.model.seats import Stamp
from annotator.store import open_half, packet_headers
from annotator.store.file import File

_LONGEST_STAMP = 64


def is_seat(file: File, rater: str) -> bool:
    """Tell whether a rater is a numbered seat."""
    return bool(file.value("SELECT 1 FROM seated WHERE rater = ?", rater))


def add(file: File, rater: str) -> None:
    """Record that a rater is a numbered seat."""
    file.run("INSERT INTO seated VALUES (?)", rater)


def carry(study: File, packet: File, rater: str) -> None:
    """Record in a packet that its rater is a seat, if the study says so."""
    if is_seat(study, rater):
        add(packet, rater)


def stamp(packet: File) -> Stamp | None:
    """Return the stamp of this copy, or None if it has none that is well formed."""
    match packet_headers.noted(packet, "copy"):
        case {"id": str(stamp_id), "computer": str(computer), "fresh": bool(fresh)}:
            if _is_well_formed(stamp_id + computer):
                return Stamp(stamp_id, computer, fresh)
    return None


def former_ids(packet: File) -> list[str]:
    """Return the ids of the stamps that a page's work had before its rater loaded a return."""
    noted = packet_headers.noted(packet, "former_stamps")
    if not isinstance(noted, list):
        return []
    return [stamp_id for stamp_id in noted if _is_well_formed(stamp_id)]


def _is_well_formed(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _LONGEST_STAMP and text.isalnum()


def set_stamp(packet: File, new_stamp: Stamp) -> None:
    """Store the stamp of this copy."""
    open_half.set_meta(packet, "copy", asdict(new_stamp))


def work_ids(packet: File) -> list[str]:
    """Return the ids of a packet's judgments, oldest first, and then those of its intake forms."""
    judgments = packet.rows("SELECT id FROM judgments ORDER BY rowid")
    intakes = packet.rows("SELECT id FROM intakes ORDER BY rowid")
    return [work for (work,) in judgments + intakes]
