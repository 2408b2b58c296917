"""Results as pandas DataFrames, of a study or of a table of ratings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from annotator.base.errors import FileError, InputError
from annotator.base.files import PathLike
from annotator.base.progress import in_bulk
from annotator.base.words import listed
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.formats.table import table_reader
from annotator.formats.table.rows import as_text
from annotator.lead.analysis import table_evidence, table_labels
from annotator.lead.analysis.agreement.agreement_summary import as_row
from annotator.lead.analysis.table_labels import TableLabels
from annotator.lead.export import rows
from annotator.lead.export.records import TABLE_SUFFIXES
from annotator.lead.status import item_search, item_view
from annotator.model.cases import Status
from annotator.model.item_search import Filter, LabelChoice
from annotator.model.results import Agreement, TableAgreement
from annotator.model.settings import MergeMethod
from annotator.model.settings_reader import Section
from annotator.model.sources import RatingTableOptions
from annotator.model.tasks import Flag
from annotator.store.file import File

if TYPE_CHECKING:
    import pandas as pd


def of_rows(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """Return rows as a DataFrame that keeps each value as it is."""
    import pandas as pd

    # As objects: pandas would turn a 3 beside a missing value into 3.0, and None into NaN.
    with in_bulk():
        return pd.DataFrame(list(records), columns=list(columns), dtype=object)


def of_items(
    file: File,
    search: str,
    status: str | None,
    flag: str | None,
    where: Mapping[str, str],
    label: tuple[str, str] | None,
) -> pd.DataFrame:
    """Return a row for each of a study's items that meets every filter."""
    options = Section({}, "items")
    wanted = Filter(
        text=search,
        status=options.member("status", Status, status) if status else None,
        flag=options.member("flag", Flag, flag) if flag else None,
        metadata=tuple((key, as_text(value)) for key, value in where.items()),
        label=LabelChoice(*label) if label else None,
    )
    lines = (line for numbers in item_search.find(file, wanted) for line in item_view.lines(file, numbers))
    return of_rows(map(rows.item, lines), rows.ITEM_COLUMNS)


def of_agreement(questions: Iterable[Agreement]) -> pd.DataFrame:
    """Return a row for the agreement on each question."""
    import pandas as pd

    return pd.DataFrame([as_row(question) for question in questions])


def measure_table(
    table: PathLike | Sequence[PathLike] | pd.DataFrame,
    columns: Mapping[str, str],
    level: str | None,
    interval: str,
    **read_options: Unpack[RatingTableOptions],
) -> TableAgreement:
    """Measure agreement on each question of a table, and say which columns were taken."""
    return table_evidence.measure(table_reader.of(table, **read_options), columns, level, interval)


def agreement(
    table: PathLike | Sequence[PathLike] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    level: str | None = None,
    interval: str = "jackknife",
    **read_options: Unpack[RatingTableOptions],
) -> pd.DataFrame:
    """Return the agreement in a table of ratings, a row for each question.

    `columns` names the columns that are not recognised. The result's `attrs["notes"]` says how the table was read.
    """
    measured = measure_table(table, columns or {}, level, interval, **read_options)
    frame = of_agreement(measured.questions)
    frame.attrs["notes"] = list(measured.notes)
    return frame


def method_of(name: str) -> MergeMethod:
    """Return the method of merging that has this name, or refuse the name."""
    return Section({}, "labels").member("method", MergeMethod, name)


def label_table(
    table: PathLike | Sequence[PathLike] | pd.DataFrame,
    columns: Mapping[str, str],
    method: str,
    **read_options: Unpack[RatingTableOptions],
) -> TableLabels:
    """Return a table's labels, with the columns that were taken and notes on how the votes were counted."""
    return table_labels.labels(table_reader.of(table, **read_options), columns, method_of(method))


def labels(
    table: PathLike | Sequence[PathLike] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    method: str = "majority",
    **read_options: Unpack[RatingTableOptions],
) -> pd.DataFrame:
    """Return a label for each item of a table of ratings, by "majority" or "dawid-skene".

    The result's `attrs["notes"]` says what was left out or taken as one.
    """
    labelled = label_table(table, columns or {}, method, **read_options)
    frame = of_rows(labelled.rows, table_labels.columns_of(labelled.rows))
    frame.attrs["notes"] = labelled.notes
    return frame


def write_labels(label_rows: Sequence[Mapping[str, Any]], path: Path, *, replace: bool) -> None:
    """Write the rows of `label_table` to a file, in the format that its suffix names."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path} is not named as a table. End its name in one of: {listed(TABLE_SUFFIXES)}.")
    if path.exists() and not replace:
        raise FileError(f"{path} exists already. Choose another name.")
    with staged(path, replace=replace) as stage:
        table_writer.write(stage.file, path.suffix.lower(), label_rows, lambda: table_labels.columns_of(label_rows))
