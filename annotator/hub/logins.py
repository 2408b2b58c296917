"""Sets a hub up, makes and ends its logins, and takes it down. All of this is done by the lead's role."""

import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

from annotator.base.errors import HubError
from annotator.hub import schema
from annotator.hub.address import Address
from annotator.hub.connection import HubConnection

_OLDEST_SERVER = 14
_WANTS_PLAIN_PASSWORDS = re.compile(r"plain.?text.password", re.IGNORECASE)  # As Neon words it, in English only.
_PREREQUISITES = """
    SELECT rolcreaterole OR rolsuper, has_database_privilege(current_database(), 'CREATE'),
           current_setting('server_encoding') = 'UTF8', has_database_privilege('public', current_database(), 'CONNECT')
    FROM pg_roles WHERE rolname = current_user
"""


def create(link: HubConnection, batch: int, lease_minutes: float) -> None:
    """Create a hub's schema, tables and role, if the server allows that. Call it inside a transaction."""
    user = link.address.user
    database = link.address.database
    if link.server_version < _OLDEST_SERVER:
        raise HubError(f"The server runs PostgreSQL {link.server_version}. Use {_OLDEST_SERVER} or later.")
    ((makes_roles, makes_schemas, is_utf8, open_to_all),) = link.rows(_PREREQUISITES)
    if not makes_roles:
        raise HubError(f"The role {user} may not create roles. Have this run: ALTER ROLE {user} CREATEROLE")
    if not makes_schemas:
        raise HubError(f"The role {user} may not create a schema. Have it made the owner of the database {database}.")
    if not is_utf8:
        raise HubError(f"The database {database} does not store UTF-8. Use one that was created with ENCODING 'UTF8'.")
    link.command("CREATE SCHEMA {schema}; CREATE ROLE {schema} NOLOGIN")
    if not open_to_all:
        link.command("GRANT CONNECT ON DATABASE {database} TO {schema}", database=database)
    schema.migrate(link, 0)
    link.rows("INSERT INTO rules (batch, lease) VALUES (%s, %s * interval '1 minute')", batch, lease_minutes)


def enter(link: HubConnection) -> None:
    """Wait until no other sync or change of the lead's runs, and bring the hub's format up to date."""
    with link.transaction():
        link.command("SET LOCAL lock_timeout = '2min'")
        link.rows("SELECT pg_advisory_lock(hashtextextended(%s, 0))", link.schema)
        schema.migrate(link, schema.version(link))


def _exists(link: HubConnection, login: str) -> bool:
    return bool(link.value("SELECT 1 FROM pg_roles WHERE rolname = %s", login))


def _end_sessions(link: HubConnection, login: str) -> None:
    """Disconnect a login. Only a member of its role may do that, so the lead becomes one."""
    # The lead's role is named, since CURRENT_USER in a GRANT is reported to crash Supabase's servers.
    link.command("GRANT {login} TO {lead}", login=login, lead=link.value("SELECT current_user"))
    link.rows("SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity WHERE usename = %s", login)


def admit(
    link: HubConnection, login: str, password: str, rater: str, number: int, expert: bool, *, hashed: bool
) -> None:
    """Create a login for a person. One that exists gets the new password, and keeps its tasks."""
    if _exists(link, login):
        with suppress(HubError), link.transaction():
            _end_sessions(link, login)
    else:
        link.command("CREATE ROLE {login}", login=login)
    statements = """
        ALTER ROLE {login} LOGIN CONNECTION LIMIT 5 PASSWORD {password};
        ALTER ROLE {login} SET idle_in_transaction_session_timeout = '1min';
        GRANT {schema} TO {login}
    """
    link.command(statements, {"password": link.verifier(login, password) if hashed else password}, login=login)
    sql = """
        INSERT INTO members (login, rater, number, expert) VALUES (%s, %s, %s, %s)
        ON CONFLICT (login) DO UPDATE SET number = excluded.number
    """
    link.rows(sql, login, rater, number, expert)


def _drop_trial_login(link: HubConnection) -> None:
    link.command("DROP ROLE IF EXISTS {login}", login=f"{link.schema}_trial")


