"""Rulings that were made together."""

from annotator.store.file import File


def made_with(file: File, unit: int, ruling: str) -> list[tuple[int, str]]:
    """Return the unit and the id of each ruling in the batch of this one. The list is empty if it was made alone."""
    sql = """
        SELECT json_extract(detail, '$.batch') FROM unit_marks
        WHERE unit = ? AND deed = 'batched' AND json_extract(detail, '$.ruling') = ?
    """
    batch = file.value(sql, unit, ruling)
    sql = """
        SELECT unit, json_extract(detail, '$.ruling') FROM unit_marks
        WHERE deed = 'batched' AND json_extract(detail, '$.batch') = ? ORDER BY number
    """
    return file.rows(sql, batch) if batch else []
