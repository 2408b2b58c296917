"""One connection to a hub, whose failures become errors that a user can act on."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from annotator.base.errors import HubError, LoginError, OfflineError
from annotator.base.messages import Message, joined
from annotator.hub import root_certificates
from annotator.hub.address import Address

if TYPE_CHECKING:
    import psycopg

# A line that goes dead is noticed within half a minute, wherever the system lets that be set.
_TIMEOUTS = {
    "connect_timeout": 8,
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
# A failure to connect carries no code, only the server's words.
_REFUSED = re.compile(
    r"authentication.failed|no.password.supplied|not.permitted.to.log.in|role.\S+.does.not.exist|denied.for.database"
)
# Other refusals that may name the login. The name of pg_hba.conf is the same in every language.
_NOT_THE_LOGIN = re.compile(r"pg_hba\.conf|too.many.connections|database.\S+.does.not.exist")
_UNREADABLE_ROOTS = re.compile(r"root.certificate.file")
_WEAK_METHOD = re.compile(r"method.requirement.*(cleartext|hashed).password")
_NO_PASSWORD_METHOD = re.compile(r"method.requirement")
_NO_RIGHTS = "42501"
_NO_TABLE = "42P01"
_NO_FUNCTION = "42883"
_DEADLOCK = "40P01"
_LOCKED = "55P03"


class Deadlock(OfflineError):
    """Two transactions crossed, and this one was rolled back. It can be tried again at once."""


class UnclearRefusal(LoginError):
    """The server refused a login in words that are not understood. It may only have too many connections."""

    def __init__(self, address: Address, cause: str) -> None:
        super().__init__(joined([_login_refused(address), f"({cause})"]))
        self.as_outage = _unreachable(address, cause)


class CertificateError(HubError):
    """The server's certificate failed the check, or the server has no TLS."""

    def __init__(self, address: Address, cause: str) -> None:
        super().__init__(
            Message(
                "The hub at {0} could not prove who it is ({1}), so nothing was sent to it. Your work is kept on "
                "this computer. Ask the lead to check the server's certificate and invite you again.",
                address.server,
                cause,
            )
        )
        self.cause = cause


class PasswordlessError(HubError):
    """The server lets a rater's login in without its password."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            Message(
                "The server at {0} lets raters in without their passwords, so anyone could use their logins. "
                "Nothing was sent to it. Whoever runs it must require scram-sha-256 in pg_hba.conf.",
                address.server,
            )
        )


def _cause(error: Exception | str) -> str:
    """Return the server's or the system's own reason for a failure, without libpq's framing."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^(- host: .*?: (?=connection))?(connection.*?(failed|bad):\s+)*(FATAL:\s+)?", "", line).rstrip(".")


def _allowed_authentication(address: Address, *, is_member: bool, is_known: bool) -> str:
    """Give libpq's require_auth: the ways of logging in that the server may ask for. Empty allows all."""
    # SCRAM alone does not reveal the password to a server that is not the one it claims to be.
    may_reveal = is_known and not address.is_unverified
    if is_member and not address.is_loopback:
        return "scram-sha-256,md5,password" if may_reveal else "scram-sha-256"
    return "" if may_reveal else "!password,!md5"


def _connect(address: Address, password: str, require_auth: str) -> "psycopg.Connection[Any]":
    try:
        import certifi
        import psycopg
    except ImportError:
        raise HubError(
            Message("A hub needs the package psycopg. Install Annotator with its extra: annotator[hub].")
        ) from None

    # Empty values are passed too: libpq fills what is left out from PG* variables and service files.
    options: dict[str, Any] = {
        "host": address.host,
        "hostaddr": address.hostaddr,
        "port": address.port,
        "dbname": address.database,
        "user": address.user,
        "sslmode": address.mode,
        "ssl_min_protocol_version": "TLSv1.2",
        "gssencmode": "disable",
        "client_encoding": "UTF8",
        **_TIMEOUTS,
    }
    # These the user's own settings may supply, since they can only add to the checks.
    optional = {"password": password, "channel_binding": address.channel_binding, "require_auth": require_auth}
    options |= {name: value for name, value in optional.items() if value}
    with root_certificates.file_for(address, certifi.where()) as roots:
        if roots:
            options["sslrootcert"] = roots
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, application_name="annotator", **options)
        except psycopg.Error as error:
            report = str(error)
    raise _refusal(address, report)


def _login_refused(address: Address) -> Message:
    return Message(
        "The server at {0} refused the login {1}. Check its name and its password.", address.server, address.user
    )


