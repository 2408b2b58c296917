"""Commands for a live hub on PostgreSQL."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import click

from annotator.base.errors import FileError, HubError, LeakError, LoginError
from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import PATH, CommandWithExample, command, json_option, open_study, study_argument
from annotator.cli.packets import ask_passphrase
from annotator.model.hub import BATCH, LEASE_MINUTES, Invited
from annotator.study import Study

T = TypeVar("T")
_WATCH_SECONDS = 3.0  # Between two syncs of --watch.
_BATCH_HELP = "The most tasks that a rater claims at once."
_LEASE_HELP = "How long an inactive rater keeps tasks."
_NO_VERIFY_HELP = "Do not verify the server's certificate. Others on the way could then read items and judgments."
_PASSWORD_IN_URL = re.compile(r"://[^/@]*:[^/@]+@|[?&]password=")
_names_argument = click.argument("names", metavar="NAME...", nargs=-1)


def _split_names(names: tuple[str, ...]) -> list[str]:
    return [name for argument in names for name in argument.split(",")]


def _url(argument: str) -> str:
    """Read the URL from a hidden prompt or standard input if the argument is `-`, since it may hold a password."""
    if argument == "-":
        return ask_passphrase("URL of the database").strip()
    if _PASSWORD_IN_URL.search(argument):
        printing.say(
            "The password in this URL may now be in your shell's history. Give - for the URL to paste it at a prompt.",
            aside=True,
        )
    return argument


def _with_password_retry(attempt: Callable[[], T], retry: Callable[[str], T]) -> T:
    """Return what `attempt` gives. At a terminal, a login that is refused gets one `retry` with a typed password."""
    try:
        return attempt()
    except LoginError as error:
        if not sys.stdin.isatty():
            raise
        printing.say(error, aside=True)
    return retry(ask_passphrase("Password"))


def _logged_in(study: Study, action: Callable[[], T]) -> T:
    """Run an action on the hub. If the login is refused, ask for the password, store it, and run it again."""

    def retry(password: str) -> T:
        study.hub.set(password=password)
        return action()

    return _with_password_retry(action, retry)


@command("annotator hub init answers.study -\nannotator hub init answers.study postgresql://lead@localhost/annotator")
@study_argument
@click.argument("url")
@click.option("--batch", type=int, default=BATCH, show_default=True, metavar="N", help=_BATCH_HELP)
@click.option("--lease", type=float, default=LEASE_MINUTES, show_default=True, metavar="MINUTES", help=_LEASE_HELP)
@click.option("--no-verify-tls", is_flag=True, help=_NO_VERIFY_HELP)
def init(path: Path, url: str, batch: int, lease: float, no_verify_tls: bool) -> None:
    """Set a hub up, with a role that may create roles. Give - for the URL to paste it at a hidden prompt."""
    with open_study(path) as study:
        url = _url(url)

        def set_up(password: str = "") -> str:
            return study.hub.init(
                url, password=password, batch=batch, lease_minutes=lease, verify_tls=not no_verify_tls
            )

        printing.say(_with_password_retry(set_up, set_up))


@command("annotator hub invite answers.study r1 r2 r3\nannotator hub invite answers.study expert-1 --expert -o outbox/")
@study_argument
@_names_argument
@click.option("--expert", is_flag=True, help="Invite them as experts, who get cases and no tasks.")
@click.option("-o", "--output", type=PATH, help="A folder, or one .invitation file. Without it, beside the study.")
@click.option("--address", metavar="HOST", help="How they reach the server, if not as you do: a host, or a URL.")
@click.option("--no-verify-tls", is_flag=True, help="With --address: they do not verify the server's certificate.")
def invite(
    path: Path, names: tuple[str, ...], expert: bool, output: Path | None, address: str | None, no_verify_tls: bool
) -> None:
    """Make logins and invitation files. With no name, for all on the team who lack one."""
    with open_study(path) as study:

        def write_invitations() -> Invited:
            return study.hub.invite(
                _split_names(names), output, expert=expert, address=address, verify_tls=not no_verify_tls
            )

        printing.say(_logged_in(study, write_invitations))


@command("annotator hub revoke answers.study r3")
@study_argument
@_names_argument
def revoke(path: Path, names: tuple[str, ...]) -> None:
    """Revoke logins at once."""
    with open_study(path) as study:
        printing.say(_logged_in(study, lambda: study.hub.revoke(_split_names(names))))


def _watch(study: Study) -> None:
    """Sync for ever, and print what is new. An error is printed once, however long it lasts."""
    last_error = ""
    while True:
        try:
            synced = study.hub.sync()
            if synced.is_news or last_error:
                printing.say(f"{time.strftime('%H:%M:%S')} {synced}")
                sys.stdout.flush()
            last_error = ""
        except (HubError, FileError, LeakError) as error:  # Each can pass, or be mended meanwhile.
            if str(error) != last_error:
                last_error = str(error)
                printing.say(last_error, aside=True)
        study.backups.keep_up()
        time.sleep(_WATCH_SECONDS)


@command("annotator hub sync answers.study\nannotator hub sync answers.study --watch")
@study_argument
@click.option("--watch", is_flag=True, help="Go on syncing every few seconds, until Ctrl+C.")
@click.option("--afresh", is_flag=True, help="Read all work again, and make the hub follow this copy of the study.")
def sync(path: Path, watch: bool, afresh: bool) -> None:
    """Pull judgments and rulings, and push what is due."""
    with open_study(path) as study:
        synced = _logged_in(study, lambda: study.hub.sync(afresh=afresh))
        printing.say(synced)
        if warning := study.hub.status().warning:
            printing.say(warning, aside=True)
        if not watch:
            raise click.exceptions.Exit(int(bool(synced.refused)))
        printing.say(f"Syncing with {study.hub.address}. Ctrl+C stops.", aside=True)
        sys.stdout.flush()
        try:
            _watch(study)
        except KeyboardInterrupt:
            return


@command("annotator hub status answers.study")
@study_argument
@json_option
def status(path: Path, as_json: bool) -> None:
    """Show the pool, and what each login holds and has sent."""
    with open_study(path) as study:
        state = _logged_in(study, study.hub.status)
    last_heard = {
        member: member.last_heard and member.last_heard.astimezone().isoformat(timespec="seconds")
        for member in state.members
    }
    if as_json:
        members = [asdict(member) | {"last_heard": when} for member, when in last_heard.items()]
        printing.as_json(asdict(state) | {"members": members})
        return
    printing.say(f"{state.address}: {count(state.free, 'task')} free, {state.claimed:,} claimed.")
    rows = [
        (
            member.name,
            f"{member.role}, revoked" if member.revoked else member.role,
            f"{member.holds:,}",
            f"{member.sent:,}",
            (when or "")[:16].replace("T", " "),
        )
        for member, when in last_heard.items()
    ]
    if rows:
        printing.table(("Name", "Role", "Holds", "Sent", "Last heard"), rows)
    if state.unpulled:
        printing.say(f"The next sync takes in {count(state.unpulled, 'piece')} of work.")
    if state.warning:
        printing.say(state.warning)


@command("annotator hub set answers.study --batch 50 --lease 120\nannotator hub set answers.study --password", "set")
@study_argument
@click.option("--url", metavar="URL", help="Where the same hub is now. Give - to paste it at a hidden prompt.")
@click.option("--password", is_flag=True, help="Type your password for the server, or give it on standard input.")
@click.option("--batch", type=int, metavar="N", help=_BATCH_HELP)
@click.option("--lease", type=float, metavar="MINUTES", help=_LEASE_HELP)
@click.option("--verify-tls/--no-verify-tls", default=None, help="Verify the server's certificate again, or opt out.")
def change(
    path: Path, url: str | None, password: bool, batch: int | None, lease: float | None, verify_tls: bool | None
) -> None:
    """Change the address, your password for it, the certificate check, the batch or the lease."""
    with open_study(path) as study:
        if url:
            url = _url(url)
        typed = ask_passphrase("Password").rstrip("\r\n") if password else ""
        printing.say(study.hub.set(url=url, password=typed, batch=batch, lease_minutes=lease, verify_tls=verify_tls))


@command("annotator hub remove answers.study")
@study_argument
@click.option("--forget", is_flag=True, help="For a server that is gone: change only the study.")
def remove(path: Path, forget: bool) -> None:
    """Pull the last work, and delete the hub with its logins."""
    with open_study(path) as study:
        printing.say(_logged_in(study, lambda: study.hub.remove(forget=forget)))


@command("annotator hub send r1.invitation")
@click.argument("path", metavar="INVITATION", type=PATH)
def send(path: Path) -> None:
    """As a rater or an expert: send the work that was done offline."""
    from annotator.packet import open_any

    with open_any(path) as opened:
        if not opened.hub:
            raise click.UsageError(f"{path} is no invitation. Write a return of it with `annotator return`.")
        printing.say(opened.hub.sync(claim=False))


class _Group(CommandWithExample, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


hub = _Group(
    "hub",
    commands=[init, invite, sync, status, revoke, change, remove, send],
    help="Work live with a large team, through PostgreSQL.",
    epilog="annotator hub sync answers.study --watch",
)
