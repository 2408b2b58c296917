"""Adds up the time on each person's judgments."""

from annotator.store.file import File


def by_rater(file: File, since: str | None, until: str | None) -> dict[str, tuple[int, int, int, int, int, float]]:
    """Return by rater the numbers of tasks, practice tasks, skips, revisions and untimed judgments, and the seconds.

    `since` and `until` are days in UTC, and both count.
    """
    sql = """
        WITH work AS (
            SELECT t.rater, k.purpose, j.skipped, j.declined, j.seconds, substr(j.created, 1, 10) AS day,
                   row_number() OVER (PARTITION BY j.task, j.skipped ORDER BY j.revision, j.created, j.id) AS nth
            FROM judgments j JOIN tasks t ON t.id = j.task JOIN task_keys k ON k.task = t.id
            WHERE k.source IS NULL AND t.position IS NOT NULL
        )
        SELECT rater, sum(NOT skipped AND nth = 1), sum(NOT skipped AND nth = 1 AND purpose = 'practice'),
               sum(skipped AND NOT declined), sum(NOT skipped AND nth > 1), sum(seconds IS NULL),
               round(total(seconds), 3)
        FROM work WHERE day >= coalesce(?, day) AND day <= coalesce(?, day) GROUP BY rater
    """
    return {row[0]: row[1:] for row in file.rows(sql, since, until)}