def _server_names_login(line: str, login: str) -> bool:
    """Tell whether a line of libpq's report has a message of the server's about this login, in any language."""
    _, _, servers_words = line.partition(":  ")  # libpq puts two spaces after the server's word for FATAL.
    return bool(re.search(rf"(?<![\w.-]){re.escape(login)}(?![\w.-])", servers_words, re.ASCII))


def _refusal(address: Address, report: str) -> HubError:
    """Explain a failure to connect. libpq's report has a line for each of the host's addresses that it tried."""
    for line in report.splitlines():
        cause = _cause(line)
        if _WEAK_METHOD.search(cause):
            return HubError(
                Message(
                    "The server at {0} is not verified, and asked for the password in a form that would reveal it, so "
                    "it was not sent. Whoever runs it must require scram-sha-256 in pg_hba.conf.",
                    address.server,
                )
            )
        if _NO_PASSWORD_METHOD.search(cause):
            return PasswordlessError(address)
        if _REFUSED.search(cause):
            return LoginError(_login_refused(address))
        if _server_names_login(line, address.user) and not _NOT_THE_LOGIN.search(cause):
            return UnclearRefusal(address, cause)
        if _UNREADABLE_ROOTS.search(cause):
            return root_certificates.unusable(cause)
        if re.search(r"certificate|support.SSL", cause):
            return CertificateError(address, cause)
    return _unreachable(address, _cause(report))


def _unreachable(address: Address, cause: str) -> OfflineError:
    return OfflineError(
        Message("The hub at {0} cannot be reached ({1}). Nothing is lost: try again later.", address.server, cause)
    )


class HubConnection:
    """A connection to the schema of one hub. As a context manager, it closes at the end of the block."""

    def __init__(self, address: Address, password: str, schema: str, *, is_known: bool = True) -> None:
        """Connect. An address is not known if it stands in a study that someone else set up."""
        self.address = address
        self.schema = schema
        is_member = address.user.startswith(f"{schema}_")  # As every login that a hub makes is named.
        require_auth = _allowed_authentication(address, is_member=is_member, is_known=is_known)
        self._connection = _connect(address, password, require_auth)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @property
    def server_version(self) -> int:
        """PostgreSQL's major version."""
        return self._connection.info.server_version // 10_000

    def _explain(self, error: "psycopg.Error") -> HubError:
        code = error.sqlstate or ""
        cause = _cause(error)
        if code in (_NO_RIGHTS, _NO_TABLE, _NO_FUNCTION):  # What lies in a schema that is barred seems not to exist.
            return LoginError(
                Message(
                    "The login {0} finds no hub at {1} that it may use ({2}). Check the address and the login.",
                    self.address.user,
                    self.address.server,
                    cause,
                )
            )
        if not code or code.startswith(("08", "57")):
            return _unreachable(self.address, cause)
        if code == _LOCKED:
            cause = Message("another sync is still running")
        error_type = Deadlock if code == _DEADLOCK else OfflineError
        return error_type(
            Message(
                "The hub at {0} could not do its part ({1}). Nothing is lost: try again.", self.address.server, cause
            )
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import psycopg

        try:
            yield
        except psycopg.Error as error:
            raise self._explain(error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block as one transaction, or as a savepoint inside another.

        The search path is set each time, so that a pooler may change the connection.
        """
        with self._explained(), self._connection.transaction():
            self.command("SET LOCAL search_path = {schema}, pg_temp; SET LOCAL synchronous_commit = on")
            yield

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """Run a statement and return all its rows, if it has any."""
        with self._explained():
            cursor = self._connection.execute(sql, parameters or None, binary=True)
            return cursor.fetchall() if cursor.description else []

    def value(self, sql: str, *parameters: object) -> Any:
        """Run a query and return the first column of its first row, or None if it has no row."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def command(self, text: str, texts: Mapping[str, str] | None = None, /, **names: str) -> None:
        """Run statements that take no parameters. `names` are quoted as identifiers, and `texts` as strings."""
        from psycopg import sql

        quoted: dict[str, sql.Composable] = {key: sql.Literal(literal) for key, literal in (texts or {}).items()}
        quoted |= {key: sql.Identifier(name) for key, name in (names | {"schema": self.schema}).items()}
        with self._explained():
            self._connection.execute(sql.SQL(text).format(**quoted))

    def verifier(self, login: str, password: str) -> str:
        """Return what the server stores of a password.

        Sent in its place, it keeps the password out of the server's log.
        """
        return self._connection.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()
