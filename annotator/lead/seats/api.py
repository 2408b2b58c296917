"""`study.seats`: numbered seats, for raters whose names are not known yet."""

from annotator.lead.packets import packet_copies
from annotator.lead.seats import seat_roster, seat_status, split_copies
from annotator.model.seats import Called, Checked, Made, Seat, SharedPacket
from annotator.store.file import File


class Seats:
    def __init__(self, file: File) -> None:
        self._file = file

    def make(self, number: int, *, spares: int = 0, tasks: int | None = None, once: bool | None = None) -> Made:
        """Adds seats, each with every item or at most `tasks`. Unless `once` is False, a seat meets an item once."""
        return seat_roster.make(self._file, number, spares, tasks, once)

    def all(self) -> list[Seat]:
        return seat_status.every(self._file)

    def call_spare(self, seat: str) -> Called:
        """A spare takes over the seat's share. What the seat did, or returns later, still counts."""
        return seat_roster.call_spare(self._file, seat)

    def vacancies(self) -> int:
        """How many seats' shares no one does."""
        return len(seat_roster.vacant(self._file))

    def fill_vacancies(self) -> list[Called]:
        """Calls a spare for each seat that was set aside, retired or erased, or failed its practice."""
        return seat_roster.fill_vacancies(self._file)

    def name(self, seat: str, person: str) -> None:
        """Notes who sits in a seat. An empty name removes the note."""
        seat_roster.give_name(self._file, seat, person)

    def check(self, code: str, *, seat: str | None = None) -> Checked:
        """True if it is the completion code of a seat, or of this `seat`, whose work is all collected."""
        return seat_status.check(self._file, code, seat)

    def undecided(self) -> list[SharedPacket]:
        """List the second copies of packets, of seats and of named raters, that wait for `split` or `keep`."""
        return packet_copies.undecided(self._file)

    def split(self, seat: str, *, copy: int | None = None, name: str = "") -> str:
        """Give a second copy of a seat's or a named rater's packet to another rater, and return that rater's name."""
        return split_copies.split(self._file, seat, copy, name)

    def keep(self, seat: str, *, copy: int | None = None) -> None:
        """Says that a second copy is the same person's."""
        split_copies.keep(self._file, seat, copy)
