"""`study.hub`: a PostgreSQL database through which a large team works live."""

from collections.abc import Iterable
from pathlib import Path

from annotator.base.files import PathLike
from annotator.hub import passwords
from annotator.lead.sync import hub_setup, members, sync_hub
from annotator.model.hub import BATCH, LEASE_MINUTES, HubStatus, Invited, Synced
from annotator.store.file import File
from annotator.store.key import hubs


def _names(given: Iterable[str] | str) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)


class Hub:
    def __init__(self, file: File) -> None:
        self._file = file

    @property
    def address(self) -> str | None:
        """As host:port/database, if the study has a hub."""
        return str(hub_setup.address(self._file)) if hubs.exists(self._file) else None

    @property
    def known_here(self) -> bool:
        """Whether this user set the hub up, or has used `set` on it. Only then does the window sync by itself."""
        return passwords.is_known(hub_setup.address(self._file))

    @property
    def unverified(self) -> bool:
        """Tell whether the study has a hub whose certificate the lead chose not to verify."""
        return hubs.exists(self._file) and hub_setup.address(self._file).is_unverified

    @property
    def folder(self) -> Path:
        """Where invitations go, unless another place is named."""
        path = self._file.path.absolute()
        return path.with_name(f"{path.stem}-invitations")

    def init(
        self,
        url: str,
        *,
        password: str = "",
        batch: int = BATCH,
        lease_minutes: float = LEASE_MINUTES,
        verify_tls: bool = True,
    ) -> str:
        """Sets the hub up. The password is kept in the user's own folder, and never in the study."""
        return hub_setup.init(self._file, url, password, batch, lease_minutes, verify_tls=verify_tls)

    def set(
        self,
        *,
        url: str | None = None,
        password: str = "",
        batch: int | None = None,
        lease_minutes: float | None = None,
        verify_tls: bool | None = None,
    ) -> str:
        """Change those that are given. A new URL is verified unless `verify_tls` is False."""
        return hub_setup.change(self._file, url, password, batch, lease_minutes, verify_tls=verify_tls)

    def invite(
        self,
        names: Iterable[str] | str = (),
        to: PathLike | None = None,
        *,
        expert: bool = False,
        address: str | None = None,
        verify_tls: bool = True,
    ) -> Invited:
        """Writes an invitation for each name, or for all on the team who lack one, and syncs.

        `address` is how they reach the server, if not as the lead does. It holds for later invitations too,
        and so does its `verify_tls`.
        """
        target = self.folder if to is None else Path(to)
        return members.invite(self._file, _names(names), target, expert, address, verify_tls=verify_tls)

    def revoke(self, names: Iterable[str] | str) -> str:
        """Ends their logins at once, and takes them off the team."""
        return members.revoke(self._file, _names(names))

    def sync(self, *, afresh: bool = False) -> Synced:
        """Pulls work and pushes what is due. `afresh` reads all work again, and makes the hub follow this copy."""
        return sync_hub.sync(self._file, afresh=afresh)

    def status(self) -> HubStatus:
        return members.status(self._file)

    def remove(self, *, forget: bool = False) -> str:
        """Pulls the last work, and deletes the hub with its logins. To `forget` one that is gone asks no server."""
        return members.remove(self._file, forget)
