"""The command that freezes a version of a study into a folder."""

from pathlib import Path
from typing import Unpack

import click

from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument
from annotator.model.releases import USUAL_SHARES, Release, ReleaseArguments


def _warn(release: Release) -> None:
    for warning in release.warnings:
        printing.say(f"Warning: {warning.message}", aside=True)


def _print_private(release: Release) -> None:
    rows = (
        (value.id, value.kind, value.shown, value.decision or "unreviewed", value.where) for value in release.private
    )
    printing.say("")
    printing.table(("Id", "Kind", "Private data", "Decision", "Where"), rows)


def _print(release: Release) -> None:
    printing.say(release)
    if len(release.splits) > 1 or release.splits[0].withheld:
        rows = (
            (split.name, f"{split.groups:,}", f"{split.items:,}", "withheld" if split.withheld else f"{split.labels:,}")
            for split in release.splits
        )
        printing.table(("Split", "Groups", "Items", "Labels"), rows)
    if not release.is_new:
        printing.say(f"Nothing has changed since version {release.version} was first written.")
    elif release.changes:
        printing.say(" ".join([f"Since version {release.changes.since}:", *release.changes.sentences()]))
    for note in release.notes:
        printing.say(note)


@command("annotator release answers.study answers-v1 --split-by topic --withhold-test")
@study_argument
@click.argument("folder", type=PATH)
@click.option("--split-by", metavar="COLUMN", help="Split the items, keeping those with one value of it together.")
@click.option("--shares", metavar="SHARES", help=f"The splits and their shares. With --split-by: {USUAL_SHARES}.")
@click.option("--withhold-test", is_flag=True, help="Leave out everything that reveals the test split's labels.")
@click.option("--withheld-to", type=PATH, metavar="FILE", help="A .jsonl file outside the folder, for those labels.")
@click.option("--notes", is_flag=True, help="Include the raters' notes.")
@click.option("--output-metadata", is_flag=True, help="Include the outputs' hidden metadata, such as rewards.")
@click.option("--list-keys", is_flag=True, help="Include the other keys of lists' entries, which raters did not see.")
@click.option("--parquet", is_flag=True, help="Add the tables as Parquet, with the media inside.")
@click.option("--mask", multiple=True, metavar="WHICH", help="Mask private data: an id, a kind such as email, or all.")
@click.option("--accept", multiple=True, metavar="WHICH", help="Publish private data as it is: an id, a kind, or all.")
@click.option("--dry-run", is_flag=True, help="Show the warnings, private data and changes, and write nothing.")
@click.option("--strict", is_flag=True, help="Write nothing, and exit with 1, if there is any warning.")
@json_option
def release(
    path: Path,
    folder: Path,
    withheld_to: Path | None,
    mask: tuple[str, ...],
    accept: tuple[str, ...],
    dry_run: bool,
    strict: bool,
    as_json: bool,
    **options: Unpack[ReleaseArguments],
) -> None:
    """Freeze a version into a folder, with a dataset card, Croissant metadata and checksums."""
    if dry_run and (mask or accept):
        raise click.UsageError("--mask and --accept are recorded in the study. Leave them out, or leave --dry-run out.")
    with open_study(path) as study:
        if mask or accept:
            printing.say(study.releases.review(mask=mask, accept=accept, **options), aside=True)
        if dry_run:
            result = study.releases.preview(**options)
            _warn(result)
        else:
            result = study.releases.write(folder, withheld_to=withheld_to, strict=strict, before=_warn, **options)
    if as_json:
        printing.as_json(result.as_dict())
    else:
        _print(result)
        if dry_run and result.private:
            _print_private(result)
    if strict and result.warnings:
        raise click.exceptions.Exit(1)
