"""`study.rounds`: a pilot, and further rounds under a revised guideline."""

from collections.abc import Iterable
from typing import Unpack

from annotator.base.errors import InputError
from annotator.lead.rounds import forecast, pilot, resend_units, round_agreement, unit_selection
from annotator.lead.rounds.records import (
    PILOT_ITEMS,
    PRECISION,
    Forecast,
    Round,
    Sampled,
    Selection,
    SentAgain,
    UnitChoice,
    VersionAgreement,
)
from annotator.store.file import File


class Rounds:
    def __init__(self, file: File) -> None:
        self._file = file

    def pilot(self, items: int = PILOT_ITEMS, raters: Iterable[str] | None = None) -> Sampled:
        """Gives out a seeded sample of so many items, and holds the others back. `raters` is the whole team."""
        return pilot.start(self._file, items, raters.split(",") if isinstance(raters, str) else raters)

    def forecast(self, precision: float = PRECISION) -> Forecast:
        """The further items and hours with which alpha's interval should reach no farther than this on each side."""
        return forecast.forecast(self._file, precision)

    def extend(self, items: int | None = None, *, precision: float | None = None) -> Sampled:
        """Gives out so many more items, or as many as a precision needs. With neither, all that are left."""
        if precision is not None:
            if items is not None:
                raise InputError("Extend the sample either by a number of items or for a precision, not both.")
            if not (items := (found := self.forecast(precision)).more_items):
                raise InputError(f"The sample was not extended. {found}")
        return pilot.extend(self._file, items)

    def versions(self, interval: str = "jackknife") -> list[VersionAgreement]:
        """Agreement under each version of the guideline."""
        return round_agreement.versions(self._file, interval)

    def preview(self, **choice: Unpack[UnitChoice]) -> Selection:
        """What `send_again` would send, and what it could not. Nothing changes."""
        return unit_selection.choose(self._file, choice).selection

    def send_again(self, *, reason: str = "", **choice: Unpack[UnitChoice]) -> SentAgain:
        """Starts a new round of the chosen units, and gives out its tasks."""
        return resend_units.send_again(self._file, choice, reason)

    def compare(self) -> list[Round]:
        """Each later round beside the one before it, on the same units."""
        return round_agreement.rounds(self._file)
