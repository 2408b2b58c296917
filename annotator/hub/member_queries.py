"""What a rater's or an expert's login does in a hub. The policies cut every table to what is theirs."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from annotator.hub.connection import HubConnection
from annotator.model.hub import WorkRow


class HubTask(NamedTuple):
    id: str
    contents: list[str]
    media: list[str]
    suggested: str
    brief: str


def send(link: HubConnection, rows: Sequence[WorkRow]) -> None:
    """A row that the hub has already is let be, so an answer that was lost on its way back does no harm."""
    sql = """
        INSERT INTO work (kind, id, task, skipped, shown, body)
        SELECT kind, id, task, skipped, shown, body FROM ROWS FROM (
            json_to_recordset(%s::json) AS (kind text, id text, task text, skipped boolean, shown text, body text)
        ) WITH ORDINALITY w
        WHERE task IS NULL OR EXISTS (SELECT FROM tasks t WHERE t.id = w.task) ORDER BY ordinality
        ON CONFLICT DO NOTHING
    """
    link.rows(sql, json.dumps([row._asdict() for row in rows]))


def has(link: HubConnection, ids: Collection[str] | None = None) -> set[str]:
    """The ids of the work that the hub has: all, or those among some."""
    if ids is None:
        return {one for (one,) in link.rows("SELECT id FROM work")}
    return {one for (one,) in link.rows("SELECT id FROM work WHERE id = ANY (%s::text[])", list(ids))}


def amount(link: HubConnection) -> int:
    return int(link.value("SELECT count(*) FROM work"))


def work(link: HubConnection, ids: Collection[str]) -> list[WorkRow]:
    sql = "SELECT kind, id, task, skipped, shown, body FROM work WHERE id = ANY (%s::text[]) ORDER BY number"
    return [WorkRow(*row) for row in link.rows(sql, list(ids))]


def claim(link: HubConnection) -> None:
    link.rows("SELECT claim()")


def form(link: HubConnection) -> str | None:
    found: str | None = link.value("SELECT meta FROM forms")
    return found


def guidelines(link: HubConnection, after: int) -> list[tuple[int, str]]:
    return link.rows("SELECT version, body FROM guidelines WHERE version > %s ORDER BY version", after)


def held(link: HubConnection) -> list[str]:
    return [one for (one,) in link.rows("SELECT id FROM tasks WHERE held ORDER BY position")]


def tasks(link: HubConnection, ids: Sequence[str]) -> list[HubTask]:
    """In the order of `ids`."""
    sql = "SELECT id, contents, media, suggested, brief FROM tasks WHERE id = ANY (%s::text[])"
    found = {row[0]: HubTask(*row) for row in link.rows(sql, ids)}
    return [found[one] for one in ids if one in found]


def contents(link: HubConnection, ids: Collection[str]) -> dict[str, str]:
    return dict(link.rows("SELECT id, body FROM contents WHERE id = ANY (%s::text[])", list(ids)))


def medium(link: HubConnection, media: str) -> tuple[str, str, str, bytes] | None:
    return next(iter(link.rows("SELECT id, type, extent, data FROM media WHERE id = %s", media)), None)


def editions(link: HubConnection) -> dict[str, str]:
    return dict(link.rows("SELECT id, edition FROM tasks WHERE edition != ''"))


def lessons(link: HubConnection, ids: Collection[str]) -> list[tuple[str, str, bytes | None]]:
    """Each task's id, with what its rater has seen, and its sealed lesson."""
    return link.rows("SELECT id, seen, lesson FROM tasks WHERE id = ANY (%s::text[])", list(ids))
