"""One job that runs every command, on any study with outputs. `scaling.py` times it at two sizes.

Each stage yields its command lines, and the caller runs each before it asks for the next.
"""

import json
import shutil
from collections.abc import Iterator
from itertools import chain

import tomli_w
from lead import Workplace

LEFT_OUT = {
    "demo": "It makes its own studies, of a fixed size.",
    "open": "It opens the window, which pages.py, rating.py, transcripts.py and parts.py time.",
}
_PRINT_COMMANDS = """
from annotator.cli.command_groups import MODULES, load
for name in MODULES:
    for subcommand in getattr(load(name), "commands", [""]):
        print(name, subcommand)
"""
_PRINT_CODE = "from annotator import Packet; print(Packet.open('seats/seat.packet').completion_code)"

Lines = Iterator[str]


def require_all(place: Workplace, lines: list[str]) -> None:
    """Stop unless each command that the help lists is among these lines, or is left out with a reason."""
    place.python("-c", _PRINT_COMMANDS)
    commands = {line.strip() for line in place.printed().splitlines()}
    run = {command for line in lines for command in commands if line.startswith(f"{command} ")}
    if missing := commands - run - set(LEFT_OUT):
        raise SystemExit(f"Run these commands in every_command.py, or add them to LEFT_OUT: {sorted(missing)}")


def _prepare(place: Workplace, team: str) -> Lines:
    yield "new s.study --config study.toml"
    yield "add s.study items.jsonl"
    for name in ("imported", "seats", "hub"):
        shutil.copy(place.folder / "s.study", place.folder / f"{name}.study")
    yield "correct s.study i0 --set text=Corrected --keep-judgments"
    yield "check s.study"
    yield "remedy s.study --accept-leaks"
    (place.folder / "guideline.md").write_text("# Guideline\n\nRead all of it first.\n", encoding="utf-8")
    yield "guideline s.study --publish guideline.md"
    yield "plan s.study --team 3"
    yield "facts s.study --set licence=CC-BY-4.0"
    yield "freeze s.study"
    yield f"pilot s.study --items 4 --raters {team}"
    yield "extend s.study --all"
    yield "assign s.study --rebalance"


def _rate(place: Workplace) -> Lines:
    yield "packet s.study -o packets/"
    place.run("packet s.study --judge model -o packets/model.packet")
    place.rate()
    yield "return packets/r0.packet -o returns/"
    yield "verify packets/r0.packet"
    yield "collect s.study packets/"
    yield "rescue s.study packets/r0.packet"


def _read() -> Lines:
    for command in ("status", "raters", "hours", "intake", "agreement", "depth", "labels", "differences", "rank"):
        yield f"{command} s.study"
    for command in ("judges", "leaderboard", "forecast", "history"):
        yield f"{command} s.study"
    yield "items s.study --search number1"
    yield "explain s.study i1"


def _tables() -> Lines:
    yield "export s.study -o out/dataset.jsonl"
    yield "export s.study labels -o labels.csv"
    yield "export s.study judgments -o judgments.csv"
    yield "import imported.study judgments.csv"
    for command in ("agreement", "labels", "rank"):
        yield f"{command} judgments.csv"


def _answers(case: dict, settings: dict) -> str:
    """Return the options of `rule` that answer all that is disputed in a case."""
    (question,) = settings["questions"]
    name = question["name"]
    if question["type"] == "pairwise":
        return f"--answer {name}=A"
    if "each" in question:
        return " ".join(f"--answer {name}.A.{part['part']}=yes" for part in case["disputed_parts"])
    return f"--answer {name}.A=yes"


def _adjudicate(place: Workplace, settings: dict) -> Lines:
    yield "escalate s.study i1 i2 --reason Doubtful"
    yield "cases s.study --json"
    first, second = json.loads(place.printed())["cases"][:2]
    yield "grid s.study"
    yield "give s.study --to expert --all"
    yield "packet s.study --expert expert -o cases/"
    yield f"rule s.study {first['id']} --by expert --reason Clear {_answers(first, settings)}"
    yield f"similar s.study {second['id']}"
    yield "rulings s.study"
    yield f"gold s.study {first['id']}"
    place.run(f"gold s.study {first['id']} --undo")
    yield f"example s.study {first['id']}"
    yield "draft s.study --publish"
    yield "budget s.study 1"
    yield "configure s.study --config audited.toml"
    yield "audit s.study"


def _second_round(place: Workplace) -> Lines:
    yield "resend s.study --earlier --sample 4"
    yield "packet s.study --rater r0 --update -o updates/"
    (update,) = (place.folder / "updates").glob("*.packet")
    update.rename(place.folder / "update.packet")
    yield "join update.packet --into packets/r0.packet"
    yield "rounds s.study"


def _publish() -> Lines:
    yield "hide s.study"
    yield "look s.study --reason Budget"
    yield "close s.study"
    yield "protocol s.study"
    yield "report s.study -o report.html"
    yield "release s.study release"
    for command in ("backup", "restore", "verify"):
        yield f"{command} s.study"


def _remove() -> Lines:
    yield "admit s.study r1"
    yield "exclude s.study i3 --reason Broken"
    yield "set-aside s.study r1 --reason Careless"
    yield "erase s.study --rater r2 --yes"
    yield "seal s.study"


def _seats(place: Workplace) -> Lines:
    """Two people use the packet of one seat."""
    yield "seats seats.study --make 2 --spares 1"
    place.run("packet seats.study --rater seat-01 -o seats/seat.packet")
    shutil.copy(place.folder / "seats" / "seat.packet", place.folder / "seats" / "twin.packet")
    place.rate("seats")
    place.run("collect seats.study seats/")
    place.python("-c", _PRINT_CODE)
    yield f"check-code seats.study {place.printed().strip()}"
    yield "split seats.study seat-01"
    yield "call-spare seats.study seat-02"


def _hub(team: str, url: str) -> Lines:
    """The pool is filled and stays unjudged. `hub_sync.py` times a sync that takes work in."""
    yield f"hub init hub.study {url}"
    yield f"hub invite hub.study -o invitations/ {team.replace(',', ' ')}"
    yield "hub send invitations/r0.invitation"
    yield "hub sync hub.study"
    yield "hub status hub.study"
    yield "hub set hub.study --batch 50"
    yield "hub revoke hub.study r0"
    yield "hub remove hub.study"


def whole_job(place: Workplace, settings: dict, raters: int, hub_url: str) -> Lines:
    """Return the job's command lines, for the items in `items.jsonl`."""
    settings = settings | {"intake": {"consent": "Your answers are published."}}
    audited = settings | {"plan": settings["plan"] | {"audit_rate": 0.05}}
    for name, contents in (("study", settings), ("audited", audited)):
        (place.folder / f"{name}.toml").write_text(tomli_w.dumps(contents), encoding="utf-8")
    team = ",".join(f"r{number}" for number in range(raters))
    return chain(
        _prepare(place, team),
        _rate(place),
        _read(),
        _tables(),
        _adjudicate(place, settings),
        _second_round(place),
        _publish(),
        _remove(),
        _seats(place),
        _hub(team, hub_url),
    )
