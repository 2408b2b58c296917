"""Checks every row of an imported table, and keeps the good ones."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache, partial
from typing import NoReturn
from unicodedata import normalize

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.formats import verdicts
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import OnBad, RowError
from annotator.lead.core import raters
from annotator.lead.ingest.erased_rows import ErasedRowFilter
from annotator.lead.ingest.judgments.import_answers import AnswerReader, NoAnswer, RowReading
from annotator.lead.ingest.judgments.import_groups import CheckedRows
from annotator.lead.ingest.judgments.import_parts import PartFinder
from annotator.model.cases import RaterDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater, RaterKind
from annotator.rater.judgment_writer import check_seconds
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, lead_decisions

_ROWS_AT_ONCE = 2000
_MOST_REMEMBERED = 50_000
_OWN_ROLES = ("item", "rater", "seconds")  # What a RowReading leaves out.


class RowChecker:
    """Checks rows in their order. Rows that say the same of items with the same systems are read once."""

    def __init__(
        self, file: File, ratings: RatingList, answers: AnswerReader, parts: PartFinder, *, for_judges: bool
    ) -> None:
        self._file = file
        self._ratings = ratings
        self._answers = answers
        self._parts = parts
        self._for_judges = for_judges
        self._erased = ErasedRowFilter(file)
        self._kinds = {rater.name.casefold(): rater.kind for rater in open_half.raters(file)}
        self._item_named = lru_cache(items.CHUNK)(partial(items.named, file))
        self._nearby_items: dict[str, tuple[int, str | None]] = {}  # Of the rows that are being checked.
        self._remembered: dict[Hashable, RowReading] = {}
        self._raters: dict[str, Rater] = {}
        self._strangers: set[str] = set()
        self._unparsable: Counter[str] = Counter()
        self._verdicts = 0
        self.any_good = False
        self.empty = 0
        self.rows = CheckedRows(ratings)

    def check(self, bad: OnBad) -> None:
        """Check all the rows. `bad` is given each that is refused."""
        for start in range(0, len(self._ratings), _ROWS_AT_ONCE):
            advance(start, len(self._ratings))
            ratings = self._ratings[start : start + _ROWS_AT_ONCE]
            item_names = list(map(str.strip, ratings.texts("item")))
            rater_names = [normalize("NFC", name.strip()) for name in ratings.texts("rater")]  # As a study keeps them.
            self._nearby_items = items.numbers_and_systems(self._file, item_names)
            rows = zip(
                range(start, start + len(ratings)),
                map(_counts, ratings.texts("counts"), ratings.texts("purpose")),
                item_names,
                rater_names,
                ratings.texts("seconds"),
                ratings.keys_without(_OWN_ROLES),
                strict=True,
            )
            for place, counts, item_name, rater_name, seconds, other_cells in rows:
                try:
                    if counts:
                        self._check_row(place, item_name, rater_name, seconds, other_cells)
                    self.any_good = True
                except AnswerError as error:
                    bad(RowError(self._ratings[place].row, str(error)))
                except RowError as error:
                    bad(error)

    def _check_row(self, place: int, item_name: str, rater_name: str, seconds_text: str, other_cells: Hashable) -> None:
        """Check one row, and keep it if it adds to a judgment."""
        if not (rater_name and item_name):
            self._ratings[place].refuse_empty("item" if rater_name else "rater")
        if self._erased.stops_judgment(rater_name, item_name):
            return
        kind = self._kinds.get(rater_name.casefold())
        if kind is None and self._for_judges and self._ratings[place].by_person:
            self._strangers.add(rater_name)  # It may be another model, which must not become a rater.
            return
        if item_name not in self._nearby_items:
            _refuse_item(self._ratings[place])
        item_number, systems = self._nearby_items[item_name]
        key = (other_cells, systems, kind)
        reading = self._remembered.get(key) or self._read(place, item_name, kind, key)
        if isinstance(reading, NoAnswer):
            self.empty += reading is NoAnswer.EMPTY
            return
        seconds = self._checked_seconds(place, seconds_text) if seconds_text else None
        # The rater is added last, so that a row which is refused leaves nothing behind.
        rater = self._raters.get(rater_name) or self._add_rater(self._rating(place, kind))
        if reading.by_judge:
            self._verdicts += len(reading.values)
        if reading.unparsable:
            self._unparsable.update(reading.unparsable)
        self.rows.add(place, item_number, rater.id, reading, seconds)

    def _rating(self, place: int, kind: RaterKind | None) -> RatingRow:
        """Return a rating, which is a judge's if the study knows its rater as one."""
        rating = self._ratings[place]
        if kind is RaterKind.JUDGE and not rating.text("rater_kind"):
            return verdicts.with_cells(rating, rater_kind=kind.value)
        return rating

    def _read(self, place: int, item_name: str, kind: RaterKind | None, key: Hashable) -> RowReading | NoAnswer:
        """Read a row, and remember under `key` what holds for others like it."""
        item = self._item_named(item_name)
        assert item is not None
        reading = self._answers.read(self._rating(place, kind), item, self._parts)
        if isinstance(reading, RowReading) and reading.is_general:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = reading
        return reading

    def _checked_seconds(self, place: int, text: str) -> float | None:
        try:
            return check_seconds(float(text.replace(",", ".")))
        except ValueError:
            rating = self._ratings[place]
            rating.row.refuse(f"{quoted(text)} is no number of seconds. Correct it.", rating.columns["seconds"])

    def _add_rater(self, rating: RatingRow) -> Rater:
        """Find or add the rater of a row, who is in no earlier one."""
        name = rating.name("rater")
        try:
            if rating.by_person:
                rater = raters.ensure(self._file, name)
            else:
                rater = raters.of_kind(self._file, name, RaterKind(rating.text("rater_kind")))
        except InputError as error:
            rating.row.refuse(str(error), rating.columns["rater"])
        self._raters[name] = rater
        if rating.set_aside and not rater.active and not lead_decisions.of_rater(self._file, rater.id):
            lead_decisions.add_to_rater(
                self._file, rater.id, RaterDeed.SET_ASIDE, "So in the study that exported them."
            )
        return rater

    @property
    def judges(self) -> list[Rater]:
        """The raters of the good rows who are judges."""
        return [rater for rater in self._raters.values() if rater.kind is RaterKind.JUDGE]

    def erasure_notices(self) -> list[str]:
        """Say how many rows were left out since their raters or items were erased."""
        return self._erased.finish()

    def judge_notices(self) -> list[str]:
        """Say who was taken for a judge, who was left out, and which verdicts could not be read."""
        judges = sorted({rater.name for rater in self.judges})
        notices = []
        if judges:
            notices.append(f"LLM judges, never counted as raters: {listed(judges)}.")
        if self._strangers:
            notices.append(
                f"Left out, since they may be models too: {listed(sorted(self._strangers))}. "
                "If they are people, import the file again without naming a judge."
            )
        if self._unparsable and not self.warning():
            notices.append(
                f"Kept as unparsable: {count(self._unparsable.total(), 'verdict')}, such as {self._examples()}. "
                "If one stands for a value, import the file again and give that spelling."
            )
        return notices

    def warning(self) -> str:
        """Say so, with the cure, if most verdicts could not be read."""
        unparsable = self._unparsable.total()
        if 2 * unparsable <= self._verdicts:
            return ""
        problem = f"{unparsable:,} of {count(self._verdicts, 'verdict')} are unparsable, such as {self._examples()}."
        return joined([problem, verdicts.SPELLING_CURE])

    def _examples(self) -> str:
        commonest = self._unparsable.most_common(4)
        return ", ".join(f"{quoted(raw, 30) if raw else 'empty'} ({times:,})" for raw, times in commonest)


def _counts(counts: str, purpose: str) -> bool:
    """Tell from two cells that a row is not an export's earlier revision, nor an expert's first answer."""
    return not ((counts and counts.casefold() == "false") or (purpose and purpose == Purpose.CASE))


def _refuse_item(rating: RatingRow) -> NoReturn:
    cure = Cure(
        "Add the items first, or name the right column with --item.",
        window="Add the items first, or choose the right column.",
    )
    problem = Message("the study has no item {0}. {1}", quoted(rating.name("item")), cure)
    rating.row.refuse(problem, rating.columns["item"])
