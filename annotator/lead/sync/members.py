"""Invites people to a hub, shuts them out again, and takes the hub down."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import FileError, HubError, InputError
from annotator.base.files import replacing
from annotator.base.words import listed, quoted
from annotator.hub import invitations, logins, pull_queries, schema
from annotator.hub.address import Address
from annotator.hub.connection import CertificateError, HubConnection, PasswordlessError
from annotator.hub.invitations import Invitation
from annotator.lead.checks.api import Checks
from annotator.lead.core import raters
from annotator.lead.packets import packet_names
from annotator.lead.sync import hub_setup, pull_work, sync_hub
from annotator.model.hub import INVITATION, HubStatus, Invited, Member, Synced
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import hubs, items, ledger, marks
from annotator.store.key.hubs import Login


def _people(study: File, names: Sequence[str], expert: bool) -> list[Rater]:
    if names:
        people = list({(one := raters.ensure(study, name)).id: one for name in names}.values())
    else:
        have = {one.rater for one in hubs.logins(study) if not (one.expert or one.revoked)}
        people = [one for one in open_half.raters(study) if one.active and one.id not in have and not expert]
    if not people:
        raise InputError("No one is named, and no one on the team lacks an invitation. Give the names to invite.")
    if aside := [one.name for one in people if one.id in marks.set_aside(study) and not expert]:
        raise InputError(f"{quoted(aside[0])} is set aside. Take them back first.")
    return people


def _file_for(to: Path, person: Rater, expert: bool) -> Path:
    stem = packet_names.of_rater(person).removesuffix(".packet") + ".expert" * expert
    path = to if to.suffix == INVITATION else to / f"{stem}{INVITATION}"
    if path.exists() and (invitations.read(path).rater, invitations.read(path).expert) != (person.id, expert):
        raise FileError(f"{path} is someone else's invitation. Choose another name or folder.")
    return path


def _synced(study: File, notices: list[str]) -> Synced:
    """What came before is done, whatever becomes of the sync."""
    try:
        return sync_hub.sync(study)
    except (HubError, InputError, FileError) as error:
        notices.append(f"The sync that follows did not finish. {error}")
        return Synced()


def _raters_address(study: File, outside: str | None, verify_tls: bool) -> Address:
    """Work out the address that invitations carry: the one given, the one given last time, or the lead's own."""
    own = hub_setup.address(study)
    if outside:
        return replace(own.seen_from_outside(outside), verify_tls=verify_tls)
    if not verify_tls and own.verify_tls:
        raise InputError(
            "Opting out of the certificate check goes with an address for raters. "
            "Give one, or opt out for the hub's own address with `annotator hub set --no-verify-tls`."
        )
    remembered = Address(**hubs.noted(study, "outside", own.as_record()))
    return replace(remembered, certificate=remembered.certificate or own.certificate)


def _try_as_rater(link: HubConnection, where: Address) -> str:
    """Refuse a server that asks raters for no password. Give a notice of anything else that would stop them."""
    if where.is_loopback:
        return f"The address {where.host} works on this computer only. For others, give the server's own."
    try:
        logins.try_as_member(link, where)
    except PasswordlessError:
        raise
    except CertificateError as error:
        return f"Raters may be unable to connect. {hub_setup.certificate_advice(where, error)}"
    except HubError as error:  # Their address need not work from the lead's network.
        return f"A trial of the raters' address from this computer failed. {error}"
    return ""


def invite(
    study: File, names: Sequence[str], to: Path, expert: bool, outside: str | None, *, verify_tls: bool
) -> Invited:
    """A second invitation for a person ends their first, and leaves their tasks and work as they are."""
    where = _raters_address(study, outside, verify_tls)
    if not items.count(study):
        raise InputError(f"{study.path} has no items to give out. Add some first.")
    Checks(study).require_blind()
    with hub_setup.entered(study) as link:
        trial_notice = _try_as_rater(link, where)
        with study.writing(), link.transaction():
            paths = _admit(study, link, _people(study, names, expert), to, expert, where)
            if outside:
                hubs.note(study, outside=where.as_record())
    notices = [notice for notice in (trial_notice, where.caution) if notice]
    return Invited(tuple(paths), _synced(study, notices), tuple(notices))


