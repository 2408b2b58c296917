"""Finds and deletes the rows that belong to a rater or to items."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annotator.model import transcript
from annotator.model.tasks import media_in_guideline
from annotator.model.values import to_json
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.key import ledger, page_records

_AMONG = "IN (SELECT value FROM json_each(?1))"


@dataclass(frozen=True, slots=True)
class ErasedWork:
    """Some tasks, and how much was done on them."""

    tasks: list[str]
    queued: int  # Those that stood in a rater's queue.
    judgments: int  # With their revisions.
    drafts: int
    rulings: int  # Undos aside.


def _column(file: File, sql: str, values: Iterable[object]) -> list[str]:
    """Run a query whose parameter is a JSON list of `values`, and return its one column."""
    return [value for (value,) in file.rows(sql, to_json(list(values)))]


def _work(file: File, tasks: list[str]) -> ErasedWork:
    sql = f"""
        SELECT (SELECT count(position) FROM tasks WHERE id {_AMONG}),
               (SELECT count(*) FROM judgments WHERE task {_AMONG}),
               (SELECT count(*) FROM drafts WHERE task {_AMONG}),
               (SELECT count(*) FROM rulings WHERE task {_AMONG} AND outcome != 'undone')
    """
    return ErasedWork(tasks, *file.rows(sql, to_json(tasks))[0])


def of_rater(file: File, rater: str) -> ErasedWork:
    """Return the tasks and the work that erasing a rater deletes."""
    return _work(file, _column(file, f"SELECT id FROM tasks WHERE rater {_AMONG}", [rater]))


def of_items(file: File, items: Collection[int]) -> ErasedWork:
    """Return the tasks and the work that erasing these items deletes."""
    sql = f"SELECT k.task FROM units u JOIN task_keys k ON k.unit = u.id WHERE u.item {_AMONG}"
    return _work(file, _column(file, sql, items))


def holders(file: File, work: ErasedWork) -> set[str]:
    """Return the names of those who were sent any of the tasks."""
    sql = f"""
        SELECT DISTINCT r.name FROM task_keys k JOIN tasks t ON t.id = k.task JOIN raters r ON r.id = t.rater
        WHERE k.sent AND k.task {_AMONG}
    """
    return set(_column(file, sql, work.tasks))


def holds_any(packet: File, work: ErasedWork) -> bool:
    """Tell whether a packet has any of the tasks."""
    return bool(_column(packet, f"SELECT id FROM tasks WHERE id {_AMONG} LIMIT 1", work.tasks))


def source_files(file: File, work: ErasedWork, items: Collection[int]) -> list[str]:
    """Return the names of the files that the items, or the judgments, came from."""
    added = _column(file, f"SELECT s.name FROM items i JOIN sources s ON s.id = i.source WHERE i.id {_AMONG}", items)
    imported = _column(file, f"SELECT source FROM task_keys WHERE task {_AMONG} AND source IS NOT NULL", work.tasks)
    return list(dict.fromkeys(added + imported))


def rulings_that_saw(file: File, work: ErasedWork) -> int:
    """Count other people's standing rulings that were made in view of any of the erased judgments."""
    sql = f"""
        SELECT count(DISTINCT r.number) FROM rulings r, json_each(r.saw) s JOIN judgments j ON j.id = s.value
        WHERE j.task {_AMONG} AND r.task NOT {_AMONG} AND r.outcome != 'undone'
          AND r.id NOT IN (SELECT replaces FROM rulings WHERE outcome = 'undone')
    """
    return int(file.value(sql, to_json(work.tasks)))


def _drop_work(file: File, work: ErasedWork) -> None:
    tasks = to_json(work.tasks)
    sql = f"""
        DELETE FROM events WHERE action = 'rulings'
        AND json_extract(detail, '$.row') IN (SELECT number FROM rulings WHERE task {_AMONG})
    """
    file.run(sql, tasks)
    for table in ("judgments", "drafts", "rulings", "task_keys"):
        file.run(f"DELETE FROM {table} WHERE task {_AMONG}", tasks)
    file.run(f"DELETE FROM tasks WHERE id {_AMONG}", tasks)


