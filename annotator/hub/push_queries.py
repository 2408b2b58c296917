"""What the lead writes to a hub. Each call is inside a transaction, and can be made twice with no harm."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from annotator.hub.connection import HubConnection

_REPEAT_GAP = 30  # A repeat comes so many tasks after the rater's present last, or up to twice that.


class Pooled(NamedTuple):
    """A task of the pool. `item` and `unit` are keyed hashes, and `contents` and `media` are ids."""

    id: str
    kind: str
    item: int
    unit: int
    round: int
    edition: int
    contents: list[str]
    media: list[str]
    suggested: str
    barred: str  # A bit for each login, in hexadecimal, the lowest byte first.
    only_for: str | None


class Personal(NamedTuple):
    """A task for one login alone: a practice task or a case."""

    id: str
    login: str
    contents: list[str]
    media: list[str]
    brief: str


def _as_json(rows: Iterable[Pooled | Personal]) -> str:
    return json.dumps([row._asdict() for row in rows])


def turn(link: HubConnection) -> str:
    """Return the token that the last push left, which tells copies of the study apart."""
    return str(link.value("SELECT turn FROM rules"))


def set_turn(link: HubConnection, token: str) -> None:
    """Store the token of this push."""
    link.rows("UPDATE rules SET turn = %s", token)


def set_rules(link: HubConnection, batch: int, lease_minutes: float, gold_rate: float, once_per_item: bool) -> None:
    """Store the rules by which raters claim tasks."""
    sql = "UPDATE rules SET batch = %s, lease = %s * interval '1 minute', gold_rate = %s, once_per_item = %s"
    link.rows(sql, batch, lease_minutes, gold_rate, once_per_item)


def set_forms(link: HubConnection, of_raters: str, of_experts: str) -> None:
    """Store the raters' form and the experts' form."""
    sql = "INSERT INTO forms VALUES (false, %s), (true, %s) ON CONFLICT (expert) DO UPDATE SET meta = excluded.meta"
    link.rows(sql, of_raters, of_experts)


def set_guidelines(link: HubConnection, bodies: Mapping[int, str], media: Collection[str]) -> None:
    """Store the guideline's versions, and mark the media of the latest as open to every login."""
    sql = """
        INSERT INTO guidelines SELECT * FROM unnest(%s::integer[], %s::text[])
        ON CONFLICT (version) DO UPDATE SET body = excluded.body WHERE guidelines.body != excluded.body
    """
    link.rows(sql, list(bodies), list(bodies.values()))
    link.rows("UPDATE all_media SET in_guideline = false WHERE in_guideline")
    link.rows("UPDATE all_media SET in_guideline = true WHERE id = ANY (%s::text[])", list(media))


def lacking_media(link: HubConnection, media: Collection[str]) -> list[str]:
    """Return those of these media that the hub lacks."""
    sql = "SELECT one FROM unnest(%s::text[]) one WHERE NOT EXISTS (SELECT FROM all_media WHERE id = one)"
    return [media_id for (media_id,) in link.rows(sql, list(media))] if media else []


def add_medium(link: HubConnection, media: str, kind: str, extent: str, data: bytes) -> None:
    """Store an image or a clip."""
    link.rows("INSERT INTO all_media VALUES (%s, %s, %s, %b) ON CONFLICT DO NOTHING", media, kind, extent, data)


def add_contents(link: HubConnection, bodies: Mapping[str, str]) -> None:
    """Store the bodies of contents, which are given by their ids.

    Only those that the hub lacks are sent. A task is pushed again whenever another rater has judged its unit.
    """
    sql = """
        SELECT one FROM json_array_elements_text(%s::json) one
        WHERE NOT EXISTS (SELECT FROM all_contents WHERE id = one)
    """
    lacking = {content: bodies[content] for (content,) in link.rows(sql, json.dumps(list(bodies)))}
    if lacking:
        sql = "INSERT INTO all_contents SELECT * FROM json_each_text(%s::json) ON CONFLICT DO NOTHING"
        link.rows(sql, json.dumps(lacking))