@contextmanager
def _trial_login(link: HubConnection, *, hashed: bool) -> Iterator[tuple[str, str]]:
    """Give the name and the password of a login like a rater's, which lasts while the block runs."""
    login = f"{link.schema}_trial"
    password = secrets.token_urlsafe(24)
    with link.transaction():
        _drop_trial_login(link)  # In case an earlier trial was cut off.
        statements = "CREATE ROLE {login} LOGIN PASSWORD {password}; GRANT {schema} TO {login}"
        link.command(statements, {"password": link.verifier(login, password) if hashed else password}, login=login)
    try:
        yield login, password
    finally:
        with link.transaction():
            _drop_trial_login(link)


def takes_hashed_passwords(link: HubConnection) -> bool:
    """Tell whether new passwords can be sent hashed. Neon refuses that, and only at the commit, so this tries one.

    A server that wants them plain is refused unless its identity is verified.
    """
    try:
        with _trial_login(link, hashed=True):
            return True
    except HubError as error:
        if not _WANTS_PLAIN_PASSWORDS.search(str(error)):
            raise
    if link.address.is_unverified:
        raise HubError(
            f"The server at {link.address.server} takes new passwords only in plain text, and it is not verified, "
            "so none was sent. Turn the check of its certificate back on, and invite again."
        )
    return False


def try_as_member(link: HubConnection, address: Address, *, hashed: bool) -> None:
    """Connect once at the raters' address with a login like theirs, and raise what a rater would meet there."""
    with (
        _trial_login(link, hashed=hashed) as (login, password),
        HubConnection(replace(address, user=login), password, link.schema),
    ):
        pass


def lock_out(link: HubConnection, login: str) -> None:
    """End a login and take its tasks back, in transactions of its own.

    Its rights go first, since a session that is open outlives its password.
    """
    with link.transaction():
        if not _exists(link, login):
            return
        link.command("ALTER ROLE {login} NOLOGIN PASSWORD NULL; REVOKE {schema} FROM {login}", login=login)
    # Where the server refuses this, the role stays, with no rights.
    with suppress(HubError), link.transaction():
        _end_sessions(link, login)
        link.command("DROP OWNED BY {login}; DROP ROLE {login}", login=login)
    with link.transaction():
        link.rows("UPDATE members SET admitted = false WHERE login = %s", login)
        link.rows("SELECT end_lease(%s)", login)


def every(link: HubConnection) -> dict[str, str]:
    """Return the rater's id for each login."""
    return dict(link.rows("SELECT login, rater FROM members"))


def let_claim(link: HubConnection, logins: Collection[str]) -> None:
    """Let just these logins claim tasks. Whoever else could claim so far hands their tasks back."""
    sql = """
        UPDATE members SET admitted = NOT admitted WHERE admitted != (login = ANY (%s::text[]))
        RETURNING login, admitted
    """
    for login, admitted in link.rows(sql, list(logins)):
        if not admitted:
            link.rows("SELECT end_lease(%s)", login)


def forget(link: HubConnection, login: str) -> None:
    """Delete a member with their tasks and their work."""
    link.rows("DELETE FROM members WHERE login = %s", login)


def standing(link: HubConnection) -> dict[str, tuple[int, int, datetime | None]]:
    """Return by login: how many tasks it holds, how many it has worked on, and when it was last heard of."""
    sql = """
        SELECT login,
            (SELECT count(*) FROM tasks t WHERE t.login = m.login AND held AND NOT coalesce(m.lease < now(), false)),
            (SELECT count(DISTINCT task) FROM work w WHERE w.login = m.login AND kind != 'first_answers'), heard
        FROM members m
    """
    return {login: (holds, sent, heard) for login, holds, sent, heard in link.rows(sql)}


def drop(link: HubConnection) -> None:
    """Delete a hub's schema and role. Call it inside a transaction, once the logins are locked out."""
    _drop_trial_login(link)
    statements = "DROP SCHEMA {schema} CASCADE; REVOKE ALL ON DATABASE {database} FROM {schema}; DROP ROLE {schema}"
    link.command(statements, database=link.address.database)
