"""The triggers by which a study keeps its history, and notes which items are stale in the results cache.

The triggers belong to the connection, so the file holds none. The cache's own table is called `digest`.
"""

from collections.abc import Iterator

# A row in one of these tables is its own record. Its event adds only who wrote it, and its place among the others.
_LOG_ROWS = tuple(
    f"""
    CREATE TEMP TRIGGER log_{table} AFTER INSERT ON main.{table} WHEN {condition} BEGIN
        INSERT INTO events (action, detail, created, who)
        VALUES ('{table}', json_object('row', NEW.rowid), NEW.created, acting_user());
    END
    """
    for table, condition in (("settings", "1"), ("guidelines", "1"), ("rulings", "1"), ("remedies", "NEW.item IS NULL"))
)

# How many judgments people have given, practice aside.
JUDGED = """
    SELECT count(*) FROM tasks t JOIN raters r ON r.id = t.rater JOIN task_keys k ON k.task = t.id
    WHERE t.state = 'done' AND r.kind = 'person' AND k.purpose NOT IN ('case', 'practice')
"""

# Judgments come in, and exports go out, by many ways. `lead/core/embargo.py` sets the two switches.
_LOG_LATE = """
    CREATE TEMP TRIGGER log_late AFTER INSERT ON main.judgments
    WHEN EXISTS (SELECT 1 FROM secrets WHERE key = 'was_closed') BEGIN
        INSERT INTO late_judgments VALUES (NEW.id, strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now'));
    END
"""
_LOG_LOOK = f"""
    CREATE TEMP TRIGGER log_look AFTER INSERT ON main.events
    WHEN NEW.action = 'export' AND EXISTS (SELECT 1 FROM secrets WHERE key = 'hiding')
        AND json_extract(NEW.detail, '$.what') NOT IN ('items', 'history', 'hours', 'intake', 'report')
    BEGIN
        INSERT INTO events (action, detail, created, who)
        SELECT 'look', json_object('judgments', judged, 'export', json_extract(NEW.detail, '$.what')),
               NEW.created, NEW.who
        FROM (SELECT ({JUDGED}) AS judged) WHERE judged;
    END
"""

_BY_UNIT = "SELECT item, random() FROM units WHERE id = {key}"
_BY_TASK = "SELECT u.item, random() FROM task_keys k JOIN units u ON u.id = k.unit WHERE k.task = {key}"
_BY_ITEM = "SELECT {key}, random() WHERE {key} <= (SELECT covered FROM digest)"
# The tables that an item's history is read from, each with the column and the query that lead from a row to its item.
WATCHED = {
    "items": ("id", "SELECT {key}, random() WHERE 1"),
    **dict.fromkeys(("outputs", "units", "marks", "corrections"), ("item", _BY_ITEM)),
    **dict.fromkeys(("task_keys", "unit_marks"), ("unit", _BY_UNIT)),
    "tasks": ("id", _BY_TASK),
    **dict.fromkeys(("judgments", "rulings"), ("task", _BY_TASK)),
}

# All columns of a task but `state`, which follows from its judgments. So a judgment lists its item once, not twice.
TASK_COLUMNS = (
    "id",
    "rater",
    "position",
    "fields",
    "slots",
    "suggested",
    "withdrawn",
    "seen",
    "lesson",
    "lesson_read",
    "earlier",
)


def _mark_stale(table: str) -> Iterator[str]:
    """Yield the triggers that list an item as stale when one of its rows in a table is written."""
    column, query = WATCHED[table]
    update = f"UPDATE OF {', '.join(TASK_COLUMNS)}" if table == "tasks" else "UPDATE"
    events = {"updated": (update, "NEW"), "moved": (f"UPDATE OF {column}", "OLD"), "deleted": ("DELETE", "OLD")}
    if table not in ("items", "tasks"):  # A new item is past `covered`, and a new task has no key yet.
        events["added"] = "INSERT", "NEW"
    for name, (event, row) in events.items():
        yield f"""
            CREATE TEMP TRIGGER stale_{table}_{name} AFTER {event} ON main.{table}
            WHEN EXISTS (SELECT 1 FROM digest) BEGIN
                INSERT INTO stale {query.format(key=f"{row}.{column}")} ON CONFLICT DO UPDATE SET token = random();
            END
        """


_MARK_STALE = tuple(trigger for table in WATCHED for trigger in _mark_stale(table))
# These bear on every item. What else does is in the cache's stamp.
_CHANGES_TO_ALL = (
    "UPDATE OF name, kind ON main.raters WHEN OLD.name IS NOT NEW.name OR OLD.kind != NEW.kind",
    "INSERT ON main.rater_marks",
    "DELETE ON main.rater_marks",
    "INSERT ON main.seats",
    "DELETE ON main.seats",
    "UPDATE OF role ON main.seats",
)
_CLEAR_CACHE = tuple(
    f"CREATE TEMP TRIGGER afresh_{number} AFTER {event} BEGIN DELETE FROM digest; END"
    for number, event in enumerate(_CHANGES_TO_ALL)
)
TRIGGERS = (*_LOG_ROWS, _LOG_LATE, _LOG_LOOK, *_MARK_STALE, *_CLEAR_CACHE)
