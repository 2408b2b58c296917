"""Takes a table of judgments that were made elsewhere: all of it, or none."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.progress import in_bulk
from annotator.formats import verdicts
from annotator.formats.ratings import reader, roles
from annotator.formats.ratings.checks import winner_check
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.ratings.run_columns import NO_RUN
from annotator.formats.table import table_reader
from annotator.formats.table.rows import RowError, raising
from annotator.lead.ingest.judgments import import_items, import_spellings
from annotator.lead.ingest.judgments.import_answers import AnswerReader, option_texts
from annotator.lead.ingest.judgments.import_parts import PartFinder
from annotator.lead.ingest.judgments.import_rows import RowChecker
from annotator.lead.ingest.judgments.import_writer import ImportWriter
from annotator.lead.ingest.rejected_rows import Rejects
from annotator.model.judges import Verdicts
from annotator.model.results import Imported
from annotator.model.sources import TableFile
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger


def import_table(
    file: File,
    form: Form,
    path: Path | TableFile,
    named: Mapping[str, str],
    question: str | None,
    encoding: str | None = None,
    *,
    skip_bad: bool = False,
    judge: str | Sequence[str] | bool = False,
    spellings: Mapping[str, str] | None = None,
) -> Imported:
    """Import a table of judgments in one transaction. `named` maps roles to columns.

    `judge` names the raters who are judges, or the judge of a table that names none. True makes all judges.
    """
    if spellings and not judge:
        cure = Cure("Name the judge with --judge.", window="Type the judge's name.")
        raise InputError(Message("Other spellings are read for a judge's verdicts only. {0}", cure))
    judges: list[str] = []
    if isinstance(judge, str):
        judges = [judge]
    elif not isinstance(judge, bool):
        judges = list(judge)
    if question is not None and question not in form.questions:  # Then it names a column.
        named = {**named, "question": question}
        question = None
    table = table_reader.of(path, encoding=encoding)
    with file.writing(), Rejects(file) as rejects, in_bulk():
        bad_rows: list[RowError] = []
        bad = bad_rows.append if skip_bad else raising
        source = Verdicts(table, judges[0] if judge and judges else "", named, spellings or {})
        notes: list[str] = []
        answers = AnswerReader(file, form, question, finds_runs=named.get("run") != NO_RUN)
        questions = {name: bool(asked.each) for name, asked in form.questions.items()}
        rows: Iterable[RatingRow]
        if judge:
            columns, rows = verdicts.read(source, judges, bad=bad, notes=notes, questions=questions)
        else:
            options = [text for asked in form.questions.values() for text in option_texts(asked)]
            columns, rows = reader.read(
                table,
                named,
                bad=bad,
                notes=notes,
                declared_for=answers.declared_for,
                options=options,
                may_have_runs=bool(items.runs(file)),
                questions=questions,
            )
        if columns.get("item") == roles.ROW and "item" not in named:
            cure = Cure("Add a column of their ids, or name it with --item.", window="Add a column of their ids.")
            raise InputError(
                Message("{0} does not say which of the study's items a row is about. {1}", table.path, cure)
            )
        columns, ratings = import_items.matched(file, columns, RatingList.of(rows), named, bad, notes)
        ratings = answers.without_other_questions(ratings, notes)
        import_spellings.use_usual_names(ratings, (rater.name for rater in open_half.raters(file)), notes)
        if judge and ratings and "left" in ratings[0].columns and answers.declared_for(ratings[0]).is_winner:
            winner_check.read_codes(ratings, notes, "--read")
        parts = PartFinder(file, form, ratings, {**(table.recode or {}), **(spellings or {})})
        checker = RowChecker(file, ratings, answers, parts, for_judges=bool(judge))
        checker.check(bad)
        rejects.any_good = checker.any_good
        parts.check_numbering()
        for skipped in sorted(bad_rows, key=lambda error: error.row.line):
            rejects.add(skipped)
        rejects.check()
        result = Imported(roles.shown(columns), empty=checker.empty, warning=checker.warning())
        result.judges = tuple(sorted({rater.name for rater in checker.judges}))
        judge_ids = {rater.id for rater in checker.judges}
        ImportWriter(file, form, checker.rows, result, judge_ids, table.path.name).write()
        result.notices += [*checker.erasure_notices(), *notes, *answers.spellings.notes(), *checker.judge_notices()]
        if rejects.rows:
            result.rejected = rejects.rows
            result.notices.append(str(rejects))
        if result.judgments or result.revised:
            ledger.record(file, "import", file=table.path.name, judgments=result.judgments, revised=result.revised)
        return result
