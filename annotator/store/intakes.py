"""Raters' consents and intake answers, which are only ever appended."""

from annotator.model.intake import Signed
from annotator.model.values import answers_from_json, to_json
from annotator.store.file import File


def every(file: File, rater: str | None = None) -> list[Signed]:
    """Return all revisions of the intake forms, of one rater or of all. The revision that counts comes last."""
    sql = "SELECT id, rater, revision, consent, answers, created FROM intakes WHERE rater = coalesce(?, rater)"
    try:
        rows = file.rows(f"{sql} ORDER BY revision, id", rater)
        return [
            Signed(
                id=intake_id,
                rater=rater_id,
                revision=revision,
                consent=consent,
                answers=dict(answers_from_json(answers)),
                created=created,
            )
            for intake_id, rater_id, revision, consent, answers, created in rows
        ]
    except (ValueError, TypeError, RecursionError) as error:
        raise file.damaged("an intake form in it cannot be read") from error


def latest(file: File) -> dict[str, Signed]:
    """Return the revision that counts, by the rater's id."""
    return {intake.rater: intake for intake in every(file)}


def exists(file: File, intake: str) -> bool:
    """Tell whether a file has a revision of this id."""
    return bool(file.value("SELECT 1 FROM intakes WHERE id = ?", intake))


def append(file: File, intake: Signed) -> None:
    """Store a revision, unless the file has it already."""
    row = intake.id, intake.rater, intake.revision, intake.consent, to_json(intake.answers), intake.created
    file.run("INSERT OR IGNORE INTO intakes VALUES (?, ?, ?, ?, ?, ?)", *row)


def carry(source: File, target: File, rater: str) -> None:
    """Copy a rater's revisions from one file into another."""
    for intake in every(source, rater):
        append(target, intake)
