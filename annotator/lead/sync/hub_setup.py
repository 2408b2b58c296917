"""Sets a study's hub up, finds it again, and changes how it is reached and run."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from annotator.base.errors import HubError, InputError, LoginError
from annotator.base.messages import Cure, Message
from annotator.base.words import quoted
from annotator.formats import encryption
from annotator.hub import logins, passwords, schema
from annotator.hub.address import Address
from annotator.hub.connection import CertificateError, HubConnection
from annotator.lead.packets import packet_options
from annotator.model.hub import MOST_BATCH, MOST_LEASE_MINUTES
from annotator.store.file import File
from annotator.store.key import hubs, ledger, seats


def address(study: File) -> Address:
    """Return the address of the study's hub, and refuse a study that has none."""
    if not hubs.exists(study):
        cure = Cure("Set one up with `annotator hub init`.", window="Set one up under Team > Hub.")
        raise InputError(Message("{0} has no hub. {1}", study.path, cure))
    return Address(**hubs.get_value(study, "address"))


def certificate_advice(where: Address, error: CertificateError) -> str:
    """Tell the lead why a server's certificate was refused, and the ways on."""
    if "support SSL" in error.cause:
        cure = "Turn TLS on at the server. To go without it, add sslmode=disable to the URL and opt out of the check"
    elif "does not match" in error.cause:
        cure = "Use the host name that its certificate has. To go without the check, opt out of it"
    else:
        cure = (
            "If its provider signs its own certificates, download their root certificate and add sslrootcert=FILE "
            "to the URL's options. To go without the check, opt out of it"
        )
    opt_out = Cure(
        "--no-verify-tls, or “Do not verify the server’s certificate” in the window",
        window="“Do not verify the server’s certificate”",
    )
    return Message(
        "The hub at {0} could not prove who it is ({1}), so nothing was sent to it. {2}: {3}.",
        where.server,
        error.cause,
        cure,
        opt_out,
    )


def _connect_to(where: Address, password: str, schema_name: str, *, is_known: bool = True) -> HubConnection:
    try:
        return HubConnection(where, password, schema_name, is_known=is_known)
    except CertificateError as error:
        raise HubError(certificate_advice(where, error)) from None


def connect(study: File) -> HubConnection:
    """Connect to the study's hub as the lead, with the stored password."""
    where = address(study)
    schema_name = hubs.get_value(study, "schema")
    password = passwords.kept(where)
    passwords.note_use(where, schema_name)
    try:
        return _connect_to(where, password, schema_name, is_known=passwords.is_known(where))
    except LoginError:
        if password or not passwords.is_in_keyring(where):
            raise
    raise LoginError(
        f"The system's keyring did not give the password for {where}. Unlock the keyring, or give the password again."
    )


@contextmanager
def entered(study: File) -> Iterator[HubConnection]:
    """Connect to the hub, and keep anyone else from syncing or changing it while the block runs."""
    with connect(study) as link:
        logins.enter(link)
        yield link


def _check_rules(batch: object, lease_minutes: object) -> None:
    if type(batch) is not int or not 1 <= batch <= MOST_BATCH:
        raise InputError(f"{quoted(batch)} is no size for a batch. Give a whole number from 1 to {MOST_BATCH:,}.")
    if not isinstance(lease_minutes, int | float) or not 0 < lease_minutes <= MOST_LEASE_MINUTES:
        raise InputError(
            f"{quoted(lease_minutes)} is no length for a lease. Give minutes, up to {MOST_LEASE_MINUTES:,.0f}."
        )


def init(study: File, url: str, password: str, batch: int, lease_minutes: float, *, verify_tls: bool) -> str:
    """Create a hub on the server, record it in the study, and return a message for the lead."""
    _check_rules(batch, lease_minutes)
    where, url_password = Address.parse(url)
    where = replace(where, verify_tls=verify_tls)
    if hubs.exists(study):
        raise InputError(f"{study.path} has a hub already, at {address(study)}. Remove that one first.")
    if seats.lines(study):
        raise InputError("Anonymous raters hold fixed shares of the tasks, and a hub has one pool. Send them packets.")
    schema_name = f"annotator_{secrets.token_hex(5)}"
    password = password or url_password or passwords.kept(where)
    with _connect_to(where, password, schema_name) as link, study.writing(), link.transaction():
        logins.create(link, batch, lease_minutes)
        passwords.keep(where, password)
        passwords.note_use(where, schema_name)
        hubs.set_values(
            study,
            schema=schema_name,
            address=where.as_record(),
            key=encryption.new_key(),
            batch=batch,
            lease=lease_minutes,
        )
        ledger.record(study, "hub_init", address=str(where))
    sentences = [f"The hub is set up at {where}. Invite raters next."]
    if where.caution:
        sentences.append(where.caution)
    if packet_options.passphrase(study):
        sentences.append("Seals are for files: whoever runs the server can read the items.")
    return " ".join(sentences)


def _kept_password(old: Address, new: Address) -> str:
    """Find the password for a new address. The old one's serves if only the way of checking the server differs."""
    is_same_login = (str(old), old.hostaddr, old.user) == (str(new), new.hostaddr, new.user)
    if is_same_login and not passwords.is_known(new):
        return passwords.kept(old)
    return passwords.kept(new)


def change(
    study: File,
    url: str | None,
    password: str,
    batch: int | None,
    lease_minutes: float | None,
    *,
    verify_tls: bool | None,
) -> str:
    """Change the hub's address or rules, and return a message for the lead.

    A new URL or password is tried before it is kept. A new batch or lease holds from the next sync.
    """
    if url is None:
        where = address(study)
        url_password = ""
    else:
        where, url_password = Address.parse(url)
    if verify_tls is not None:
        where = replace(where, verify_tls=verify_tls)
    moved = where != address(study)
    rules = {
        "batch": hubs.get_value(study, "batch") if batch is None else batch,
        "lease": hubs.get_value(study, "lease") if lease_minutes is None else lease_minutes,
    }
    _check_rules(rules["batch"], rules["lease"])
    if password or url_password or moved or not passwords.is_known(where):
        password = password or url_password or _kept_password(address(study), where)
        with _connect_to(where, password, hubs.get_value(study, "schema")) as link, link.transaction():
            schema.version(link)
        passwords.keep(where, password)
    passwords.note_use(where, hubs.get_value(study, "schema"))
    if moved or any(hubs.get_value(study, key) != value for key, value in rules.items()):
        with study.writing():
            hubs.set_values(study, address=where.as_record(), **rules)
            ledger.record(study, "hub_set", address=str(where), **rules)
    message = (
        f"The hub is at {where}. A batch has {rules['batch']:,} tasks, and a lease lasts {rules['lease']:g} minutes."
    )
    if moved and hubs.logins(study):
        message += (
            " Invitations that are out keep the old address and its checks. Invite people again to change theirs."
        )
    return f"{message} {where.caution}".strip()
