"""Commands for backups and for damaged files."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from annotator.base.words import megabytes
from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument


@command("annotator backup answers.study\nannotator backup answers.study --list")
@study_argument
@click.option("--list", "listing", is_flag=True, help="Only list the backups, newest first.")
@json_option
def backup(path: Path, listing: bool, as_json: bool) -> None:
    """Back a study up now, in the folder beside it."""
    if listing:
        from annotator.tables import backups_of

        backups = backups_of(path)
    else:
        with open_study(path) as study:
            backups = [study.backups.make()]
    if as_json:
        printing.as_json({"backups": [asdict(entry) | {"path": str(entry.path)} for entry in backups]})
    elif not listing:
        printing.say(f"Wrote {backups[0].path}.")
    elif backups:
        rows = (
            (entry.created[:16].replace("T", " "), entry.occasion, megabytes(entry.size), entry.path)
            for entry in backups
        )
        printing.table(("Made (UTC)", "Occasion", "Size", "File"), rows)
    else:
        printing.say(f"{path} has no backups yet.")


@command("annotator restore answers.study\nannotator restore answers.study.backups/FILE.backup -o earlier.study")
@click.argument("path", metavar="STUDY|BACKUP", type=PATH)
@click.option("-o", "--output", type=PATH, help="The new file. By default it is NAME-restored.study.")
def restore(path: Path, output: Path | None) -> None:
    """Restore a backup, or a study's newest backup, as a new study."""
    from annotator import tables

    printing.say(f"Wrote {tables.restore(path, output)}. Collect the packets again, for the work that came in since.")


@command("annotator verify answers.study\nannotator verify r1.packet --json")
@click.argument("path", metavar="STUDY|PACKET", type=PATH)
@json_option
def verify(path: Path, as_json: bool) -> None:
    """Read all of a study or a packet, and say if any of it is damaged."""
    from annotator import tables

    verification = tables.verify(path)
    if as_json:
        printing.as_json(asdict(verification) | {"path": str(verification.path), "sound": verification.sound})
    else:
        printing.say(verification)
    raise click.exceptions.Exit(int(not verification.sound))


@command("annotator rescue answers.study r1.packet")
@study_argument
@click.argument("packet", type=PATH)
@json_option
def rescue(path: Path, packet: Path, as_json: bool) -> None:
    """Recover the judgments that can still be read from a damaged packet."""
    with open_study(path) as study:
        rescued = study.rescue(packet)
    if as_json:
        printing.as_json(asdict(rescued) | {"path": str(rescued.path)})
    else:
        printing.say(rescued)
    raise click.exceptions.Exit(int(bool(rescued.unusable)))
