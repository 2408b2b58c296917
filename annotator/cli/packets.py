"""Commands that move packets, updates and returns."""

import sys
import time
from pathlib import Path

import click

from annotator.base.errors import InputError
from annotator.cli import printing
from annotator.cli.options import PATH, command, open_study, study_argument
from annotator.cli.paths import PathsArgument
from annotator.model.results import Collected
from annotator.packet import Packet, is_sealed, open_any
from annotator.study import Study

_WATCH_SECONDS = 2.0  # Between two looks at a watched folder.


def ask_passphrase(prompt: str = "Passphrase", *, twice: bool = False) -> str:
    """Read a passphrase from a hidden prompt, or from standard input.

    It is never an argument, which other users and the shell's history would see.
    """
    if not sys.stdin.isatty():
        return sys.stdin.readline()
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


@command(
    "annotator packet answers.study -o packets/\nannotator packet answers.study --rater r1 -o packets/\n"
    "annotator packet answers.study -o packets/ --browser\n"
    "annotator packet photos.study -o packets/ --max-megabytes 500 --max-pixels 1600\n"
    "annotator packet answers.study -o packets/ --update\n"
    "annotator packet answers.study --expert expert-1 -o packets/\n"
    "annotator packet answers.study --judge my-model --both-orders -o my-model.packet"
)
@study_argument
@click.option("--rater", metavar="NAME", help="Write only this rater's packet. The default is the whole team.")
@click.option("-o", "--output", type=PATH, required=True, help="A folder, or the file of one packet.")
@click.option(
    "--browser/--app",
    default=None,
    help="Write pages that raters open in a browser, or packets for the app, from now on. The default is the app.",
)
@click.option("--update", is_flag=True, help="Write only what each rater lacks.")
@click.option("--since", type=int, metavar="NUMBER", help="Write an update for a packet that has reached this number.")
@click.option("--batches", type=int, metavar="N", help="Write at most N files per rater. The rest stays unsent.")
@click.option("--max-tasks", type=int, metavar="N", help="The limit per file, from now on. 0 is no limit.")
@click.option("--max-megabytes", type=float, metavar="N", help="The limit per file, from now on. 0 is no limit.")
@click.option(
    "--max-pixels", type=int, metavar="N", help="The limit on an image's longer side, from now on. 0 is no limit."
)
@click.option("--expert", metavar="NAME", help="Write this expert's open cases, or else the unassigned ones.")
@click.option("--judge", metavar="NAME", help="Write a packet for an LLM judge, which your script fills in.")
@click.option("--every-unit", is_flag=True, help="Give the judge also the items and pairs that the plan leaves out.")
@click.option("--both-orders", is_flag=True, help="Give the judge each task twice, with its slots reversed.")
def packet(
    path: Path,
    rater: str | None,
    output: Path,
    browser: bool | None,
    update: bool,
    since: int | None,
    batches: int | None,
    max_tasks: int | None,
    max_megabytes: float | None,
    max_pixels: int | None,
    expert: str | None,
    judge: str | None,
    **scope: bool,
) -> None:
    """Write blind packets or updates."""
    if expert is not None and any(option is not None for option in (rater, judge, since, batches)):
        raise click.UsageError("An expert's packets stand alone. Leave out --rater, --judge, --since and --batches.")
    if browser and expert is not None:
        raise click.UsageError("Experts decide cases in the app, and a page has no cases. Leave out --browser.")
    if browser and judge is not None:
        raise click.UsageError("A judge's script reads a .packet file, and a page is for people. Leave out --browser.")
    for_people = rater, update or None, since, batches, max_tasks, max_megabytes, max_pixels
    if judge is not None and any(option is not None for option in for_people):
        raise click.UsageError("A judge gets one whole packet. Leave out --rater, the limits and --update.")
    if judge is None and any(scope.values()):
        raise click.UsageError("--every-unit and --both-orders are for a model. Name it with --judge.")
    if rater is None and judge is None and expert is None and output.suffix == ".packet":
        raise click.UsageError("One packet is for one rater. Name them with --rater, or give -o a folder.")
    with open_study(path) as study:
        if judge is not None:
            printing.say(f"Wrote {study.judge_packet(judge, output, **scope)}.")
            return
        with study.together():
            study.post.limits(max_tasks=max_tasks, max_megabytes=max_megabytes, max_pixels=max_pixels)
            if expert is not None:
                sent = study.experts.packet(expert, output, update=update)
            else:
                sent = study.post.send(
                    output, rater=rater, update=update, since=since, batches=batches, browser=browser
                )
        printing.say(sent)


