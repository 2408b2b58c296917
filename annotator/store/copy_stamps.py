"""What a packet knows of itself: whether it is a seat's, and the stamp that tells this copy from others."""

from dataclasses import asdict

from annotator.model.seats import Stamp
from annotator.store import covers, open_half
from annotator.store.file import File

_LONGEST = 64


def is_seat(file: File, rater: str) -> bool:
    return bool(file.value("SELECT 1 FROM seated WHERE rater = ?", rater))


def add(file: File, rater: str) -> None:
    file.run("INSERT INTO seated VALUES (?)", rater)


def carry(study: File, packet: File, rater: str) -> None:
    if is_seat(study, rater):
        add(packet, rater)


def stamp(packet: File) -> Stamp | None:
    match covers.noted(packet, "copy"):
        case {"id": str(token), "computer": str(computer), "fresh": bool(fresh)} if (
            len(both := token + computer) <= _LONGEST and both.isalnum()
        ):
            return Stamp(token, computer, fresh)
    return None


def set_stamp(packet: File, made: Stamp) -> None:
    open_half.set_meta(packet, "copy", asdict(made))


def work_ids(packet: File) -> list[str]:
    """Return the ids of a packet's judgments, oldest first, and then those of its intake forms."""
    tables = ("judgments", "intakes")
    return [work for table in tables for (work,) in packet.rows(f"SELECT id FROM {table} ORDER BY rowid")]
