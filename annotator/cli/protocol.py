"""Commands for the lead's facts, and for freezing, hiding and closing a study."""

from dataclasses import asdict
from pathlib import Path

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, key_values, open_study, study_argument
from annotator.model.protocol import moment
from annotator.model.study_details import Configuration, Declared, Fact, as_form, spelled, typed

_HIDDEN = "Results by system are hidden until the study is closed. An export of answers counts as an early look."
_force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")
_reason_option = click.option("--reason", default="", metavar="TEXT", help="The reason, for the history.")


def _print_facts(known: dict[str, Fact], systems: dict[str, Configuration]) -> None:
    printing.table(
        ("Detail", "Answer"), ((fact.name, fact.text or f"MISSING: {fact.question}") for fact in known.values())
    )
    if systems:
        printing.say("")
        rows = []
        for name, configuration in systems.items():
            text = "; ".join(f"{key} = {spelled(value)}" for key, value in configuration.items())
            rows.append((name, text or "not given"))
        printing.table(("System", "Configuration"), rows)


@command(
    "annotator facts answers.study -o facts.toml\n"
    "annotator facts answers.study --from facts.toml --set licence=CC-BY-4.0\n"
    "annotator facts answers.study --system model-x --set version=2.1 --set temperature=0.7"
)
@click.argument("path", metavar="[STUDY]", type=PATH, required=False)
@click.option("--from", "source", type=PATH, help="Take the study details and configurations of a TOML file.")
@click.option("--set", "entries", metavar="NAME=TEXT", multiple=True, help="Set a study detail. Empty text removes it.")
@click.option("--system", metavar="NAME", help="Make --set give the configuration of this system or judge.")
@click.option("-o", "--output", type=PATH, help="Write a TOML file to fill in, with what is known so far.")
@_force_option
@json_option
def facts(
    path: Path | None,
    source: Path | None,
    entries: tuple[str, ...],
    system: str | None,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Show or set the study details for the report. With no study, print an empty form."""
    new_values = key_values("--set", entries)
    if system is not None and not new_values:
        raise click.UsageError("--system needs a key and its value, as in --set temperature=0.7.")
    if path is None:
        if source or new_values or output or as_json:
            raise click.UsageError("Name the study. For an empty file, run: annotator facts > facts.toml")
        printing.say(as_form(Declared()))
        return
    with open_study(path) as study:
        protocol = study.protocol
        changed = 0
        if source or new_values:
            with study.together():
                changed = protocol.read_facts(source) if source else 0
                if system is None:
                    changed += protocol.set_facts(new_values)
                else:
                    changed += protocol.set_system(system, {key: typed(key, text) for key, text in new_values.items()})
                if output:  # Within, so that a file in the way changes nothing.
                    protocol.write_facts(output, replace=force)
        elif output:
            protocol.write_facts(output, replace=force)
        known = protocol.facts()
        systems = protocol.systems()
    if as_json:
        listed = [asdict(fact) | {"missing": fact.missing} for fact in known.values()]
        printing.as_json({"facts": listed, "systems": systems})
    elif not (source or new_values or output):
        _print_facts(known, dict(systems))
    if source or new_values:
        missing = sum(fact.missing for fact in known.values())
        printing.say(
            f"Changed {count(changed, 'value')}. Still missing: {count(missing, 'study detail')}.", aside=as_json
        )
    if output:
        printing.say(f"Wrote {output}.", aside=True)


@command('annotator freeze answers.study --main-comparison "model-x against model-y" --hide')
@study_argument
@click.option("--main-comparison", metavar="TEXT", help="What the study is meant to settle.")
@click.option("--exclusion-rules", metavar="TEXT", help="When a rater, an item or a judgment will be left out.")
@click.option("--hide", "hiding", is_flag=True, help="Also hide results by system until the study is closed.")
@json_option
def freeze(path: Path, main_comparison: str | None, exclusion_rules: str | None, hiding: bool, as_json: bool) -> None:
    """Freeze the protocol, and print its fingerprint. Later changes are allowed, and listed."""
    with open_study(path) as study:
        frozen = study.protocol.freeze(main_comparison=main_comparison, exclusion_rules=exclusion_rules, hide=hiding)
    if as_json:
        printing.as_json(asdict(frozen))
    else:
        printing.say(f"{frozen}\n{frozen.summary}")
    for flag, text in (("--main-comparison", frozen.main_comparison), ("--exclusion-rules", frozen.exclusion_rules)):
        if not text:
            printing.say(f"It was frozen without {flag}.", aside=True)
    if hiding:
        printing.say(_HIDDEN, aside=as_json)


@command("annotator hide answers.study")
@study_argument
def hide(path: Path) -> None:
    """Hide results by system until the study is closed, or end an early look."""
    with open_study(path) as study:
        study.protocol.hide()
    printing.say(_HIDDEN)


@command('annotator look answers.study --reason "To check the budget."')
@study_argument
@_reason_option
def look(path: Path, reason: str) -> None:
    """Take an early look at hidden results, which the report lists."""
    with open_study(path) as study:
        taken = study.protocol.look(reason)
    if taken:
        printing.say(f"{taken}\nResults by system are in view until the next judgment or ruling arrives.")
    else:
        printing.say("Results by system are in view already, so nothing was recorded.")


@command("annotator close answers.study\nannotator close answers.study --reopen")
@study_argument
@click.option("--reopen", is_flag=True, help="Instead, reopen it. Results that were hidden are hidden again.")
@_reason_option
def close(path: Path, reopen: bool, reason: str) -> None:
    """Close a study, which shows its results. Later judgments are taken, and listed."""
    if reason and not reopen:
        raise click.UsageError("--reason goes with --reopen. Leave it out.")
    with open_study(path) as study:
        if reopen:
            study.protocol.reopen(reason)
            hidden = " Results by system are hidden." if study.protocol.sealed else ""
            printing.say(f"The study is open again.{hidden}")
        else:
            closed = study.protocol.close()
            late = " What comes back is taken, and listed as late." if closed.undone else ""
            printing.say(f"{closed}{late}")


@command("annotator protocol answers.study\nannotator protocol answers.study -o protocol.json")
@study_argument
@click.option("--late", is_flag=True, help="Also list the judgments that arrived after the closing.")
@click.option("-o", "--output", type=PATH, help="Write the frozen protocol, whose SHA-256 is the fingerprint.")
@click.option("--fingerprint", default="", metavar="DIGITS", help="With -o: the start of an earlier fingerprint.")
@_force_option
@json_option
def protocol(path: Path, late: bool, output: Path | None, fingerprint: str, force: bool, as_json: bool) -> None:
    """Show whether a study is frozen, hidden and closed, with the changes and early looks."""
    if fingerprint and not output:
        raise click.UsageError("--fingerprint chooses what -o writes. Add -o protocol.json.")
    with open_study(path) as study:
        if output:
            study.protocol.write_frozen(output, fingerprint=fingerprint, replace=force)
            printing.say(f"Wrote {output}.", aside=True)
        state = study.protocol.state()
        arrived = study.protocol.late().to_dict("records") if late else []
    if as_json:
        printing.as_json(asdict(state) | {"notes": state.notes} | ({"late_judgments": arrived} if late else {}))
    elif not output or late:
        printing.say(state)
        if arrived:
            printing.say("")
            rows = (
                (moment(row["arrived"]), row["rater"], row["item"], "yes" if row["revised"] else "") for row in arrived
            )
            printing.table(("Arrived", "Rater", "Item", "A revision"), rows)
