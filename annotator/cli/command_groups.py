"""Every command, in the order of the help. A command's module is loaded only to run it or to describe it."""

from importlib import import_module

import click

# The help leads with these. Each is listed again in its group.
TYPICAL_JOB = ("new", "add", "check", "assign", "packet", "open", "collect", "agreement", "rank", "export")

# Each group's commands, with the module of `cli` that declares each.
GROUPS = {
    "Start": {"demo": "window", "open": "window", "new": "setup", "configure": "setup"},
    "Prepare": {
        "add": "ingest",
        "correct": "items",
        "import": "ingest",
        "check": "checks",
        "remedy": "checks",
        "guideline": "plan",
        "plan": "plan",
    },
    "Rate": {
        "assign": "ingest",
        "packet": "packets",
        "seal": "packets",
        "collect": "packets",
        "hub": "sync",
        "status": "status",
        "items": "items",
        "exclude": "items",
    },
    "As a rater": {"join": "packets", "return": "packets"},
    "Raters and rounds": {
        "raters": "raters",
        "set-aside": "raters",
        "admit": "raters",
        "seats": "seats",
        "call-spare": "seats",
        "check-code": "seats",
        "split": "seats",
        "hours": "seats",
        "intake": "intake",
        "pilot": "rounds",
        "forecast": "rounds",
        "extend": "rounds",
        "resend": "rounds",
        "rounds": "rounds",
    },
    "Adjudication": {
        "cases": "adjudication.cases",
        "rule": "adjudication.cases",
        "escalate": "items",
        "give": "adjudication.experts",
        "budget": "adjudication.experts",
        "grid": "adjudication.experts",
        "audit": "adjudication.experts",
        "rulings": "adjudication.rulings",
        "similar": "adjudication.rulings",
        "example": "adjudication.rulings",
        "draft": "adjudication.rulings",
        "gold": "adjudication.rulings",
    },
    "Results": {
        "agreement": "status",
        "depth": "analysis.agreement",
        "labels": "status",
        "differences": "status",
        "rank": "analysis.systems",
        "leaderboard": "leaderboard",
        "judges": "analysis.judges",
    },
    "Publish": {
        "facts": "protocol",
        "freeze": "protocol",
        "hide": "protocol",
        "look": "protocol",
        "close": "protocol",
        "protocol": "protocol",
        "report": "report",
        "release": "release",
        "export": "export",
    },
    "History and erasure": {"explain": "history", "history": "history", "erase": "history"},
    "Backups and recovery": {"backup": "backups", "restore": "backups", "verify": "backups", "rescue": "backups"},
}

MODULES = {name: module for group in GROUPS.values() for name, module in group.items()}


def load(name: str) -> click.Command:
    """Return the command of this name."""
    declared = vars(import_module(f"annotator.cli.{MODULES[name]}")).values()
    return next(command for command in declared if isinstance(command, click.Command) and command.name == name)
