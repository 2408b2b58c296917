"""Opens, checks, creates and migrates one SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

from annotator.base.errors import DamagedError, FileError, StuckError
from annotator.base.files import replacing
from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.backups import Occasion
from annotator.model.history import acting_user
from annotator.store import backups, browser_files, connections
from annotator.store.connections import format_of
from annotator.store.schema import PACKET, STUDY, FileFormat
from annotator.store.triggers import TRIGGERS

# A larger file is not read through at every start; damage in it is reported when it is met.
_CHECKED_UP_TO = 16 * 2**20
_PAGE_SIZE = 4096
_SMALL_PAGE_SIZE = 1024


def _shape(connection: sqlite3.Connection) -> set[tuple[Any, ...]]:
    """Return a description of every column of every table."""
    columns = """
        SELECT t.name, t.strict, c.name, c.type, c."notnull", c.pk
        FROM pragma_table_list t, pragma_table_info(t.name) c
        WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%'
    """
    return set(connection.execute(columns))


def _empty_database(steps: tuple[str, ...], page_size: int = _PAGE_SIZE) -> sqlite3.Connection:
    """Return a database in memory that has taken these steps."""
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.execute(f"PRAGMA page_size = {page_size}")
    connection.executescript("".join(steps))
    return connection


@cache
def _empty_file(form: FileFormat, page_size: int) -> bytes:
    """Return the bytes of a file that has no rows. Every new file starts as a copy of them."""
    with closing(_empty_database(form.steps, page_size)) as connection:
        connection.execute(f"PRAGMA application_id = {form.application_id}")
        connection.execute(f"PRAGMA user_version = {form.version}")
        return connection.serialize()


@cache
def _expected_shape(steps: tuple[str, ...]) -> set[tuple[Any, ...]]:
    with closing(_empty_database(steps)) as connection:
        return _shape(connection)


def _identity(path: Path) -> tuple[int, int] | None:
    """Return a file's device and inode, which change when another file takes its path."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


class _TakenBackError(Exception):
    """Ends a transaction that was only a trial."""


