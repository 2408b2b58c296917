"""All the ratings of a table, for the checks that look down its columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow

_LOOKAHEAD = 2000


class RatingTable:
    """Ratings, and the column of each role as the user is told of it. A check may change both."""

    def __init__(self, columns: dict[str, str], ratings: Iterable[RatingRow]) -> None:
        self.columns = columns
        self.ratings = RatingList.of(ratings)
        self.header = list(
            dict.fromkeys(name for rating in islice(self.ratings, _LOOKAHEAD) for name in rating.row.cells)
        )
        first = self.ratings[0].columns
        # The file itself has a row for each rating, and no other layout was turned into that.
        self.is_long = all(columns.get(role, first[role]) == first[role] for role in ("rater", "value"))

    @property
    def free(self) -> list[str]:
        """The columns that play no role."""
        taken = self.ratings.columns_with_roles()
        return [name for name in self.header if name not in taken]

    def texts(self, role: str) -> list[str]:
        """Return each rating's text in a role."""
        return list(map(str.strip, self.ratings.texts(role)))

    def cells(self, column: str) -> list[str]:
        """Return each rating's text in a column."""
        return list(map(str.strip, self.ratings.texts_in(column)))

    def set_role(self, role: str, column: str, cells: Sequence[object] | None = None) -> None:
        """Give a role to a column, which is a new one if its `cells` are given."""
        if cells is not None:
            pairs = zip(self.ratings, cells, strict=True)
            self.ratings = RatingList(rating.with_cell(column, cell) for rating, cell in pairs)
        self._change_columns(lambda columns: {**columns, role: column})

    def drop_roles(self, *dropped: str) -> None:
        """Let no column play these roles."""
        self._change_columns(lambda columns: {role: name for role, name in columns.items() if role not in dropped})

    def _change_columns(self, change: Callable[[Mapping[str, str]], dict[str, str]]) -> None:
        self.ratings.change_roles(change)
        self.columns = change(self.columns)

    def rewrite(self, places: Sequence[int], texts: Sequence[str], values: Mapping[str, object]) -> None:
        """Give the ratings at these places another value, where `values` has one for their text among `texts`."""
        if not values:
            return
        for place in places:
            if texts[place] in values:
                rating = self.ratings[place]
                self.ratings[place] = rating.with_cell(rating.columns["value"], values[texts[place]])
