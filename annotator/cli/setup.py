"""Commands that make a study and change its settings."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.base.bundled import templates
from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import (
    PATH,
    command,
    open_study,
    study_argument,
)
from annotator.cli.paths import PathsArgument
from annotator.model.native import LABELS_AS
from annotator.study import Study

if TYPE_CHECKING:
    from annotator.questions.form_changes import Configured


def _advise_on_guideline(study: Study) -> None:
    """Say so if a study has no guideline, or one that does not fit its questions, and how to begin one."""
    from annotator.tables import guideline_outline

    problems = [finding.message for finding in study.checks.of_guideline()]
    if not study.guideline.text.strip():
        problems.append("The study has no guideline.")
    elif study.guideline.text == guideline_outline.without_placeholders(study.guideline_outline()):
        problems.append(
            "The guideline is a bare outline. A template's rules and title are not kept for other questions."
        )
    if problems:
        cure = "`annotator guideline STUDY --outline` prints a guideline to fill in, from its questions and labels."
        printing.say(" ".join([*problems, cure]), aside=True)


@command("annotator new answers.study --template pairwise-preference\nannotator new mmlu.study --from mmlu/")
@study_argument
@click.argument("sources", metavar="[--from PATH...]", nargs=-1, type=PATH, cls=PathsArgument)
@click.option(
    "--from", "converts", is_flag=True, help="The paths are a benchmark, agent logs or a Label Studio project."
)
@click.option(
    "--labels-as",
    type=click.Choice(LABELS_AS),
    help="With --from: what the benchmark's labels become. The default is gold.",
)
@click.option("--outside-media", is_flag=True, help="With --from: allow media outside the data's folder.")
@click.option("--encoding", metavar="NAME", help="With --from: the encoding, in place of the one detected.")
@click.option("--system", metavar="NAME", help="With --from: the name of the system whose outputs these are.")
@click.option("--template", metavar="NAME", help=f"One of: {', '.join(templates())}.")
@click.option("--config", type=PATH, help="Start from this study.toml.")
@click.option("--seed", type=int, help="Fix the random draws, for tests. Whoever guesses it can unblind the study.")
def new(
    path: Path,
    sources: tuple[Path, ...],
    *,
    converts: bool,
    labels_as: str | None,
    outside_media: bool,
    encoding: str | None,
    system: str | None,
    template: str | None,
    config: Path | None,
    seed: int | None,
) -> None:
    """Make a study."""
    if converts or sources or labels_as or outside_media or encoding or system:
        from annotator.tables import native

        if not (converts and sources) or config:
            raise click.UsageError("Give --from and its paths, or else --template or --config with no other path.")
        if template and template not in native.AGENT_TEMPLATES:
            raise click.UsageError(f"With --from, --template is {' or '.join(native.AGENT_TEMPLATES)}.")
        added = Study.convert(
            path,
            *sources,
            labels_as=labels_as or "gold",
            outside_media=outside_media,
            seed=seed,
            encoding=encoding,
            system=system,
            template=template,
        )
        printing.say(f"Made {path}. {replace(added, notices=[])}")
        for notice in added.notices:
            printing.say(notice)
        return
    with Study.create(path, config, template=template, seed=seed) as study:
        form = study.form
        keys = [field.name for field in form.fields] + (["outputs"] if form.outputs else [])
        printing.say(f"Made {path}. Next, `annotator add` items with: {', '.join(keys)}.")
        if form.outputs and all(question.about == "item" for question in form.questions.values()):
            printing.say(
                "No question is about the outputs, so all systems share one label. "
                'If each should have its own, set `about = "output"`.',
                aside=True,
            )
        _advise_on_guideline(study)


def _merges(pairs: tuple[str, ...]) -> dict[str, str]:
    """Read the values of --merge. Each is split at its last "=", and no label goes two ways."""
    merges: dict[str, str] = {}
    for pair in pairs:
        label, _, into = pair.rpartition("=")
        if not (label and into) or label in merges:
            raise click.UsageError("Give --merge once for a label, as LABEL=INTO, such as refund=billing.")
        merges[label] = into
    return merges


def _credits(pairs: tuple[str, ...]) -> dict[str, float]:
    """Read the values of --credit. Each is split at its last "="."""
    credits = {}
    for pair in pairs:
        label, _, share = pair.rpartition("=")
        try:
            credits[label] = float(share)
        except ValueError:
            label = ""
        if not label:
            raise click.UsageError("Give --credit as LABEL=NUMBER, from 0 to 1, such as partly=0.5.")
    return credits


def _say_next_steps(path: Path, study: Study, configured: Configured) -> None:
    """Say how the questions changed, and print the commands that update the guideline and redo earlier items."""
    for change in configured.changes:
        printing.say(str(change))
    name = shlex.quote(str(path))
    printing.say("Does the guideline still fit? To publish a new one:")
    printing.say(f"  annotator guideline {name} --publish guideline.md")
    if earlier := study.rounds.preview(changed=True).items:
        printing.say(f"{configured.advice} To have the {count(len(earlier), 'earlier item')} rated again:")
        printing.say(f"  annotator resend {name} --changed")
        if configured.added_to:
            printing.say("Add `--label LABEL` for only those that had a label, such as “Other”.")


@command(
    "annotator configure answers.study -o study.toml\n"
    "annotator configure answers.study --config study.toml\n"
    "annotator configure tickets.study --merge refund=billing --add-label shipping"
)
@study_argument
@click.option("--config", type=PATH, help="Replace all settings with those of this study.toml.")
@click.option("--add-label", metavar="LABEL", multiple=True, help="Add a label, or offer a retired one again.")
@click.option("--merge", metavar="LABEL=INTO", multiple=True, help="Count the answers of one label as another.")
@click.option("--unmerge", metavar="LABEL", multiple=True, help="Undo the merge of a label.")
@click.option("--retire", metavar="LABEL", multiple=True, help="Stop offering a label. Its stored answers stand.")
@click.option(
    "--credit", metavar="LABEL=NUMBER", multiple=True, help="What a label earns, from 0 to 1, in a score over parts."
)
@click.option("--question", metavar="NAME", help="The question whose labels change, where several fit.")
@click.option("-o", "--output", type=PATH, help="Write the present settings to a study.toml instead.")
def configure(path: Path, config: Path | None, output: Path | None, question: str | None, **labels: Any) -> None:
    """Change a study's settings, labels or guideline."""
    labels |= {"merge": _merges(labels["merge"]), "credit": _credits(labels["credit"])}
    edits: Any = {key: value for key, value in labels.items() if value}
    if bool(config or edits) == bool(output) or (question and not edits):
        raise click.UsageError("Give a change, as with --config or --merge, or else -o to write the settings out.")
    with open_study(path) as study:
        if output:
            study.write_settings(str(output))
            printing.say(f"Wrote {output}.")
            return
        if question:
            edits["question"] = question
        configured = study.configure(config, **edits)
        printing.say(
            f"Saved. The guideline is at version {study.guideline.version}. Raters get it in their next packet."
        )
        _advise_on_guideline(study)
        if configured.changes:
            _say_next_steps(path, study, configured)
