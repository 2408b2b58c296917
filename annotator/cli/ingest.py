"""Commands that add items, import judgments and assign tasks."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from annotator.cli import leaderboard, printing
from annotator.cli.analysis.judges import read_option
from annotator.cli.corrections import ask_how, can_ask, correction_options, print_changes
from annotator.cli.options import (
    PATH,
    Paths,
    column_options,
    command,
    key_values,
    open_study,
    rating_table_options,
    ratings_argument,
    skip_bad_option,
    study_argument,
    table_options,
    without_none,
)
from annotator.cli.paths import PathsArgument
from annotator.model.sources import RatingTableOptions, ReadOptions


@command(
    "annotator add answers.study items.csv --id qid --map prompt=question\n"
    "annotator add answers.study model-z.jsonl --system model-z --map output=reply\n"
    "annotator add agents.study runs.jsonl --id task_id --system agent-a --run-column trial\n"
    "annotator add answers.study corrected.xlsx --update --keep-judgments"
)
@study_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH, cls=PathsArgument)
@click.option("--id", "id_column", metavar="COLUMN", help="The column of ids, if it is not `id`.")
@click.option(
    "--map",
    "maps",
    metavar="FIELD=COLUMN",
    multiple=True,
    help="The column of a field, of outputs.SYSTEM, of gold.QUESTION or of output.",
)
@click.option("--system", metavar="NAME", help="The file holds this system's outputs, to join to the items.")
@click.option("--system-column", metavar="COLUMN", help="Each row holds one output, and this column names its system.")
@click.option("--run-column", metavar="COLUMN", help="A system has several rows for an item, and this names each run.")
@click.option("--per-system", is_flag=True, help="Each file or folder holds the outputs of the system it is named for.")
@click.option("--join", type=click.Choice(["id", "text", "line"]), help="How to match outputs to items.")
@click.option("--sample", type=int, metavar="N", help="Add a random sample of N items.")
@click.option("--stratify", "strata", metavar="COLUMN", multiple=True, help="Stratify the sample by this column.")
@click.option("--seed", type=int, default=0, metavar="N", help="The sample's seed. The same seed draws the same items.")
@click.option("--keep-empty", is_flag=True, help="An empty CSV cell is an empty output, not a missing one.")
@click.option("--outside-media", is_flag=True, help="Allow media paths that leave the data's folder.")
@click.option("--update", is_flag=True, help="Correct the items whose ids are known, where their cells differ.")
@correction_options
@skip_bad_option
@table_options
def add(path: Path, files: tuple[Path, ...], maps: tuple[str, ...], read_options: ReadOptions, **choices: Any) -> None:
    """Add items or outputs from tables, from folders, or with - from standard input."""
    with open_study(path) as study:
        add_files = partial(study.add, *files, columns=key_values("--map", maps), **choices, **read_options)
        asks = choices["update"] and not choices["dry_run"] and Path("-") not in files and can_ask()
        if asks:
            preview = add_files(keep_judgments=True, dry_run=True).corrected
            assert preview is not None
            added = add_files(keep_judgments=ask_how(preview, keep_judgments=choices["keep_judgments"]))
        else:
            added = add_files()
            if added.corrected:
                print_changes(added.corrected.changes)
        for line in added.understood:
            printing.say(line, aside=True)
        printing.say(replace(added, notices=[]))
        for notice in added.notices:
            printing.say(notice)


@command(
    "annotator import answers.study votes.csv --rater worker --question better\n"
    "annotator import answers.study verdicts.csv --judge my-model --read Draw=tie",
    "import",
)
@study_argument
@ratings_argument("table", "FILE...")
@column_options
@click.option("--question", metavar="NAME", help="The question that every row answers, or the column that names it.")
@click.option(
    "--judge",
    "judges",
    metavar="NAME",
    multiple=True,
    help="This rater is a model; or, with no rater column, every row is this model's.",
)
@click.option("--all-judges", is_flag=True, help="Every rater in the file is a model.")
@read_option
@skip_bad_option
@rating_table_options
def import_judgments(
    path: Path, table: Paths, question: str | None, skip_bad: bool, read_options: RatingTableOptions, **rest: Any
) -> None:
    """Import judgments that were made elsewhere."""
    judges = rest.pop("judges")
    all_judges = rest.pop("all_judges")
    spellings = key_values("--read", rest.pop("spellings"))
    if judges and all_judges:
        raise click.UsageError("Give --judge for some raters, or --all-judges for all, and not both.")
    with open_study(path) as study:
        imported = study.import_judgments(
            table,
            columns=without_none(rest),
            question=question,
            skip_bad=skip_bad,
            judge=judges or all_judges,
            spellings=spellings,
            **read_options,
        )
        printing.columns_taken(imported.columns)
        printing.say(imported)


@command("annotator assign answers.study --raters r1,r2,r3\nannotator assign answers.study --compare new --budget 200")
@study_argument
@click.option(
    "--raters", metavar="NAMES", help="The whole team, comma-separated. Raters left out lose their unfinished tasks."
)
@click.option(
    "--rebalance", is_flag=True, help="Even out workloads, also by moving unfinished tasks out of sent packets."
)
@leaderboard.placement_options
def assign(path: Path, raters: str | None, rebalance: bool, compare: str | None, dry_run: bool, **options: Any) -> None:
    """Assign tasks to raters. Run it again at any time."""
    if dry_run and compare is None:
        raise click.UsageError("--dry-run shows the cost of --compare. For that of the plan, run `annotator plan`.")
    with open_study(path) as study:
        if dry_run and compare is not None:
            leaderboard.print_preview(study.leaderboard.preview(compare, **options))
            return
        names = None if raters is None else [name for name in raters.split(",") if name.strip()]
        printing.say(study.assign(names, rebalance=rebalance, compare=compare, **options))
