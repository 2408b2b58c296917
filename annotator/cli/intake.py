"""The command for raters' consents and intake answers."""

from pathlib import Path

import click

from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument


@command("annotator intake voices.study\nannotator intake voices.study --to raters.csv --pseudonyms")
@study_argument
@click.option("--to", type=PATH, help="Save the table, as .csv or .xlsx.")
@click.option("--pseudonyms", is_flag=True, help="Use the same pseudonyms as reports and releases.")
@click.option("--replace", is_flag=True, help="Overwrite that file.")
@json_option
def intake(path: Path, to: Path | None, pseudonyms: bool, replace: bool, as_json: bool) -> None:
    """Show who has consented, and their intake answers."""
    with open_study(path) as study:
        asks = bool(study.form.intake)
        frame = study.panel.intake(pseudonyms=pseudonyms)
        if to:
            study.panel.write_intake(to, pseudonyms=pseudonyms, replace=replace)
    rows = frame.to_dict("records")
    if as_json:
        printing.as_json({"raters": rows})
        return
    if asks:
        printing.table([name.capitalize() for name in frame.columns], (list(row.values()) for row in rows))
    else:
        printing.say("The study asks for no consent and has no intake form. Add an [intake] table to its settings.")
    if to:
        printing.say(f"Wrote {to}. It says personal things, so keep it as the consent text promises.")