def _admit(study: File, link: HubConnection, people: list[Rater], to: Path, expert: bool, where: Address) -> list[Path]:
    """Make each person's login, and the invitation that appears once the study commits."""
    if to.suffix == INVITATION and people[1:]:
        raise InputError("One invitation is for one person. Name a folder for several.")
    number = hubs.noted(study, "invited", 0) + 1
    paths = []
    for person in people:
        login = Login(hubs.add_login(study, person.id, expert), person.id, person.name, expert, False)
        role = login.role(link.schema)
        invitation = Invitation(
            study=open_half.meta(study, "study"),
            rater=person.id,
            name=person.name,
            expert=expert,
            number=number,
            schema=link.schema,
            address=replace(where, user=role, sslmode=where.mode),
            password=secrets.token_urlsafe(24),
            key=hubs.noted(study, "key"),
        )
        paths.append(_file_for(to, person, expert))
        scratch = study.at_commit.enter_context(replacing(paths[-1]))
        scratch.chmod(0o600)
        scratch.write_text(invitation.text, encoding="utf-8")
        logins.admit(link, role, invitation.password, person.id, login.number, expert)
    if not expert:
        team = [rater.id for rater in open_half.raters(study) if rater.active]
        open_half.set_team(study, team + [person.id for person in people])
    hubs.note(study, invited=number)
    ledger.record(study, "hub_invite", raters=[person.name for person in people], as_experts=expert)
    return paths


def revoke(study: File, names: Sequence[str]) -> str:
    """It waits for no sync that is running. What they have sent still counts."""
    hub_setup.address(study)
    people = {(person := raters.named(study, name)).id: person.name for name in names}
    ending = [one for one in hubs.logins(study) if one.rater in people]
    if without := [name for rater, name in people.items() if all(one.rater != rater for one in ending)]:
        raise InputError(f"{quoted(without[0])} was never invited to the hub. See who was with `annotator hub status`.")
    if not ending:
        raise InputError("No one is named. Give the names of those whose logins should end.")
    with hub_setup.connect(study) as link:
        for one in ending:
            logins.lock_out(link, one.role(link.schema))
    with study.writing():
        for one in ending:
            hubs.revoke(study, one.number)
        open_half.set_team(study, [one.id for one in open_half.raters(study) if one.active and one.id not in people])
        ledger.record(study, "hub_revoke", raters=list(people.values()))
    notices = [f"Revoked: {listed(people.values(), 8)}. Their tasks go to others, and what they sent still counts."]
    synced = _synced(study, notices)
    return " ".join(notices + [str(synced)] * synced.is_news)


def status(study: File) -> HubStatus:
    with hub_setup.connect(study) as link, link.transaction():
        schema.version(link)
        counts = pull_queries.counts(link, hubs.noted(study, "pull", 0))
        standing = logins.standing(link)
    members = tuple(
        Member(one.name, one.expert, one.revoked, *standing.get(one.role(link.schema), (0, 0, None)))
        for one in hubs.logins(study)
    )
    return HubStatus(str(link.address), *counts, hubs.noted(study, "batch"), hubs.noted(study, "lease"), members)


def remove(study: File, forget: bool) -> str:
    """Everyone is locked out before the last pull, so that nothing can arrive after it."""
    where = hub_setup.address(study)
    result = Synced()
    said = f"The study no longer uses the hub at {where}. Whatever is still there was left as it is."
    if not forget:
        with hub_setup.entered(study) as link:
            sync_hub.check_turn(study, link)
            with link.transaction():
                roles = logins.every(link)
            for role in roles:
                logins.lock_out(link, role)
            pull_work.pull(study, link, result)
            with link.transaction():
                logins.drop(link)
        said = f"The hub at {where} is gone, with its logins. Work that was never sent can still come back as a return."
    with study.writing():
        hubs.forget(study)
        ledger.record(study, "hub_remove", address=str(where))
    return f"{result} {said}" if result.is_news else said
