"""`study.hub`: a PostgreSQL database through which a large team works live."""

from collections.abc import Iterable
from pathlib import Path

from annotator.base.files import PathLike
from annotator.base.messages import joined
from annotator.base.progress import to_the_end
from annotator.hub import logins, passwords, pull_queries, schema
from annotator.hub.system_keyring import SERVICE
from annotator.lead.sync import hub_setup, members, pull_work, sync_hub
from annotator.model.hub import BATCH, LEASE_MINUTES, HubStatus, Invited, Member, Synced
from annotator.store.file import File
from annotator.store.key import hubs, ledger


def _names(names: Iterable[str] | str) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names)


class Hub:
    """Sets up a study's hub, invites people to it, syncs with it, and takes it down."""

    def __init__(self, file: File) -> None:
        self._file = file

    @property
    def address(self) -> str | None:
        """The address as host:port/database, if the study has a hub."""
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
        """Set the hub up, and return a message. The password is kept on this computer, never in the study."""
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
        """Change the hub's URL, password, batch size or lease. A new URL is verified unless `verify_tls` is False."""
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
        """Write an invitation for each name, or for all on the team who lack one, and sync.

        `address` is how they reach the server, if not as the lead does. It holds for later invitations too, and so does
        its `verify_tls`.
        """
        target = self.folder if to is None else Path(to)
        return members.invite(self._file, _names(names), target, expert, address, verify_tls=verify_tls)

    def revoke(self, names: Iterable[str] | str) -> str:
        """End these people's logins at once, and take them off the team."""
        return members.revoke(self._file, _names(names))

    def sync(self, *, afresh: bool = False) -> Synced:
        """Pull work and push what is due. `afresh` reads all work again, and makes the hub follow this copy."""
        return sync_hub.sync(self._file, afresh=afresh)

    def status(self) -> HubStatus:
        """Ask the hub how its pool and each of its members stand."""
        study = self._file
        with hub_setup.connect(study) as link, link.transaction():
            schema.version(link)
            free, claimed, stranded, unpulled = pull_queries.counts(link, hubs.get_value(study, "pull", 0))
            standing = logins.standing(link)
        people = []
        for login in hubs.logins(study):
            holds, sent, last_heard = standing.get(login.role(link.schema), (0, 0, None))
            people.append(
                Member(login.name, login.expert, login.revoked, holds=holds, sent=sent, last_heard=last_heard)
            )
        return HubStatus(
            address=str(link.address),
            free=free,
            claimed=claimed,
            stranded=stranded,
            unpulled=unpulled,
            batch=hubs.get_value(study, "batch"),
            lease_minutes=hubs.get_value(study, "lease"),
            members=tuple(people),
        )

    def remove(self, *, forget: bool = False) -> str:
        """Pull the last work, and delete the hub with its logins. To `forget` one that is gone asks no server."""
        study = self._file
        where = hub_setup.address(study)
        schema_name = hubs.get_value(study, "schema")
        result = Synced()
        if forget:
            message = f"The study no longer uses the hub at {where}. Whatever is still there was left as it is."
        else:
            self._take_down(result)
            message = (
                f"The hub at {where} is gone, with its logins. "
                "Work that was never sent can still come back as a return."
            )
        with study.writing():
            hubs.forget(study)
            ledger.record(study, "hub_remove", address=str(where))
        with to_the_end():
            if not passwords.forget(where, schema_name):
                message += f" Its password could not be deleted. Look for “{SERVICE}” in the system's keyring."
        return joined([str(result), message]) if result.is_news else message

    def _take_down(self, result: Synced) -> None:
        """Delete the hub on the server. Everyone is locked out before the last pull, so nothing can arrive after it."""
        with hub_setup.entered(self._file) as link:
            sync_hub.check_turn(self._file, link)
            with link.transaction():
                roles = logins.every(link)
            for role in roles:
                logins.lock_out(link, role)
            pull_work.pull(self._file, link, result)
            with link.transaction():
                logins.drop(link)
