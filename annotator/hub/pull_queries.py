"""What the lead reads from a hub. Each call is inside a transaction."""

from typing import NamedTuple

from annotator.hub.connection import HubConnection
from annotator.hub.schema import HAS_MET
from annotator.model.hub import WorkRow

# Of one pull. A larger row makes a pull by itself.
_MOST_ROWS = 2000
_MOST_BYTES = 32_000_000


class PulledRow(NamedTuple):
    """A row of work, with who sent it and what it did to the pool."""

    login: str
    rater: str
    source: str | None  # The task of the pool that its task is a copy of.
    spent: str | None  # The one that it used up.
    work: WorkRow


def newest(link: HubConnection) -> int:
    """Return the number of the newest row of work that is in no pull yet, or 0."""
    return int(link.value("SELECT coalesce(max(number), 0) FROM work WHERE pull IS NULL"))


def next_pull(link: HubConnection, last: int, top: int) -> int | None:
    """Return the number of the pull after `last`, or None if there is nothing to pull.

    If no such pull exists yet, one is made of the work up to row `top`. That goes a login at a time, oldest first,
    since the study takes many rows of one login far more quickly than one row each of many.
    """
    sql = f"""
        WITH waiting AS MATERIALIZED (
            SELECT login, id, number, octet_length(body) AS size FROM work WHERE pull IS NULL AND number <= %s
        ), chosen AS (
            SELECT login, id, sum(size) OVER (ORDER BY login, number) - size AS before
            FROM (SELECT * FROM waiting ORDER BY login, number LIMIT {_MOST_ROWS}) first_rows
        )
        UPDATE work w SET pull = %s FROM chosen c WHERE (w.login, w.id) = (c.login, c.id) AND c.before < {_MOST_BYTES}
        RETURNING pull
    """
    existing: int | None = link.value("SELECT min(pull) FROM work WHERE pull > %s", last)
    if existing:
        return existing
    if top and link.value(sql, top, last + 1):
        return last + 1
    return None


def arrivals(link: HubConnection, pull: int) -> list[PulledRow]:
    """Return the work of one pull, oldest first."""
    sql = """
        SELECT w.login, m.rater, c.source, CASE WHEN c.answered AND NOT w.skipped THEN c.place END,
            w.kind, w.id, w.task, w.skipped, w.shown, w.body
        FROM work w JOIN members m USING (login) LEFT JOIN claims c ON c.task = w.task
        WHERE w.pull = %s ORDER BY w.number
    """
    rows = link.rows(sql, pull)
    return [PulledRow(login, rater, source, spent, WorkRow(*work)) for login, rater, source, spent, *work in rows]


def counts(link: HubConnection, last: int) -> tuple[int, int, int, int]:
    """Count the ordinary tasks that are free, claimed, and barred to all who may claim; and the work after a pull."""
    sql = f"""
        WITH open AS (
            SELECT p.*, coalesce(m.lease >= now(), false) AS claimed
            FROM pool p LEFT JOIN members m ON m.login = p.holder
            WHERE kind = 'ordinary' AND NOT spent AND NOT withdrawn
        )
        SELECT count(*) FILTER (WHERE NOT claimed), count(*) FILTER (WHERE claimed),
            count(*) FILTER (WHERE holder IS NULL AND NOT EXISTS (
                SELECT FROM members me WHERE admitted AND NOT bars(p.barred, me.number) AND NOT {HAS_MET}
            )),
            (SELECT count(*) FROM work WHERE pull IS NULL OR pull > %s)
        FROM open p, rules plan
    """
    link.command("SET LOCAL jit = off")
    free, claimed, stranded, unpulled = link.rows(sql, last)[0]
    return free, claimed, stranded, unpulled
