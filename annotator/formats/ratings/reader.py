"""The one reader of tables of ratings. It reads any layout, and then checks each guess against all the ratings."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import in_bulk
from annotator.base.words import listed, quoted
from annotator.formats.ratings import layouts, platforms, rater_columns, roles
from annotator.formats.ratings.checks import (
    answer_columns,
    item_check,
    part_check,
    run_check,
    value_check,
    winner_check,
)
from annotator.formats.ratings.checks.missing_values import DeclaredQuestion
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow, is_export
from annotator.formats.ratings.run_columns import NoRatersError
from annotator.formats.table import cell_grid, table_reader
from annotator.formats.table.rows import OnBad, raising
from annotator.model.sources import TableFile


def read(
    path: Path | TableFile,
    named: Mapping[str, str],
    *,
    bad: OnBad = raising,
    lone: str = "",
    notes: list[str] | None = None,
    verdicts: bool = False,
    judges_are_named: bool = False,
    declared_for: Callable[[RatingRow], DeclaredQuestion] | None = None,
    options: Iterable[str] = (),
    splits: bool = True,
    may_have_runs: bool = True,
    questions: Mapping[str, bool] | None = None,
) -> tuple[dict[str, str], Iterable[RatingRow]]:
    """Return the column of each role, and a row for each rating. `named` has the columns that the user chose.

    `lone` is the judge of every row, should the table name no rater. To `notes` are added sentences on what was
    understood, left out or taken as missing. They are complete once the last row has been read.

    `verdicts` says that a model wrote the values, which then stay as they are. For ratings that go into a study,
    `declared_for` says what each one's question allows, and `options` are those of all its questions. Unless
    `splits`, a cell with a separator in it is one label. Unless `judges_are_named`, a column that seems a model's is
    not taken for a person's without asking. Unless `may_have_runs`, no column is guessed to hold runs.
    `questions` says of each question of that study whether it is asked for each part.
    """
    notes = [] if notes is None else notes
    file = table_reader.of(path)
    of_parts = any((questions or {}).values())
    columns, rows = layouts.read(file, named, bad=bad, lone=lone, labels=options, notes=notes, of_parts=of_parts)
    if is_export(columns) and not file.recode:
        return columns, rows
    if roles.WIDE in columns and not (roles.WIDE in named or verdicts or judges_are_named):
        rater_columns.refuse_models_beside_people(file.path, columns[roles.WIDE].split(", "))
    with in_bulk():
        ratings = RatingList(rows)
        if not ratings:
            return columns, ratings
        table = RatingTable(dict(columns), ratings)
        table.ratings = RatingList.of(platforms.without_rejected(ratings, table.header, notes))
        _make_item(table, notes)
        is_from_study = is_export(columns) or "question_settings" in columns
        if not is_from_study:
            if may_have_runs or "run" in named:
                run_check.settle(file.path, table, named, notes, to_match=verdicts or bool(declared_for))
            part_check.settle(table, named, notes, questions)
            _check_item(file.path, table, named, notes, verdicts=verdicts)
        is_guessed = not (named.keys() & {"value", "winner"} or verdicts or is_from_study)
        if is_guessed and table.is_long and "rater" in columns and columns["value"] in table.header:
            answer_columns.check_guess(file.path, table)
        from_form = table.ratings[0].columns["value"] == roles.ANSWERS and "left" not in named
        _settle_value(file.path, table, bad, notes)
        if table.is_long and cell_grid.repeated_names(table.header):
            used = table.ratings.columns_with_roles()
            cell_grid.refuse_repeated(str(file.path), table.header, used)
        if file.recode:
            value_check.recode(table, file.recode, notes)
        if not (verdicts or is_from_study):
            value_check.read(table, declared_for, notes, splits=splits)
        if from_form and "left" in table.columns and not declared_for:
            _settle_sides(table, notes)
        if "left" in table.columns and table.ratings and not verdicts:
            _settle_winners(table, named, declared_for, notes)
    return table.columns, table.ratings


def is_recognised(file: TableFile) -> bool:
    """Tell from its first rows that a file holds ratings, or raise the error that says why it does not."""
    try:
        return bool(layouts.read(file, {}, notes=[]))
    except NoRatersError:
        return bool(layouts.read(file, {}, lone="anyone", notes=[]))


def has_anonymous_comparisons(file: TableFile, named: Mapping[str, str]) -> bool:
    """Tell from its first rows whether a table holds comparisons and does not say who made them."""
    try:
        columns, _ = layouts.read(file, named, lone="anyone", notes=[])
    except InputError:
        return False
    return not columns.keys() & {"rater", roles.WIDE} and bool(columns.keys() & {"left", roles.LOSER})


def _make_item(table: RatingTable, notes: list[str]) -> None:
    """Make the item from the row's number or from several columns."""
    item = table.ratings[0].columns["item"]
    if item == roles.ROW and item not in table.header:
        item_check.number_rows(table)
    elif len(names := roles.named_columns(item, table.header)) > 1:
        item_check.with_item(table, names)
    if roles.LOSER in table.columns:
        winner_check.from_losers(table, notes)


def _check_item(path: Path, table: RatingTable, named: Mapping[str, str], notes: list[str], *, verdicts: bool) -> None:
    """Check the item and the question against the ratings, where they were guessed."""
    if "question" in table.columns and "question" not in named and table.is_long:
        item_check.check_question(table, notes)
    if "item" not in named:
        item_check.check(path, table, notes, repeats_are_likely=verdicts)
    elif table.is_long and not verdicts:
        item_check.point_out_parts(table, notes)


def _settle_value(path: Path, table: RatingTable, bad: OnBad, notes: list[str]) -> None:
    """Find the values where no single column holds them."""
    value = table.ratings[0].columns["value"]
    names = roles.named_columns(value, table.header)
    if value == roles.ANSWERS:
        answer_columns.as_questions(table, answer_columns.find(path, table, notes), notes)
    elif names and names == roles.outcome_columns(table.header):
        winner_check.from_marks(table, names, bad)
    elif len(names) > 1:
        answer_columns.as_questions(table, names, notes)


def _settle_sides(table: RatingTable, notes: list[str]) -> None:
    """Read the answers of a form that shows two systems as ratings, unless all its questions ask for the winner."""
    if others := winner_check.columns_without_winners(table):
        table.drop_roles("left", "right")
        problem = Message("No winners are in {0}, so the answers are read as ratings.", listed(others))
        cure = Cure("To rank, name the winners with --winner.", window="To rank, choose the winner.")
        notes.append(joined([problem, cure]))


def _settle_winners(
    table: RatingTable,
    named: Mapping[str, str],
    declared_for: Callable[[RatingRow], DeclaredQuestion] | None,
    notes: list[str],
) -> None:
    """Read the values of comparisons as winners, unless the user named a column that holds something else."""
    if declared_for:
        if declared_for(table.ratings[0]).is_winner:
            winner_check.read_codes(table.ratings, notes)
        return
    if "value" not in named or winner_check.holds_winners(table):
        winner_check.read_codes(table.ratings, notes)
        return
    # Such an answer may be about one side, so the two orders of a pair are two items.
    item_check.with_item(table, [table.ratings[0].columns[role] for role in ("item", "left", "right")])
    table.drop_roles("left", "right")
    problem = Message("{0} names no winners, so it is read as a rating.", quoted(table.columns["value"]))
    cure = Cure("If it does, name it with --winner.", window="If it does, choose it as the winner.")
    notes.append(joined([problem, cure]))
