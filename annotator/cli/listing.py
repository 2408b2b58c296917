"""Every command, in the order of the help."""

import click

from annotator.cli import (
    backups,
    building,
    checking,
    creating,
    deciding,
    depth,
    experts,
    exporting,
    hub,
    intake,
    items,
    judges,
    panel,
    planning,
    post,
    protocol,
    reading,
    record,
    release,
    report,
    rounds,
    rulings,
    seats,
    showing,
    systems,
)

# The help leads with these. Each is listed again in its group.
TYPICAL_JOB: tuple[click.Command, ...] = (
    creating.new,
    building.add,
    checking.check,
    building.assign,
    post.packet,
    showing.open_file,
    post.collect,
    reading.agreement,
    systems.rank,
    exporting.export,
)

GROUPS: dict[str, tuple[click.Command, ...]] = {
    "Start": (showing.demo, showing.open_file, creating.new, creating.configure),
    "Prepare": (building.add, building.import_judgments, *checking.COMMANDS, planning.guideline, planning.plan),
    "Rate": (building.assign, *post.FOR_LEADS, hub.hub, reading.status, items.items, items.exclude),
    "As a rater": post.FOR_RATERS,
    "Raters and rounds": (*panel.COMMANDS, *seats.COMMANDS, intake.intake, *rounds.COMMANDS),
    "Experts": (deciding.cases, deciding.rule, items.escalate, *experts.COMMANDS, *rulings.COMMANDS),
    "Results": (
        reading.agreement,
        *depth.COMMANDS,
        reading.labels,
        reading.differences,
        *systems.COMMANDS,
        *judges.COMMANDS,
    ),
    "Publish": (*protocol.COMMANDS, *report.COMMANDS, *release.COMMANDS, exporting.export),
    "History and erasure": record.COMMANDS,
    "Backups and recovery": backups.COMMANDS,
}
