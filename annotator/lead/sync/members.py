"""Invites people to a hub, and ends their logins."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.base.errors import FileError, HubError, InputError
from annotator.base.files import move_into_place, scratch_beside
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.hub import invitations, logins
from annotator.hub.address import Address
from annotator.hub.connection import CertificateError, HubConnection, PasswordlessError
from annotator.hub.invitations import Invitation
from annotator.lead.checks.api import Checks
from annotator.lead.core import raters
from annotator.lead.packets import packet_names
from annotator.lead.sync import hub_setup, sync_hub
from annotator.model.hub import INVITATION, Invited, Synced
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import hubs, items, lead_decisions, ledger
from annotator.store.key.hubs import Login


@dataclass(frozen=True, slots=True)
class _InvitationFile:
    """An invitation that is written, and waits for the study and the hub to commit."""

    name: str  # The person's.
    path: Path
    scratch: Path


def _people_to_invite(study: File, names: Sequence[str], expert: bool) -> list[Rater]:
    """Return the named people, who may be new, or else the raters on the team who lack a login."""
    if names:
        named = [raters.ensure(study, name) for name in names]
        people = list({person.id: person for person in named}.values())
    elif expert:
        people = []
    else:
        invited = {login.rater for login in hubs.logins(study) if not (login.expert or login.revoked)}
        people = [rater for rater in open_half.raters(study) if rater.active and rater.id not in invited]
    if not people:
        raise InputError("No one is named, and no one on the team lacks an invitation. Give the names to invite.")
    if not expert:
        set_aside = lead_decisions.set_aside(study)
        for person in people:
            if person.id in set_aside:
                raise InputError(f"{quoted(person.name)} is set aside. Take them back first.")
    return people


def _invitation_path(to: Path, person: Rater, expert: bool) -> Path:
    """Return the path of a person's invitation. Refuse a path that holds someone else's."""
    stem = packet_names.of_rater(person).removesuffix(".packet")
    if expert:
        stem += ".expert"
    path = to if to.suffix == INVITATION else to / f"{stem}{INVITATION}"
    if path.exists():
        existing = invitations.read(path)
        if (existing.rater, existing.expert) != (person.id, expert):
            raise FileError(f"{path} is someone else's invitation. Choose another name or folder.")
    return path


def _try_to_sync(study: File, notices: list[str]) -> Synced:
    """Sync, and report a failure as a notice, since the invitation or revocation before it has succeeded."""
    try:
        return sync_hub.sync(study)
    except (HubError, InputError, FileError) as error:
        notices.append(Message("The sync that follows did not finish. {0}", str(error)))
        return Synced()


def _raters_address(study: File, outside: str | None, verify_tls: bool) -> Address:
    """Work out the address that invitations carry: the one given, the one given last time, or the lead's own."""
    leads_address = hub_setup.address(study)
    if outside:
        return replace(leads_address.seen_from_outside(outside), verify_tls=verify_tls)
    if not verify_tls and leads_address.verify_tls:
        cure = Cure(
            "Give one, or opt out for the hub's own address with `annotator hub set --no-verify-tls`.",
            window="Give one, or opt out for the hub's own address.",
        )
        raise InputError(Message("Opting out of the certificate check goes with an address for raters. {0}", cure))
    remembered = Address(**hubs.get_value(study, "outside", leads_address.as_record()))
    return replace(remembered, certificate=remembered.certificate or leads_address.certificate)


def _try_as_rater(connection: HubConnection, address: Address, *, hashed: bool) -> str:
    """Refuse a server that asks raters for no password. Give a notice of anything else that would stop them."""
    if address.is_loopback:
        return f"The address {address.host} works on this computer only. For others, give the server's own."
    try:
        logins.try_as_member(connection, address, hashed=hashed)
    except PasswordlessError:
        raise
    except CertificateError as error:
        return Message("Raters may be unable to connect. {0}", hub_setup.certificate_advice(address, error))
    except HubError as error:  # Their address need not work from the lead's network.
        return f"A trial of the raters' address from this computer failed. {error}"
    return ""