def _unhook_rulings(file: File, work: ErasedWork) -> None:
    """Mend what rests on rulings that are about to be deleted."""
    tasks = to_json(work.tasks)
    ruled = "rulings r JOIN task_keys k ON k.task = r.task JOIN units u ON u.id = k.unit"
    places = f"SELECT u.item, r.task, row_number() OVER (PARTITION BY u.item ORDER BY r.number) AS place FROM {ruled}"
    # A mark tells earlier rulings from later ones by how many its item had.
    for item, place in file.rows(f"SELECT item, place FROM ({places}) WHERE task {_AMONG} ORDER BY place DESC", tasks):
        file.run("UPDATE marks SET rulings = rulings - 1 WHERE item = ? AND rulings >= ?", item, place)
    sql = f"""
        DELETE FROM unit_marks WHERE deed IN ('audited', 'batched')
        AND json_extract(detail, '$.ruling') IN (SELECT id FROM rulings WHERE task {_AMONG})
    """
    file.run(sql, tasks)
    # Feedback goes with its ruling. Practice keeps its answer, by which raters were scored, and loses the reason.
    sql = f"""
        UPDATE tasks SET lesson = iif(
            json_extract(lesson, '$.pass_mark') IS NULL, '', json_set(lesson, '$.reason', '', '$.hint', '')
        )
        WHERE lesson != '' AND id IN (
            SELECT task FROM task_keys WHERE unit IN (SELECT u.id FROM {ruled} WHERE r.task {_AMONG})
        )
    """
    file.run(sql, tasks)


def _without_rater(value: object, rater: str) -> object:
    """Return a value of a mark's detail with a rater's id taken out."""
    if isinstance(value, list):
        return [element for element in value if element != rater]
    return None if value == rater else value


def drop_rater(file: File, rater: str, work: ErasedWork) -> None:
    """Delete a rater with their work, and take their id out of the marks that stay."""
    _unhook_rulings(file, work)
    _drop_work(file, work)
    file.run("DELETE FROM unit_marks WHERE deed = 'first_answer' AND json_extract(detail, '$.expert') = ?", rater)
    # The other marks stay: a unit with feedback is still locked, and an earlier expert does not get a case back.
    for number, text in file.rows("SELECT number, detail FROM unit_marks WHERE instr(detail, ?)", rater):
        kept = {key: _without_rater(value, rater) for key, value in json.loads(text).items()}
        file.run("UPDATE unit_marks SET detail = ? WHERE number = ?", to_json(kept), number)
    file.run("DELETE FROM rater_marks WHERE rater = ?", rater)
    page_records.forget(file, rater)
    file.run("DELETE FROM raters WHERE id = ?", rater)


def contents_of(file: File, items: Collection[int]) -> list[int]:
    """Return the ids of all contents that the items show, or showed under a remedy or before a correction."""
    sql = f"""
        SELECT content FROM items WHERE id {_AMONG} UNION SELECT content FROM outputs WHERE item {_AMONG}
        UNION SELECT original FROM remedies WHERE item {_AMONG}
        UNION SELECT json_extract(detail, '$.shown') FROM remedies WHERE item {_AMONG}
        UNION SELECT original FROM corrections WHERE item {_AMONG} AND original IS NOT NULL
    """
    return [content for (content,) in file.rows(sql, to_json(list(items)))]


def _in_transcripts(file: File, condition: str, content_ids: Iterable[int]) -> set[str]:
    """Return the ids of the images in the transcripts of the contents that meet a condition."""
    sql = f"""
        SELECT t.value FROM contents c, json_tree(c.body) t
        WHERE instr(c.body, '"{transcript.MEDIA_LINK}') AND {condition} AND t.type = 'text'
    """
    return {media_id for text in _column(file, sql, content_ids) for media_id in transcript.media_ids(text)}


