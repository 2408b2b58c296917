"""Where a hub is, and how the connection to it is checked. An address holds no password."""

import ipaddress
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from annotator.base.errors import InputError
from annotator.base.files import unreadable

_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_OPTIONS = ("host", "hostaddr", "port", "user", "password", "sslmode", "sslrootcert", "channel_binding")
_MOST_CERTIFICATE_BYTES = 2**20
# No message quotes the URL, which may have a password anywhere if it is mistyped.
_UNREADABLE_URL = (
    "The hub's URL cannot be read. Write it as postgresql://USER@HOST:5432/DATABASE, "
    "and leave the password out if it has signs such as / ? # or @."
)


def _is_this_computer(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost" or host.startswith("/")


def _read_certificate(name: str) -> str:
    """Return the PEM text of the file that `sslrootcert` names, or "" for the system's own roots."""
    import ssl  # Here, so that a rater's start does not wait for it.

    if name in ("", "system"):
        return ""
    path = Path(name).expanduser()
    try:
        with path.open("rb") as file:
            text = file.read(_MOST_CERTIFICATE_BYTES).decode("utf-8-sig")
        ssl.create_default_context(cadata=text)
    except (ssl.SSLError, ValueError, TypeError):
        text = ""
    except OSError as error:
        raise unreadable(path, error) from error
    if not text or "PRIVATE KEY" in text:
        raise InputError(f"{path} is not a file of certificates alone. Name the server's root certificate, as PEM.")
    return text


def _url_options(url: str) -> dict[str, str]:
    """Return the parts of a URL and the options of its query, under libpq's names."""
    try:
        parts = urlsplit(url.strip())
        from_parts = {"host": parts.hostname, "port": str(parts.port or ""), "database": parts.path[1:]}
        from_parts |= {"user": parts.username, "password": parts.password}
    except ValueError:
        raise InputError(_UNREADABLE_URL) from None
    if parts.scheme not in ("postgresql", "postgres") or parts.fragment or "@" in parts.path:
        raise InputError(_UNREADABLE_URL)
    from_query = dict(parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True))
    if from_query.keys() - _OPTIONS:
        raise InputError(f"The hub's URL has an option that is not used here. Keep only: {', '.join(_OPTIONS)}.")
    return {name: unquote(value) for name, value in from_parts.items() if value} | from_query


@dataclass(frozen=True, slots=True)
class Address:
    """A PostgreSQL server, a database and a login on it, and how the server's identity is checked."""

    host: str
    database: str
    user: str
    port: str = "5432"
    hostaddr: str = ""
    sslmode: str = ""  # As the URL gave it. `mode` is what a connection uses.
    certificate: str = ""  # The roots to trust, as PEM. Without any, the usual public ones.
    channel_binding: str = ""
    # Left out of the repr, under which passwords are kept.
    verify_tls: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        texts = (self.host, self.database, self.user, self.port, self.hostaddr, self.sslmode, self.channel_binding)
        if not all(isinstance(text, str) and text.isprintable() for text in texts):
            raise InputError(_UNREADABLE_URL)
        if not isinstance(self.certificate, str) or not isinstance(self.verify_tls, bool):
            raise InputError(_UNREADABLE_URL)
        if not (self.host and self.database and self.user and self.port.isdigit()):
            raise InputError(_UNREADABLE_URL)
        if "," in self.host + self.hostaddr:
            raise InputError("The hub's URL names several hosts. Give one: that of the primary server.")
        if self.sslmode not in ("", *_MODES):
            raise InputError(f"The hub's URL has an unknown sslmode. Give one of: {', '.join(_MODES)}.")

    @classmethod
    def _from_options(cls, options: Mapping[str, str]) -> Self:
        values: dict[str, Any] = {"host": "", "database": "", "user": ""}
        values["certificate"] = _read_certificate(options.get("sslrootcert", ""))
        values.update({name: value for name, value in options.items() if name not in ("password", "sslrootcert")})
        return cls(**values)

    @classmethod
    def parse(cls, url: str) -> tuple[Self, str]:
        """Return the address in a URL, and apart from it the password, if the URL has one."""
        options = _url_options(url)
        return cls._from_options(options), options.get("password", "")

    def seen_from_outside(self, where: str) -> "Address":
        """Return the address by which raters reach the same database, given a host, a host and port, or a URL."""
        options = _url_options(where if "://" in where else f"postgresql://{where.strip()}")
        outside = self._from_options({"database": self.database, "port": self.port} | options | {"user": self.user})
        return replace(outside, certificate=outside.certificate or self.certificate)

    @property
    def is_loopback(self) -> bool:
        """Tell whether the server is on this computer."""
        return _is_this_computer(self.host) and _is_this_computer(self.hostaddr or self.host)

    @property
    def is_unverified(self) -> bool:
        """Tell whether the lead has opted out of the certificate check for a server on another computer."""
        return not (self.verify_tls or self.is_loopback)

    @property
    def mode(self) -> str:
        """Give libpq's sslmode. Providers put weak ones in their URLs, so a URL alone never weakens the check."""
        if self.is_loopback:
            return self.sslmode or "prefer"
        if self.verify_tls:
            return "verify-full"
        return self.sslmode if self.sslmode in ("disable", "verify-ca") else "require"

    @property
    def caution(self) -> str:
        """A warning for the lead if the server is not verified, and else ""."""
        if not self.is_unverified:
            return ""
        return (
            f"As you chose, the identity of {self.host} is not verified, "
            "so others on the way could read or change items and judgments."
        )

    def as_record(self) -> dict[str, Any]:
        """Give the address as a study or an invitation stores it. Only an opt-out is written down."""
        record = asdict(self)
        if self.verify_tls:
            del record["verify_tls"]
        return record

    @property
    def server(self) -> str:
        """The host and the port."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.server}/{self.database}"