def add_to_pool(link: HubConnection, tasks: Sequence[Pooled]) -> None:
    """Add tasks to the pool.

    Of one that is there already, only what it shows and who is barred change, and it is no longer withdrawn. If its
    holder is barred now, it is taken back.
    """
    sql = f"""
        INSERT INTO pool (
            id, kind, item, unit, round, edition, contents, media, suggested, barred, only_for, not_before
        )
        SELECT id, kind, item, unit, round, edition, contents, media, suggested, decode(barred, 'hex'), only_for,
            coalesce((SELECT given + {_REPEAT_GAP} * (1 + random()) FROM members WHERE login = only_for), 0)
        FROM json_to_recordset(%s::json) AS given(
            id text, kind text, item bigint, unit bigint, round integer, edition integer, contents text[], media text[],
            suggested text, barred text, only_for text
        )
        ON CONFLICT (id) DO UPDATE
        SET barred = excluded.barred, contents = excluded.contents, media = excluded.media, withdrawn = false
    """
    link.rows(sql, _as_json(tasks))
    sql = """
        SELECT take_back(ARRAY(
            SELECT c.task FROM pool p JOIN claims c ON c.place = p.id AND NOT c.worked JOIN members m USING (login)
            WHERE p.id = ANY (%s::text[]) AND bars(p.barred, m.number)
        ))
    """
    link.rows(sql, [task.id for task in tasks])


def add_personal(link: HubConnection, tasks: Sequence[Personal]) -> None:
    """Give practice tasks and cases to their logins, and let those see what the tasks show."""
    sql = """
        WITH given AS (
            SELECT * FROM ROWS FROM (
                json_to_recordset(%s::json) AS (id text, login text, contents text[], media text[], brief text)
            ) WITH ORDINALITY
        ), seen AS (
            INSERT INTO shown SELECT login, unnest(contents || media) FROM given ON CONFLICT DO NOTHING
        )
        INSERT INTO tasks (id, login, position, contents, media, suggested, brief)
        SELECT id, login, ordinality, contents, media, '{}', brief FROM given ON CONFLICT DO NOTHING
    """
    link.rows(sql, _as_json(tasks))


def withdraw(link: HubConnection, ids: Sequence[str]) -> None:
    """Withdraw tasks, of the pool or personal. Work that is done on them all the same is still taken."""
    link.rows("UPDATE pool SET withdrawn = true WHERE id = ANY (%s::text[]) AND NOT spent", ids)
    sql = "SELECT take_back(ARRAY(SELECT task FROM claims WHERE place = ANY (%s::text[]) AND NOT worked) || %s::text[])"
    link.rows(sql, ids, ids)


def posted(link: HubConnection) -> dict[str, bool]:
    """Tell for every task that the lead put there whether it was withdrawn. One that is spent never is."""
    sql = """
        SELECT id, withdrawn FROM pool
        UNION ALL SELECT id, false FROM tasks t WHERE NOT EXISTS (SELECT FROM claims WHERE task = t.id)
    """
    return dict(link.rows(sql))


def editions(link: HubConnection, tasks: Collection[str]) -> dict[str, str]:
    """Return the edition of each of these tasks that the hub has, and of any other task that has one."""
    return dict(link.rows("SELECT id, edition FROM tasks WHERE edition != '' OR id = ANY (%s::text[])", list(tasks)))


def set_lesson(link: HubConnection, task: str, seen: str, lesson: bytes | None, edition: str) -> None:
    """Store what a task's rater has seen, its sealed lesson, and the edition of the two."""
    link.rows("UPDATE tasks SET seen = %s, lesson = %b::bytea, edition = %s WHERE id = %s", seen, lesson, edition, task)


def erase(link: HubConnection, ids: Sequence[str]) -> None:
    """Delete tasks with their copies and their work, the votes in cases that are over, and what nothing shows now."""
    sql = """
        DELETE FROM tasks WHERE id = ANY (%s::text[]) OR id IN (SELECT task FROM claims WHERE source = ANY (%s::text[]))
    """
    link.rows(sql, ids, ids)
    link.rows("DELETE FROM pool WHERE id = ANY (%s::text[])", ids)
    link.rows("UPDATE tasks SET brief = '' WHERE NOT held AND brief != ''")
    used = "SELECT unnest(contents || media) FROM pool UNION SELECT unnest(contents || media) FROM tasks"
    for table, condition in (("all_contents", "true"), ("all_media", "NOT in_guideline"), ("shown", "true")):
        link.rows(
            f"DELETE FROM {table} t WHERE {condition} AND NOT EXISTS (SELECT FROM ({used}) u(id) WHERE u.id = t.id)"
        )


def analyze_tables(link: HubConnection) -> None:
    """Update the query planner's statistics, after the pool has grown much."""
    link.command("ANALYZE pool, all_contents, all_media")