class File:
    """An open study or packet. It has one connection, which belongs to the thread that made it."""

    def __init__(
        self, path: Path, form: FileFormat, location: Path | None = None, connection: sqlite3.Connection | None = None
    ) -> None:
        self.path = path
        self._format = form
        self._commit_stacks: list[ExitStack] = []  # For each open block of `writing`, what waits for the commit.
        self.written = False  # Whether this connection has committed anything.
        self.closed = False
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
        # A study's cache holds the index of a million ids. A packet is read a task at a time.
        cache_kilobytes = 8192 if self._format.noun == PACKET.noun else 65536
        connection.execute(f"PRAGMA cache_size = {-cache_kilobytes}")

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
        scratch.write_bytes(_empty_file(form, _SMALL_PAGE_SIZE if small else _PAGE_SIZE))
        with closing(cls(path, form, scratch)) as file, file.writing():
            file._install_triggers()
            yield file

    @classmethod
    def in_memory(cls, name: str, form: FileFormat) -> Self:
        """Return an empty file that is never stored. `name` stands for it in messages."""
        return cls(Path(name), form, connection=_empty_database(form.steps))

    def again(self) -> Self:
        """Open another connection to this file, for the calling thread. The file is not checked again."""
        self.require_in_place()
        if self._is_upgraded_copy:
            return self.open(self.path, self._format)
        file = type(self)(self.path, self._format)
        file._install_triggers()
        return file

    def require_in_place(self) -> None:
        """Refuse to go on if the file has left its path. Call this before anything that goes by the path."""
        if self._identity and _identity(self.path) != self._identity:
            raise connections.moved(self.path)

    def require_writable(self) -> None:
        """Raise StuckError if the file cannot be written. This writes nothing, and does not wait for a lock."""
        timeout = self.value("PRAGMA busy_timeout")
        try:
            self.run("PRAGMA busy_timeout = 0")
            self.run("BEGIN IMMEDIATE")
            self.run(f"PRAGMA user_version = {self._format.version}")
        except FileError as error:
            if isinstance(error, StuckError):
                raise
        finally:
            self._connection.rollback()
            self.run(f"PRAGMA busy_timeout = {timeout}")

    def move_to(self, path: Path) -> None:
        """Copy the open file to `path`, even if its old name is gone, and go on in the copy."""
        if _identity(path) not in (None, self._identity) or path.is_symlink():
            raise FileError(Message("{0} exists already. Choose another name.", path))
        if not path.exists():
            with replacing(path) as scratch, connections.explained(path), closing(connections.connect(scratch)) as copy:
                self._connection.backup(copy)
        with connections.explained(path):
            old = self._connection
            new = connections.connect(path)
            self._identity = _identity(path)
            self.path = path
            self._is_upgraded_copy = False
            self._connect(new)
            self._install_triggers()
            old.close()

    @classmethod
    def open(
        cls, path: Path, form: FileFormat, *, incoming: bool = False, location: Path | None = None, checked: bool = True
    ) -> Self:
        """Open and check a file, and bring it up to the present format.

        An `incoming` file is someone else's: it is checked whole, and never written. `location` is a copy to read in
        place of `path`. A file that is not `checked` is opened read-only, as it is.
        """
        actual = format_of(location or path)
        if actual is None:
            browser_files.refuse(path, location or path)
            raise DamagedError(
                Message(
                    "{0} is not an Annotator {1}, or its start is damaged. Choose a .{2} file.",
                    path,
                    form.noun,
                    form.noun,
                )
            )
        if actual.noun == "backup" and form.noun != actual.noun:
            raise FileError(
                Message("{0} is a backup. Restore it first: open it in the window, or run `annotator restore`.", path)
            )
        if actual.application_id != form.application_id:
            raise FileError(
                Message(
                    "{0} is a {1}, and a {2} is needed here. Choose a .{3} file.",
                    path,
                    actual.noun,
                    form.noun,
                    form.noun,
                )
            )
        file = cls(path, form, location)
        try:
            with file._explained():
                if checked:
                    file._check_and_upgrade(incoming)
                else:
                    file.run("PRAGMA query_only = ON")
        except BaseException:
            file.close()
            raise
        return file

    def _check_and_upgrade(self, incoming: bool) -> None:
        """Refuse a file that is newer or damaged, upgrade an older one, and finish an erasure that was cut short."""
        version = self.value("PRAGMA user_version")
        if version > self._format.version:
            raise FileError(
                Message(
                    "{0} was written by a newer Annotator (format {1}; this one reads up to {2}). Update Annotator to "
                    "open it.",
                    self.path,
                    version,
                    self._format.version,
                )
            )
        if version < 1 or not _expected_shape(self._format.steps[:version]) <= _shape(self._connection):
            raise self.damaged(Message("its tables are not those of its format"))
        if self.value("SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'"):
            raise self.damaged(Message("another program has added triggers to it"))
        thorough = incoming or self.path.stat().st_size <= _CHECKED_UP_TO
        if thorough and self.value("PRAGMA quick_check(1)") != "ok":
            raise self.damaged(Message("SQLite's check of it failed"))
        if version < self._format.version:
            self._upgrade(in_place=not incoming and self._is_writable())
        if not incoming:
            self._install_triggers()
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

    def _install_triggers(self) -> None:
        if self._format.application_id == STUDY.application_id:
            self._connection.create_function("acting_user", 0, acting_user)
            for trigger in TRIGGERS:
                self.run(trigger)

    def need_sweep(self) -> None:
        """Ask for a `sweep`.

        Call this in the transaction that erases, so that one cut short is made at the next opening.
        """
        self.run("INSERT OR REPLACE INTO meta VALUES ('unswept', 'true')")

    def sweep(self) -> bool:
        """Rebuild the file if an erasure asked for that, and tell whether it is clean now.

        Deleted rows are zeroed, but a page that split can keep a stale copy.
        """
        if not self.value("SELECT 1 FROM meta WHERE key = 'unswept'"):
            return True
        with suppress(FileError):
            self.run("VACUUM")
            self.run("DELETE FROM meta WHERE key = 'unswept'")
            return True
        return False

    def _migrate(self, version: int) -> None:
        import sqlite_utils  # Only here, since it loads pandas: half a second and 60 MB at every rater's start.

        # Unlike sqlite3's, its `executescript` keeps the caller's transaction open.
        database = sqlite_utils.Database(self._connection, execute_plugins=False, recursive_triggers=False)
        for step in self._format.steps[version:]:
            advance()
            database.executescript(step)
        self.run(f"PRAGMA user_version = {self._format.version}")

    @property
    def size(self) -> int:
        """The size in bytes, with what is not committed yet."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()
        self.closed = True

    def damaged(self, cause: str) -> FileError:
        """Return the error that says that this file is damaged."""
        return connections.damaged(self.path, cause)

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Report a failure to parse `what` in the block as damage. A packet's rows may hold anything."""
        try:
            yield
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise self.damaged(Message("{0} in it cannot be read", what)) from error

    def _explained(self) -> AbstractContextManager[None]:
        return connections.explained(self.path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run the block as one transaction, or as a savepoint inside another.

        The write lock is taken first, so that what the block reads stays true.
        """
        with ExitStack() as commit_stack:
            self._commit_stacks.append(commit_stack)
            try:
                with self._transaction():
                    yield
            finally:
                self._commit_stacks.pop()
            if self._commit_stacks:
                self._commit_stacks[-1].push(commit_stack.pop_all())

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let the block's queries see the file as it is at one moment.

        Other connections cannot commit meanwhile, so the block must be short. It must not write.
        """
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Run the block as `writing` does, and then take back all that it wrote."""
        written = self.written
        with suppress(_TakenBackError), self.writing():
            yield
            raise _TakenBackError
        self.written = written

    @property
    def in_transaction(self) -> bool:
        return bool(self._commit_stacks)

    @property
    def at_commit(self) -> ExitStack:
        """A stack that exits when the outermost transaction ends, for files that must not appear unless it commits."""
        return self._commit_stacks[-1]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained():
            connection = self._connection
            is_nested = connection.in_transaction
            if self._commit_stacks[:-1] and not is_nested:  # SQLite gave the outer one up, as it does on a full disk.
                raise FileError(Message("{0} cannot be used: its transaction has ended.", self.path), path=self.path)
            connection.execute("SAVEPOINT inner" if is_nested else "BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("RELEASE inner" if is_nested else "COMMIT")
                self.written = True
            except BaseException:
                if connection.in_transaction:
                    statements = ("ROLLBACK TO inner", "RELEASE inner") if is_nested else ("ROLLBACK",)
                    for statement in statements:
                        connection.execute(statement)
                raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """Run a query and return all its rows.

        They are fetched at once, since an open read would block every commit.
        """
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise connections.explain(self.path, error) from error

    def value(self, sql: str, *parameters: object) -> Any:
        """Run a query and return the first column of its first row, or None if it has no row."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, *parameters: object) -> int:
        """Run one statement, and return the id of the row that it inserted."""
        try:
            return self._connection.execute(sql, parameters).lastrowid or 0
        except sqlite3.Error as error:
            raise connections.explain(self.path, error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one statement for each row of parameters."""
        with self._explained():
            self._connection.executemany(sql, rows)
