"""Opens, checks, creates and migrates one SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

from annotator.base.errors import FileError, StuckError
from annotator.base.files import replacing
from annotator.base.progress import advance
from annotator.model.backups import Occasion
from annotator.model.history import acting_user
from annotator.store import backups, connections
from annotator.store.connections import format_of
from annotator.store.schema import PACKET, STUDY, FileFormat
from annotator.store.triggers import TRIGGERS

# A larger file is not read through at every start; damage in it is reported when it is met.
_CHECKED_UP_TO = 16 * 2**20


def _shape(connection: sqlite3.Connection) -> set[tuple[Any, ...]]:
    columns = """
        SELECT t.name, t.strict, c.name, c.type, c."notnull", c.pk
        FROM pragma_table_list t, pragma_table_info(t.name) c
        WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%'
    """
    return set(connection.execute(columns))


@cache
def _expected_shape(steps: tuple[str, ...]) -> set[tuple[Any, ...]]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("".join(steps))
        return _shape(connection)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class File:
    """One connection, which belongs to the thread that made it."""

    def __init__(
        self, path: Path, form: FileFormat, location: Path | None = None, connection: sqlite3.Connection | None = None
    ) -> None:
        self.path = path
        self._format = form
        self._waiting: list[ExitStack] = []  # For each open block of `writing`, what waits for the commit.
        self.written = self.closed = False  # The first tells whether this connection has committed anything.
        self._is_upgraded_copy = False  # Of a file in an older format that is not to be written.
        with self._explained():
            self._connect(connection or connections.connect(location or path))
        self._identity = None if connection or location else _identity(path)

    def _connect(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # The rollback journal stays: a copy of an open WAL database can lose whole tables, and people copy these files.
        # On macOS, only `fullfsync` reaches the disk itself.
        for pragma in (
            "synchronous = FULL",
            "fullfsync = ON",
            "foreign_keys = ON",
            "trusted_schema = OFF",
            "secure_delete = ON",
        ):
            connection.execute(f"PRAGMA {pragma}")
        # A study's holds the index of a million ids. A packet is read a task at a time.
        connection.execute(f"PRAGMA cache_size = {-8192 if self._format.noun == PACKET.noun else -65536}")

    @classmethod
    @contextmanager
    def create(cls, path: Path, form: FileFormat, *, small: bool = False) -> Iterator[Self]:
        """Give a new file to fill in one transaction. It appears at `path` when the block succeeds."""
        with replacing(path) as scratch, cls.fill(path, form, scratch, small=small) as file:
            yield file

    @classmethod
    @contextmanager
    def fill(cls, path: Path, form: FileFormat, scratch: Path, *, small: bool = False) -> Iterator[Self]:
        """Make a new file in `scratch`, which the caller will move to `path`, and give it to fill in one transaction.

        A `small` one has short pages, since each empty table and index takes a page.
        """
        with closing(cls(path, form, scratch)) as file:
            if small:
                file.run("PRAGMA page_size = 1024")
            with file.writing():
                file.run(f"PRAGMA application_id = {form.application_id}")
                file._migrate(0)
                file._keep_log()
                yield file

    @classmethod
    def in_memory(cls, name: str, form: FileFormat) -> Self:
        """An empty file that is never stored. `name` stands for it in messages."""
        file = cls(Path(name), form, connection=sqlite3.connect(":memory:", isolation_level=None))
        file._connection.executescript("".join(form.steps))
        return file

    def again(self) -> Self:
        """Another connection to a file that is checked already, for the thread that calls this."""
        self.require_in_place()
        if self._is_upgraded_copy:
            return self.open(self.path, self._format)
        file = type(self)(self.path, self._format)
        file._keep_log()
        return file

    def require_in_place(self) -> None:
        """For whatever goes by its path, where another file may lie by now."""
        if self._identity and _identity(self.path) != self._identity:
            raise connections.moved(self.path)

    def require_writable(self) -> None:
        """It writes nothing, and does not wait for a lock."""
        wait = self.value("PRAGMA busy_timeout")
        try:
            self.run("PRAGMA busy_timeout = 0")
            self.run("BEGIN IMMEDIATE")
            self.run(f"PRAGMA user_version = {self._format.version}")
        except FileError as error:
            if isinstance(error, StuckError):
                raise
        finally:
            self._connection.rollback()
            self.run(f"PRAGMA busy_timeout = {wait}")

    def move_to(self, path: Path) -> None:
        """Copies all that is open, even if its name is gone, and goes on in the copy."""
        if _identity(path) not in (None, self._identity) or path.is_symlink():
            raise FileError(f"{path} exists already. Choose another name.")
        if not path.exists():
            with replacing(path) as scratch, connections.explained(path), closing(connections.connect(scratch)) as copy:
                self._connection.backup(copy)
        with connections.explained(path):
            old = self._connection
            new = connections.connect(path)
            self.path, self._identity = path, _identity(path)
            self._is_upgraded_copy = False
            self._connect(new)
            self._keep_log()
            old.close()

    @classmethod
    def open(
        cls, path: Path, form: FileFormat, *, incoming: bool = False, location: Path | None = None, checked: bool = True
    ) -> Self:
        """An `incoming` file is someone else's: it is checked whole, and never written.

        `location` is a copy to read in place of `path`. A file that is not `checked` is only glanced at.
        """
        found = format_of(location or path)
        if found is None:
            raise FileError(
                f"{path} is not an Annotator {form.noun}, or its start is damaged. Choose a .{form.noun} file."
            )
        if found.noun == "backup" and form.noun != found.noun:
            raise FileError(f"{path} is a backup. Restore it first: open it in the window, or run `annotator restore`.")
        if found.application_id != form.application_id:
            raise FileError(f"{path} is a {found.noun}, and a {form.noun} is needed here. Choose a .{form.noun} file.")
        file = cls(path, form, location)
        try:
            with file._explained():
                if checked:
                    file._admit(incoming)
                else:
                    file.run("PRAGMA query_only = ON")
        except BaseException:
            file.close()
            raise
        return file

    def _admit(self, incoming: bool) -> None:
        version = self.value("PRAGMA user_version")
        if version > self._format.version:
            raise FileError(
                f"{self.path} was written by a newer Annotator (format {version}; this one reads up to "
                f"{self._format.version}). Update Annotator to open it."
            )
        if version < 1 or not _expected_shape(self._format.steps[:version]) <= _shape(self._connection):
            raise self.damaged("its tables are not those of its format")
        if self.value("SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'"):
            raise self.damaged("another program has added triggers to it")
        thorough = incoming or self.path.stat().st_size <= _CHECKED_UP_TO
        if thorough and self.value("PRAGMA quick_check(1)") != "ok":
            raise self.damaged("SQLite's check of it failed")
        if version < self._format.version:
            self._upgrade(in_place=not incoming and self._is_writable())
        if not incoming:
            self._keep_log()
        if incoming or self._is_upgraded_copy:
            self.run("PRAGMA query_only = ON")
        else:
            self.sweep()

    def _is_writable(self) -> bool:
        try:
            self.require_writable()
        except StuckError:
            return False
        return True

    def _upgrade(self, *, in_place: bool) -> None:
        """Take the steps of newer formats: in the file, after a backup, or else in a temporary copy of it."""
        if in_place:
            backups.make(self.path, self._format, Occasion.UPGRADE)
        else:
            copy = sqlite3.connect("", isolation_level=None)
            self._connection.backup(copy)
            self._connection.close()
            self._connect(copy)
            self._is_upgraded_copy = True
        with self.writing():
            self._migrate(self.value("PRAGMA user_version"))  # Another program may have been quicker.
        self.written = False

    def _keep_log(self) -> None:
        if self._format.application_id == STUDY.application_id:
            self._connection.create_function("acting_user", 0, acting_user)
            for trigger in TRIGGERS:
                self.run(trigger)

    def need_sweep(self) -> None:
        """Noted in the transaction that erases, so that a sweep that is cut short is made at the next opening."""
        self.run("INSERT OR REPLACE INTO meta VALUES ('unswept', 'true')")

    def sweep(self) -> bool:
        """Tells whether the file is clean. Deleted rows are zeroed, but a page that split can keep a stale copy."""
        if not self.value("SELECT 1 FROM meta WHERE key = 'unswept'"):
            return True
        with suppress(FileError):
            self.run("VACUUM")
            self.run("DELETE FROM meta WHERE key = 'unswept'")
            return True
        return False

    def _migrate(self, version: int) -> None:
        import sqlite_utils  # Only here, since it loads pandas: half a second and 60 MB at every rater's start.

        database = sqlite_utils.Database(self._connection, execute_plugins=False, recursive_triggers=False)
        for step in self._format.steps[version:]:
            advance()
            database.executescript(step)
        self.run(f"PRAGMA user_version = {self._format.version}")

    @property
    def size(self) -> int:
        """In bytes, with what is not committed yet."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def close(self) -> None:
        self._connection.close()
        self.closed = True

    def damaged(self, cause: str) -> FileError:
        return connections.damaged(self.path, cause)

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """For making sense of what is stored, which in a packet may be anything."""
        try:
            yield
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise self.damaged(f"{what} in it cannot be read") from error

    def _explained(self) -> AbstractContextManager[None]:
        return connections.explained(self.path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One action, one transaction. It takes the write lock first, so that what it reads stays true."""
        with ExitStack() as waiting:
            self._waiting.append(waiting)
            try:
                with self._transaction():
                    yield
            finally:
                self._waiting.pop()
            if self._waiting:
                self._waiting[-1].push(waiting.pop_all())

    @property
    def in_transaction(self) -> bool:
        return bool(self._waiting)

    @property
    def at_commit(self) -> ExitStack:
        """Ends when the outermost transaction does: for files that must not appear unless it is committed."""
        return self._waiting[-1]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained():
            connection = self._connection
            inner = connection.in_transaction
            if self._waiting[:-1] and not inner:  # SQLite gave the outer one up, as it does on a full disk.
                raise FileError(f"{self.path} cannot be used: its transaction has ended.")
            connection.execute("SAVEPOINT inner" if inner else "BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("RELEASE inner" if inner else "COMMIT")
                self.written = True
            except BaseException:
                if connection.in_transaction:
                    for statement in ("ROLLBACK TO inner", "RELEASE inner") if inner else ("ROLLBACK",):
                        connection.execute(statement)
                raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        # Always fetched whole: a read left open would block every commit.
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise connections.explain(self.path, error) from error

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, *parameters: object) -> int:
        """Runs one statement, and gives the id of the row that it inserted."""
        try:
            return self._connection.execute(sql, parameters).lastrowid or 0
        except sqlite3.Error as error:
            raise connections.explain(self.path, error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)