def _print_receipts(collected: Collected) -> None:
    for receipt in collected.receipts:
        printing.say(receipt, aside=bool(receipt.refusal))
    sys.stdout.flush()


def _watch(study: "Study", folder: Path) -> None:
    """Collect from a folder for ever. An error is printed once, however long it lasts."""
    last_error = ""
    while True:
        try:
            _print_receipts(study.post.look(folder))
            last_error = ""
        except InputError as error:  # A shared drive comes and goes.
            if str(error) != last_error:
                last_error = str(error)
                printing.say(last_error, aside=True)
        study.backups.keep_up()
        time.sleep(_WATCH_SECONDS)


@command("annotator collect answers.study returned/ r3.packet\nannotator collect answers.study shared/ --watch")
@study_argument
@click.argument("packets", metavar="PATH...", nargs=-1, required=True, type=PATH, cls=PathsArgument)
@click.option("--watch", is_flag=True, help="Keep collecting from one folder as files arrive, until Ctrl+C.")
def collect(path: Path, packets: tuple[Path, ...], watch: bool) -> None:
    """Collect work from returns, packets, folders of them, or another copy of the study."""
    if watch and (len(packets) > 1 or not packets[0].is_dir()):
        raise click.UsageError("--watch takes one folder. Name the one that returns arrive in.")
    with open_study(path) as study:
        if not watch:
            collected = study.collect(*packets)
            _print_receipts(collected)
            raise click.exceptions.Exit(int(bool(collected.refused or collected.unusable)))
        printing.say(f"Watching {packets[0]}. Ctrl+C stops.", aside=True)
        try:
            _watch(study, packets[0])
        except KeyboardInterrupt:
            return


@command("annotator seal answers.study\nannotator seal answers.study --off")
@study_argument
@click.option("--choose", is_flag=True, help="Type a passphrase of your own, or give it on standard input.")
@click.option("--off", is_flag=True, help="Stop encrypting. Encrypted returns are still accepted.")
def seal(path: Path, choose: bool, off: bool) -> None:
    """Encrypt all later packets and their returns, and print the passphrase."""
    if choose and off:
        raise click.UsageError("Give one of --choose and --off.")
    with open_study(path) as study:
        if off:
            study.post.stop_sealing()
            printing.say("Later packets are not sealed.")
            return
        passphrase = study.post.seal(ask_passphrase(twice=True) if choose else None)
    printing.say("Later packets are sealed. Tell raters the passphrase by another way than the files.", aside=True)
    if not choose:
        printing.say(passphrase)


@command("annotator join r1.update-2.packet\nannotator join r1.update-2.packet --into work/r1.packet")
@click.argument("path", metavar="UPDATE", type=PATH)
@click.option("--into", type=PATH, help="The rater's packet, if it is not beside the update.")
def join(path: Path, into: Path | None) -> None:
    """Join an update to a rater's packet."""
    passphrase = ask_passphrase() if is_sealed(path) or (into and is_sealed(into)) else None
    with Packet.open(into or path, passphrase=passphrase) as opened:
        joined = opened.join(path, passphrase=passphrase) if into else opened.joined
        printing.say(joined or f"{path} is a whole packet, so there was nothing to join.")


@command("annotator return r1.packet\nannotator return r1.packet.age -o outbox/ --remove", "return")
@click.argument("path", metavar="PACKET", type=PATH)
@click.option("-o", "--output", type=PATH, help="A file or a folder. Without it, the return goes beside the packet.")
@click.option("--remove", is_flag=True, help="Then delete the decrypted working copy from this computer.")
def write_return(path: Path, output: Path | None, remove: bool) -> None:
    """Write a rater's or an expert's work as a small file to send back."""
    with open_any(path, ask_passphrase() if is_sealed(path) else None) as opened:
        printing.say(f"Wrote {opened.write_return(output)}.")
        if isinstance(opened, Packet) and (code := opened.completion_code):
            printing.say(f"Your completion code is {code}.")
        if remove:
            opened.remove()
            printing.say(f"Removed {opened.path}.")