def invite(
    study: File, names: Sequence[str], to: Path, expert: bool, outside: str | None, *, verify_tls: bool
) -> Invited:
    """Make logins, write their invitations, and sync.

    `outside` is the server's address as raters reach it, where that is not the lead's.
    A second invitation for a person ends their first, and leaves their tasks and work as they are.
    """
    address = _raters_address(study, outside, verify_tls)
    if not items.count(study):
        raise InputError(f"{study.path} has no items to give out. Add some first.")
    Checks(study).require_blind()
    with hub_setup.entered(study) as connection, ExitStack() as cleanup:
        hashed = logins.takes_hashed_passwords(connection)
        trial_notice = _try_as_rater(connection, address, hashed=hashed)
        with study.writing(), connection.transaction():
            people = _people_to_invite(study, names, expert)
            files = _create_logins(study, connection, people, to, expert, address, cleanup, hashed=hashed)
            if outside:
                hubs.set_values(study, outside=address.as_record())
        _place(files)
    notices = [notice for notice in (trial_notice, address.caution) if notice]
    return Invited(tuple(file.path for file in files), _try_to_sync(study, notices), tuple(notices))


def _place(files: list[_InvitationFile]) -> None:
    """Put each invitation in its place. The passwords have changed already, so one that fails holds no other back."""
    failures: dict[str, FileError] = {}
    for file in files:
        try:
            move_into_place(file.scratch, file.path)
        except FileError as error:
            failures[file.name] = error
    if failures:
        sentences = [
            str(next(iter(failures.values()))),
            f"There is no invitation that works for {listed(failures, 8)}. Invite them again by name.",
        ]
        if len(failures) < len(files):
            sentences.append("The other invitations were written.")
        raise FileError(joined(sentences))


def _create_logins(
    study: File,
    connection: HubConnection,
    people: list[Rater],
    to: Path,
    expert: bool,
    address: Address,
    cleanup: ExitStack,
    *,
    hashed: bool,
) -> list[_InvitationFile]:
    """Make each person's login, and write their invitation to a scratch file that lasts until `cleanup` closes."""
    if to.suffix == INVITATION and len(people) > 1:
        raise InputError("One invitation is for one person. Name a folder for several.")
    number = hubs.get_value(study, "invited", 0) + 1
    files = []
    for person in people:
        login = Login(hubs.add_login(study, person.id, expert), person.id, person.name, expert, revoked=False)
        role = login.role(connection.schema)
        invitation = Invitation(
            study=open_half.meta(study, "study"),
            rater=person.id,
            name=person.name,
            expert=expert,
            number=number,
            schema=connection.schema,
            address=replace(address, user=role, sslmode=address.mode),
            password=secrets.token_urlsafe(24),
            key=hubs.get_value(study, "key"),
        )
        path = _invitation_path(to, person, expert)
        scratch = cleanup.enter_context(scratch_beside(path))
        files.append(_InvitationFile(person.name, path, scratch))
        scratch.chmod(0o600)
        scratch.write_text(invitation.text, encoding="utf-8")
        logins.admit(connection, role, invitation.password, person.id, login.number, expert, hashed=hashed)
    if not expert:
        team = [rater.id for rater in open_half.raters(study) if rater.active]
        open_half.set_team(study, team + [person.id for person in people])
    hubs.set_values(study, invited=number)
    ledger.record(study, "hub_invite", raters=[person.name for person in people], as_experts=expert)
    return files


def revoke(study: File, names: Sequence[str]) -> str:
    """End people's logins, without waiting for a sync that is running. What they have sent still counts."""
    hub_setup.address(study)  # This refuses a study without a hub.
    named = [raters.named(study, name) for name in names]
    people = {person.id: person.name for person in named}
    to_revoke = [login for login in hubs.logins(study) if login.rater in people]
    invited = {login.rater for login in to_revoke}
    for rater_id, name in people.items():
        if rater_id not in invited:
            cure = Cure("See who was with `annotator hub status`.", window="")
            raise InputError(joined([f"{quoted(name)} was never invited to the hub.", cure]))
    if not to_revoke:
        raise InputError("No one is named. Give the names of those whose logins should end.")
    with hub_setup.connect(study) as connection:
        for login in to_revoke:
            logins.lock_out(connection, login.role(connection.schema))
    with study.writing():
        for login in to_revoke:
            hubs.revoke(study, login.number)
        team = [rater.id for rater in open_half.raters(study) if rater.active and rater.id not in people]
        open_half.set_team(study, team)
        ledger.record(study, "hub_revoke", raters=list(people.values()))
    notices = [f"Revoked: {listed(people.values(), 8)}. Their tasks go to others, and what they sent still counts."]
    synced = _try_to_sync(study, notices)
    if synced.is_news:
        notices.append(str(synced))
    return joined(notices)