def media_of(file: File, held: Collection[int]) -> set[str]:
    """Return the ids of the media in these contents."""
    sql = (
        "SELECT t.value FROM contents c, "
        f"json_tree(c.body) t WHERE c.id {_AMONG} AND t.key = 'media' AND t.type = 'text'"
    )
    return set(_column(file, sql, held)) | _in_transcripts(file, f"c.id {_AMONG}", held)


def unused(file: File, media: set[str], without: Collection[int], guidelines: Iterable[str]) -> set[str]:
    """Return those of the media that neither these guidelines show, nor any content outside `without`."""
    if not media:
        return media
    sql = f"""
        SELECT DISTINCT t.value FROM contents c, json_tree(c.body) t
        WHERE instr(c.body, '"media"') AND c.id NOT {_AMONG} AND t.key = 'media' AND t.type = 'text'
    """
    in_guidelines = {media_id for text in guidelines for media_id in media_in_guideline(text)}
    in_transcripts = _in_transcripts(file, f"c.id NOT {_AMONG}", without)
    return media - in_guidelines - in_transcripts - set(_column(file, sql, without))


def guideline_texts(file: File) -> list[str]:
    """Return the text of every version of the guideline, and then its draft."""
    return [guideline.text for guideline in open_half.guidelines(file)] + [ledger.guideline_draft(file) or ""]


def _examples(file: File, condition: str, among: Iterable[object]) -> list[int]:
    sql = f"""
        SELECT DISTINCT json_extract(detail, '$.number') AS example FROM unit_marks
        WHERE deed = 'example' AND example IS NOT NULL AND {condition} ORDER BY 1
    """
    return [number for (number,) in file.rows(sql, to_json(list(among)))]


def examples_of_items(file: File, items: Iterable[int]) -> list[int]:
    """Return the numbers of the guideline's worked examples that show any of these items."""
    return _examples(file, f"unit IN (SELECT id FROM units WHERE item {_AMONG})", items)


def examples_of_rulings(file: File, work: ErasedWork) -> list[int]:
    """Return the numbers of the guideline's worked examples that were made from the erased rulings."""
    ruled = f"json_extract(detail, '$.ruling') IN (SELECT id FROM rulings WHERE task {_AMONG})"
    return _examples(file, ruled, work.tasks)


def shown_elsewhere(file: File, text: str, held: Iterable[int]) -> bool:
    """Tell whether a text occurs in any content outside `held`."""
    sql = f"SELECT 1 FROM contents WHERE id NOT {_AMONG} AND instr(body, ?2) LIMIT 1"
    return bool(file.value(sql, to_json(list(held)), to_json(text)[1:-1]))


def drop_media(file: File, media: Iterable[str]) -> None:
    """Delete these media."""
    file.run(f"DELETE FROM media WHERE id {_AMONG}", to_json(list(media)))


def twins(file: File, content: int, items: Collection[int]) -> list[str]:
    """Return the ids of the other items whose fields are the same as this content, unless it is empty."""
    sql = f"""
        SELECT i.name FROM items i JOIN contents c ON c.id = i.content
        WHERE c.body = (SELECT body FROM contents WHERE id = ?2) AND i.id NOT {_AMONG} ORDER BY i.id
    """
    names = [name for (name,) in file.rows(sql, to_json(list(items)), content)]
    return names if contents.body(file, content) else []


def drop_items(file: File, items: Collection[int], work: ErasedWork) -> None:
    """Delete items with their outputs, units, marks, remedies, corrections, contents and work."""
    numbers = to_json(list(items))
    content_ids = to_json(contents_of(file, items))
    _drop_work(file, work)
    file.run(f"DELETE FROM unit_marks WHERE unit IN (SELECT id FROM units WHERE item {_AMONG})", numbers)
    for table in ("units", "marks", "remedies", "corrections", "outputs"):
        file.run(f"DELETE FROM {table} WHERE item {_AMONG}", numbers)
    file.run(f"DELETE FROM items WHERE id {_AMONG}", numbers)
    file.run(f"DELETE FROM contents WHERE id {_AMONG}", content_ids)
