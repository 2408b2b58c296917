"""Compares what users' scripts rely on with the snapshot in public_surface.txt.

The snapshot holds the documented Python names with their parameters, every command with its options, the keys of every
`--json` output, and the columns of every export and DataFrame. It names no module and no internal class, so code can
move without changing it. After a change that is meant, rewrite it and read the diff:

    UPDATE_PUBLIC_SURFACE=1 pytest tests/test_public_surface.py

When the manual documents a new method or attribute, add its name here first.
"""

import ast
import csv
import enum
import functools
import inspect
import json
import os
import shlex
import sys
import typing
from collections import defaultdict
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from postgres import PASSWORD
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    SCORE,
    SYSTEMS,
    add_items,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_csv,
    write_medium,
)

import annotator
from annotator.cli import main

SNAPSHOT = Path(__file__).with_name("public_surface.txt")
RATERS = ("r1", "r2", "r3")

STUDY = """
    create convert open close configure settings write_settings publish_guideline guidelines guideline_draft add sources
    import_judgments plan assign packet packets judge_packet collect rescue rate_as status agreement items exclude
    include escalate recall cases case rule undo_ruling judgments labels differences export analysis report path team
    guideline
"""
STUDY_PARTS = {
    "backups": "make make_if_due list folder",
    "checks": "find leaks accept_leaks require_blind remedy applied undo",
    "experts": "cases give docket packet budget merged pairs rule_many undo case answer confirm audit",
    "hub": "init invite sync status revoke set remove address unverified",
    "leaderboard": "preview compare placements next_batch stop retire reinstate progress",
    "panel": """
        raters figures report reports set_aside take_back admit hours worked write_hours intake enrolled write_intake
    """,
    "post": "send limits seal stop_sealing passphrase delivered look watch watched",
    "protocol": """
        facts set_facts systems set_system read_facts write_facts freeze write_frozen hide look close reopen state
        sealed late pseudonyms
    """,
    "record": "history entries export explain erase_rater erase_items allow",
    "releases": "preview review write history columns written",
    "rounds": "pilot forecast extend preview send_again versions compare",
    "rulings": """
        standing costs similar preview make_example remove_example examples save_draft make_gold take_back_gold
    """,
    "seats": "make all call_spare fill_vacancies vacancies name check undecided split keep",
}
ANALYSIS_PARTS = {
    "agreement": "coefficients labels pairs confusions slices measure measure_slices questions slicings",
    "judges": "with_verdicts with_raters offer report summary figures",
    "systems": "scores differences head_to_head ranking slices questions slice_keys screened",
}
RANKING_OPTIONS = "on keep_excluded metric baseline style over option better screen reference weights scored"
PACKET = """
    open close join joined write_return remove tasks submit skip decline judgment practice lesson progress path title
    rater guideline completion_code hub intake
"""
CASE_PACKET = "open close docket case answer confirm rule pairs rule_many undo progress write_return remove"


def default_text(value):
    """Return a default as a user would write it, without the name of its class."""
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, tuple | list):
        return "(" + ", ".join(map(default_text, value)) + ")"
    return "..."


@functools.cache
def names_for_types(module_name):
    """Return a module's names, with those that it imports only for type checkers."""
    module = sys.modules[module_name]
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module_name, "exec"), names)
    return names


def keywords_text(function, annotation):
    """List the keys of `**options: Unpack[SomeTypedDict]`."""
    if isinstance(annotation, str):
        annotation = eval(annotation, names_for_types(function.__module__))
    if typing.get_origin(annotation) is not typing.Unpack:
        return ""
    (options,) = typing.get_args(annotation)
    return " with " + ", ".join(sorted(options.__annotations__))


def signature_text(function):
    """Return the parameters' names, kinds and defaults. Typed `**options` are followed by their keys."""
    parameters = []
    keywords = ""
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords = keywords_text(function, parameter.annotation)
            parameter = parameter.replace(name="options")  # No caller can use its own name.
        if parameter.default is not parameter.empty:
            parameter = parameter.replace(default=Verbatim(default_text(parameter.default)))
        parameters.append(parameter.replace(annotation=parameter.empty))
    return f"{inspect.Signature(parameters)}{keywords}"


class Verbatim(str):
    """Prints in a signature without quotes."""

    __repr__ = str.__str__


def parameter_text(parameter):
    """Describe an argument or an option of a command, without its help."""
    if isinstance(parameter, click.Argument):
        words = [parameter.human_readable_name, "argument"]
    else:
        words = ["/".join(parameter.opts + parameter.secondary_opts), "flag" if parameter.is_flag else "value"]
    if parameter.required:
        words.append("required")
    if parameter.multiple or parameter.nargs == -1:
        words.append("repeatable")
    if parameter.nargs > 1:
        words.append(f"takes={parameter.nargs}")
    if parameter.envvar:
        words.append(f"env={parameter.envvar}")
    default = parameter.to_info_dict()["default"]
    if default is not None and default is not False:
        words.append(f"default={default_text(default)}")
    if isinstance(parameter.type, click.Choice):
        words.append("choices=" + "|".join(str(getattr(choice, "value", choice)) for choice in parameter.type.choices))
    return " ".join(words)


def commands(command=main, name="annotator"):
    """Yield every command and subcommand with its full name."""
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def keys_by_path(value, path=""):
    """Return the keys of every object in a JSON value, by a path such as `.raters[].figures[]`."""
    keys = defaultdict(set)
    children = []
    if isinstance(value, dict):
        keys[path].update(value)
        children = [(f"{path}.{key}", child) for key, child in value.items()]
    elif isinstance(value, list):
        children = [(f"{path}[]", child) for child in value]
    for child_path, child in children:
        for nested_path, nested_keys in keys_by_path(child, child_path).items():
            keys[nested_path] |= nested_keys
    return keys


def run(line):
    """Run a command and return what it printed."""
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.stdout or result.exit_code == 0, f"annotator {line}: {result.stderr}"
    return result.stdout


class Surface:
    """Collects the lines of the snapshot by section."""

    def __init__(self):
        self.sections = defaultdict(list)
        self.json_commands = set()

    def members(self, label, owner, names):
        """Record methods with their parameters, and properties. A name that is gone raises AttributeError."""
        for name in names.split():
            member = getattr(owner, name)
            parameters = signature_text(member) if inspect.isroutine(member) else ""
            self.sections["Python"].append(f"{label}.{name}{parameters}")

    def result(self, label, result, names):
        """Record the documented attributes of a result. A name that is gone raises AttributeError."""
        for name in names.split():
            getattr(result, name)
        self.sections["Attributes of results"].append(f"{label}: {', '.join(sorted(names.split()))}")

    def result_like_json(self, label, result, printed):
        """Record which keys of a `--json` output are attributes of the matching result."""
        self.result(label, result, " ".join(key for key in printed if hasattr(result, key)))

    def frame(self, label, frame):
        self.sections["Columns of DataFrames"].append(f"{label}: {', '.join(frame.columns)}")

    def keys(self, section, label, value):
        for path, keys in keys_by_path(value).items():
            if keys:
                self.sections[section].append(f"{label} {path or '.'}: {', '.join(sorted(keys))}")

    def json(self, line):
        """Run a command with `--json`, record its nested keys, and return its output."""
        printed = json.loads(run(f"{line} --json"))
        words = line.split()
        self.json_commands.add(" ".join(["annotator", *words[: 2 if words[0] == "hub" else 1]]))
        self.keys("Keys of --json", line, printed)
        return printed

    def file(self, line, path):
        """Run a command that writes a file, and record the file's columns or nested keys."""
        run(f"{line} {path}")
        self.written(f"{line} {path}", Path(path))
        Path(path).unlink()

    def written(self, label, path):
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".csv":
            self.sections["Exports"].append(f"{label}: {', '.join(next(csv.reader(text.splitlines())))}")
        elif path.suffix == ".jsonl":
            self.keys("Exports", label, [json.loads(row) for row in text.splitlines()])
        else:
            self.keys("Exports", label, json.loads(text))

    def text(self):
        blocks = ["# Written by test_public_surface.py, which says how to rewrite it."]
        for title, lines in sorted(self.sections.items()):
            blocks.append("\n".join([f"## {title}", *sorted(lines)]))
        return "\n\n".join(blocks) + "\n"


def record_package(surface):
    for name in annotator.__all__:
        member = getattr(annotator, name)
        details = ""
        if inspect.isfunction(member):
            details = signature_text(member)
        elif inspect.isclass(member) and issubclass(member, Exception):
            bases = [base.__name__ for base in member.__mro__[1:] if base.__name__ in annotator.__all__]
            details = " is " + ", ".join([*bases, "Exception"])
        surface.sections["Python"].append(f"annotator.{name}{details}")


def record_commands(surface):
    surface.sections["Commands"].append(f"annotator: {'/'.join(main.context_settings['help_option_names'])} flag")
    for name, command in commands():
        arguments = [
            parameter.human_readable_name for parameter in command.params if isinstance(parameter, click.Argument)
        ]
        surface.sections["Commands"].append(f"{name}: ({', '.join(arguments)})")
        for parameter in command.params:
            surface.sections["Commands"].append(f"{name}: {parameter_text(parameter)}")


def answer_tasks(packet):
    """Answer so that r2 disputes every even item, and model-y wins every third."""

    def answers(task):
        number = int(task.fields["prompt"].split()[-1])
        disputes = packet.rater == "r2" and number % 2 == 0
        winner = SYSTEMS[(number % 3 == 0) != disputes]
        correct = {slot: "yes" if slot == slot_of(task, winner) else "no" for slot in task.outputs}
        return {"better": slot_of(task, winner), "correct": correct, "score": 1 + (number + disputes) % 5}

    rate(packet, answers, seconds=10)


def answers_to(case):
    return {"better": "A", "correct": {"A": "yes", "B": "no"}, "score": 3}


def record_rating(surface, study):
    """Take a new study through its checks, a pilot and the raters' packets."""
    surface.members("study", study, STUDY)
    for part, names in STUDY_PARTS.items():
        surface.members(f"study.{part}", getattr(study, part), names)
    items = [item | {"topic": ("law", "math")[number % 2]} for number, item in enumerate(output_items(24))]
    items[0]["outputs"]["model-x"] = "I am Claude. Answer by x"
    items[1]["outputs"]["model-y"] = "I am ChatGPT. Answer by y"
    items[2]["outputs"]["model-y"] = "Write to ana.reis@gmail.com. Answer by y"
    added = add_items(study, items)
    surface.result("study.add()", added, "items outputs unchanged rejected understood unjoined rejects")
    surface.keys("Attributes of results", "study.sources()", study.sources())
    surface.result("study.guideline", study.guideline, "text version")

    finding = next(finding for finding in study.checks.find() if finding.kind == "self_naming")
    surface.result("study.checks.remedy()", study.checks.remedy(finding, "mask"), "id items left")
    surface.result("study.checks.applied()[]", study.checks.applied()[0], "id message remedy")
    surface.result_like_json("study.checks.find()[]", finding, surface.json("check test.study")["findings"][0])
    study.checks.accept_leaks()

    surface.result_like_json("study.plan()", study.plan(team=3), surface.json("plan test.study --team 3"))
    study.protocol.set_system("model-x", version="1")
    surface.json("facts test.study")
    surface.result("study.protocol.facts()[]", study.protocol.facts()["pay"], "question hint heds text missing")
    surface.json("freeze test.study --main-comparison Both --exclusion-rules None")
    surface.json("pilot test.study --items 20 --raters r1,r2,r3")
    surface.result("study.assign()", study.assign(), "given withdrawn")
    surface.result("study.post.limits()", study.post.limits(), "max_tasks max_megabytes max_pixels")
    sent = study.post.send("packets")
    surface.result("study.post.send()", sent, "paths notices files")
    surface.result("study.post.send().files[]", sent.files[0], "rater number tasks size")
    surface.result("study.post.delivered()[]", study.post.delivered()[0], "rater sent opened unsent")
    for path in sent.paths:
        with annotator.Packet.open(path) as packet:
            answer_tasks(packet)
    with annotator.Packet.open(sent.paths[0]) as packet:
        task = next(packet.tasks(include_done=True))
        surface.members("packet", packet, PACKET)
        surface.result("packet.tasks()[]", task, "id fields outputs suggested")
        surface.result("packet.judgment()", packet.judgment(task), "answers flags note skipped")
        surface.result("packet.practice()", packet.practice(), "total done right pass_mark passed failed")
        surface.result("packet.progress()", packet.progress(), "total done skipped left")
    Path("packets/broken.packet").write_text("Not a packet.")
    collected = study.collect("packets")
    surface.result("study.collect()", collected, "refused new unusable receipts")
    surface.result("study.collect().refused[]", collected.refused[0], "path refusal")
    surface.result("study.collect().receipts[]", collected.receipts[0], "new unusable rater older_copy")
    surface.result_like_json(
        "study.rescue()", study.rescue(sent.paths[0]), surface.json("rescue test.study packets/r1.packet")
    )

    surface.json("forecast test.study")
    forecast = "more_items more_units more_tasks hours lacking_items questions raters"
    surface.result("study.rounds.forecast()", study.rounds.forecast(), forecast)
    surface.json("extend test.study --all")
    update = study.post.send("packets", rater="r1", update=True)
    with annotator.Packet.open(sent.paths[0]) as packet:
        surface.result("packet.join()", packet.join(update.paths[0]), "tasks withdrawn guideline already")
    for rater in RATERS:
        answer_tasks(study.rate_as(rater))


def record_cases(surface, study):
    """Give out the cases, rule on some, and make an example of a ruling."""
    cases = study.cases()
    surface.result("study.cases()[]", cases[0], "id item reasons disputed fields outputs doubt")
    surface.json("cases test.study")
    surface.json(f"cases test.study --show {cases[0].id}")
    surface.json("give test.study --all --to expert-1")
    (path,) = study.experts.packet("expert-1", "experts/").paths
    with annotator.CasePacket.open(path) as packet:
        surface.members("case_packet", packet, CASE_PACKET)
    for case in cases[:6]:
        study.rule(case, answers_to(case), by="expert-1", reason="B miscounts.", cause="guideline_gap")
    ruling = study.rulings.standing()[0]
    study.rulings.make_example(ruling)
    surface.result("study.rulings.standing()[]", ruling, "cause example")
    surface.result("study.rulings.examples()[]", study.rulings.examples()[0], "published outdated")
    surface.result("study.rulings.costs()", study.rulings.costs(), "causes pairs without_cause without_pair")
    surface.result("study.rulings.costs().causes[]", study.rulings.costs().causes[0], "what cases among interval")
    surface.json("rulings test.study")
    surface.json("rulings test.study --costs")
    surface.json(f"rulings test.study --show {cases[0].id}")
    surface.json("draft test.study")


def record_results(surface, study):
    """Read every result of a study that has work, rulings and a model judge."""
    header = ("item", "rater", "question", "system_a", "system_b", "value")
    verdicts = [(f"q{number}", "bot", "better", *SYSTEMS, SYSTEMS[number % 4 == 0]) for number in range(1, 25)]
    imported = study.import_judgments(write_csv(Path("verdicts.csv"), [header, *verdicts]), judge=True)
    surface.result("study.import_judgments()", imported, "judgments revised unchanged")
    surface.result("study.exclude()", study.exclude("q23", reason="Unclear."), "items unchanged")
    surface.result_like_json("study.status()", study.status(), surface.json("status test.study"))
    for line in (
        "agreement test.study",
        "correct test.study q2 --set metadata.topic=other --dry-run",
        "depth test.study --by topic",
        f"explain test.study {study.rulings.standing()[0].item}",
        "history test.study",
        "hours test.study --rate 10",
        "items test.study",
        "items test.study --show q2",
        "judges test.study",
        "labels test.study",
        "rank test.study --for better --by topic --pairs --style",
        "rank test.study --for correct --option yes",
        "raters test.study",
        "report test.study",
    ):
        surface.json(line)

    analysis = study.analysis()
    surface.members("analysis", analysis, "report")
    for part, names in ANALYSIS_PARTS.items():
        surface.members(f"analysis.{part}", getattr(analysis, part), names)
    # These keywords are in no signature. One that is gone raises InputError.
    analysis.systems.ranking("better", **dict.fromkeys(RANKING_OPTIONS.split()))
    judged = analysis.judges.report()
    surface.result("analysis.judges.report().reports[]", judged.reports[0], "headline")
    surface.result("analysis.systems.ranking()", analysis.systems.ranking("better"), "slot style")
    surface.result("study.panel.report()", study.panel.report("r1"), "progress signs warnings left_out")
    report = analysis.report()
    surface.result("study.report()", report, "title html methods methods_latex latex markdown tables limits missing")
    surface.result("study.report().tables[]", report.tables[0], "key caption header rows latex markdown")
    surface.result("study.record.entries()[]", study.record.entries()[0], "number when who kind action text")
    frames = {
        "study.agreement()": study.agreement(),
        "study.items()": study.items(),
        "study.judgments()": study.judgments(),
        "study.labels()": study.labels(),
        "study.panel.figures()": study.panel.figures(),
        "study.panel.hours()": study.panel.hours(rate=10),
        "study.panel.raters()": study.panel.raters(),
        "study.record.history()": study.record.history(),
        "analysis.agreement.coefficients()": analysis.agreement.coefficients(),
        "analysis.agreement.confusions()": analysis.agreement.confusions(),
        "analysis.agreement.labels()": analysis.agreement.labels(),
        "analysis.agreement.pairs()": analysis.agreement.pairs(),
        "analysis.agreement.slices()": analysis.agreement.slices("topic"),
        "analysis.judges.figures()": analysis.judges.figures(judged),
        "analysis.judges.summary()": analysis.judges.summary(judged),
        "analysis.systems.differences()": analysis.systems.differences("better"),
        "analysis.systems.head_to_head()": analysis.systems.head_to_head("better"),
        "analysis.systems.scores()": analysis.systems.scores("better"),
        "analysis.systems.scores(by=)": analysis.systems.scores("better", by="topic"),
    }
    for label, frame in frames.items():
        surface.frame(label, frame)
    surface.keys("Attributes of results", "analysis.systems.scores().attrs", frames["analysis.systems.scores()"].attrs)


def record_exports(surface, study):
    for what in ("items", "judgments", "labels", "preferences", "judgments --wide", "labels --wide"):
        surface.file(f"export test.study {what} -o", "out.csv")
        surface.file(f"export test.study {what} -o", "out.jsonl")
    surface.file("export test.study label-studio -o", "out.json")
    surface.file("history test.study -o", "out.csv")
    surface.file("hours test.study --rate 10 --to", "out.csv")
    surface.file("protocol test.study -o", "out.json")
    surface.result("study.export()", study.export("judgments", "judgments.csv"), "notices beside")

    surface.json("agreement judgments.csv")
    surface.json("labels judgments.csv")
    surface.file("labels judgments.csv -o", "out.csv")
    surface.frame("annotator.agreement()", annotator.agreement("judgments.csv"))
    surface.frame("annotator.labels()", annotator.labels("judgments.csv"))

    release = study.releases.preview()
    surface.result("study.releases.preview()", release, "version splits warnings changes private unreviewed")
    surface.result("study.releases.preview().private[]", release.private[0], "id kind shown decision places items")
    surface.json("release test.study release --mask all --notes")
    for path in Path("release/data").glob("*.jsonl"):
        surface.written(f"release {path.name}", path)
    surface.frame("study.releases.history()", study.releases.history())


def record_second_round(surface, study):
    """Send items again under a new guideline, then close the study, back it up and erase a rater."""
    study.publish_guideline(study.guideline_draft)
    surface.json("resend test.study --earlier --dry-run")
    surface.result(
        "study.rounds.preview()", study.rounds.preview(earlier=True), "units items tasks held barred fair notes"
    )
    surface.result(
        "study.rounds.send_again()", study.rounds.send_again(items=["q1"], reason="New."), "selection assigned"
    )
    surface.json("resend test.study --earlier --reason New")
    for rater in RATERS:
        answer_tasks(study.rate_as(rater))
    surface.json("rounds test.study")
    surface.result("study.rounds.versions()[]", study.rounds.versions()[0], "questions guideline round")
    surface.result(
        "study.rounds.compare()[].questions[]",
        study.rounds.compare()[0].questions[0],
        "before after difference interval",
    )

    study.protocol.hide()
    study.protocol.look("A deadline.")
    study.protocol.close()
    surface.json("protocol test.study --late")
    state = "frozen amendments hidden closed sealed changes looks late judgments undone notes"
    surface.result("study.protocol.state()", study.protocol.state(), state)
    surface.frame("study.protocol.late()", study.protocol.late())
    surface.result_like_json(
        "study.backups.make()", study.backups.make(), surface.json("backup test.study --list")["backups"][0]
    )
    surface.result_like_json("annotator.verify()", annotator.verify("test.study"), surface.json("verify test.study"))
    surface.json("erase test.study --rater r3 --yes")


def record_seats(surface, folder):
    """Fill the seats of a study that has an intake form."""
    intake = {"consent": "I agree.", "questions": [LABEL | {"name": "pet"}]}
    with make_study(folder, text_settings() | {"intake": intake}, text_items(4), name="seats") as study:
        surface.result("study.seats.make()", study.seats.make(2, spares=1), "seats spares")
        with annotator.Packet.open(study.packet("seat-01", "seat.packet")) as packet:
            surface.members("packet.intake", packet.intake, "text needs_consent consent needs_answers answers answer")
            packet.intake.consent()
            packet.intake.answer({"pet": "cat"})
            rate(packet, {"label": "cat"})
            code = packet.completion_code
        study.collect("seat.packet")
        surface.json("seats seats.study")
        printed = json.loads(run(f"check-code seats.study {code} --json"))
        surface.keys("Keys of --json", "check-code seats.study CODE", printed)
        surface.json_commands.add("annotator check-code")
        surface.json("intake seats.study")
        surface.file("intake seats.study --to", "out.csv")
        surface.frame("study.panel.intake()", study.panel.intake())
        surface.result("study.seats.all()[]", study.seats.all()[0], "role person tasks done complete shared copies")
        surface.result("study.seats.call_spare()", study.seats.call_spare("seat-02"), "spare written")


def record_grid(surface, folder):
    """Rule on several cases with the same two answers, and merge the rest by a budget."""
    with make_study(folder, text_settings(), text_items(4), ["r1", "r2"], name="grid") as study:
        rate(study.rate_as("r1"), {"label": "cat"})
        rate(study.rate_as("r2"), {"label": "dog"})
        surface.json("grid grid.study")
        pair = study.experts.pairs()[0]
        surface.result("study.experts.pairs()[]", pair, "values tiles")
        surface.result("study.experts.pairs()[].tiles[]", pair.tiles[0], "case answers")
        surface.json(f"grid grid.study --by expert-1 --rule cat={study.cases()[0].id}")
        case = study.cases()[0]
        surface.result("study.rulings.similar()[]", study.rulings.similar(case)[0], "task answers reason text media")
        surface.json(f"similar grid.study {case.id}")
        surface.json("budget grid.study 1")


def record_audit(surface, folder):
    """Let an expert audit settled labels, of a team that began with practice."""
    items = text_items(5)
    items[0]["gold"] = {"label": "cat"}
    settings = text_settings(audit_rate=1, practice=1)
    with make_study(folder, settings, items, ["r1", "r2"], name="audit") as study:
        for rater in study.team:
            rate(study.rate_as(rater), {"label": "cat"})
        packet = study.rate_as("r1")
        surface.result("packet.lesson()", packet.lesson(next(packet.tasks(include_done=True))), "answers wrong reason")
        study.rule(study.cases()[0], {"label": "dog"}, by="expert-1")
        surface.json("audit audit.study")
        surface.json("raters audit.study --show r1")


def record_marks(surface, folder):
    """Export boxes and spans."""
    questions = [
        {"name": "boxes", "type": "boxes", "on": "image", "options": ["cat"]},
        {"name": "spans", "type": "spans", "on": "text", "options": ["cat"]},
    ]
    fields = [{"name": "image", "kind": "image"}, {"name": "text"}, {"name": "question"}]
    item = {"id": "q1", "image": write_medium(folder, "image", "cat"), "text": "A cat", "question": "Who?"}
    settings = text_settings(*questions, overlap=1) | {"fields": fields}
    with make_study(folder, settings, [item], ["r1"], name="marks") as study:
        packet = study.rate_as("r1")
        surface.result("packet.tasks()[].fields[image]", next(packet.tasks()).fields["image"], "type extent read")
        box = {"x": 1, "y": 1, "width": 20, "height": 20, "label": "cat"}
        rate(packet, {"boxes": [box], "spans": [{"start": 2, "end": 5, "label": "cat"}]})
    for what in ("coco", "squad", "label-studio"):
        surface.file(f"export marks.study {what} -o", f"{what}.json")
    surface.file("export marks.study judgments -o", "marks.jsonl")


def record_leaderboard(surface, folder):
    settings = output_settings(overlap=1)
    with make_study(folder, settings, output_items(12), RATERS, name="board", leaky=True) as study:
        for rater in RATERS:
            rate(study.rate_as(rater), {"better": "A"})
        add_items(study, [{"id": f"q{n}", "output": f"Answer {n} by z"} for n in range(1, 13)], system="model-z")
        study.checks.accept_leaks()
        study.assign(compare="model-z", budget=20)
        for rater in RATERS:
            rate(study.rate_as(rater), {"better": "A"})
        surface.json("leaderboard board.study")


def record_benchmark(surface):
    """Disagree with a benchmark's own label."""
    write_csv(Path("anatomy_test.csv"), [("Which is a bone?", "Femur", "Liver", "Lung", "Skin", "A")])
    converted = annotator.Study.convert("benchmark.study", "anatomy_test.csv", seed=1)
    surface.result("Study.convert()", converted, "notices")
    with annotator.Study.open("benchmark.study") as study:
        study.assign(["r1", "r2"])
        for rater in study.team:
            rate(study.rate_as(rater), {"answer": "b", "soundness": annotator.NOT_APPLICABLE})
        printed = surface.json("differences benchmark.study")
        surface.result_like_json("study.differences()[]", study.differences()[0], printed["differences"][0])


def record_hub(surface, folder, server):
    with make_study(folder, text_settings(), text_items(2), name="hub") as study:
        study.hub.init(server.url(server.database()), password=PASSWORD)
        invited = study.hub.invite(["r1", "r2"])
        surface.result("study.hub.invite()", invited, "paths notices synced")
        with annotator.Packet.open(invited.paths[0]) as packet:
            surface.members("packet.hub", packet.hub, "sync unsent")
            surface.result("packet.hub.sync()", packet.hub.sync(), "sent tasks withdrawn")
        synced = "judgments rulings intakes tasks tie_breaks cases withdrawn refused notices"
        surface.result("study.hub.sync()", study.hub.sync(), synced)
        surface.result_like_json("study.hub.status()", study.hub.status(), surface.json("hub status hub.study"))


@pytest.fixture(scope="module")
def surface(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("surface")
    surface = Surface()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        # The hub's password and packets stay out of the user's own data folder.
        for variable in ("HOME", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(variable, str(folder))
        record_package(surface)
        record_commands(surface)
        with make_study(folder, output_settings(BETTER, CORRECT, SCORE, overlap=3)) as study:
            record_rating(surface, study)
            record_cases(surface, study)
            record_results(surface, study)
            record_exports(surface, study)
            record_second_round(surface, study)
        record_seats(surface, folder)
        record_grid(surface, folder)
        record_audit(surface, folder)
        record_marks(surface, folder)
        record_leaderboard(surface, folder)
        record_benchmark(surface)
        record_hub(surface, folder, server)
    return surface


def test_the_public_surface_matches_the_snapshot(surface):
    if os.environ.get("UPDATE_PUBLIC_SURFACE"):
        SNAPSHOT.write_text(surface.text(), encoding="utf-8")
        pytest.skip("The snapshot was rewritten.")
    expected = set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    actual = set(surface.text().splitlines())
    changes = [f"- {line}" for line in sorted(expected - actual)] + [f"+ {line}" for line in sorted(actual - expected)]
    if changes:
        pytest.fail("\n".join(["The public surface has changed:", *changes]), pytrace=False)


def test_every_command_with_json_output_is_in_the_snapshot(surface):
    with_json = {name for name, command in commands() if any("--json" in option.opts for option in command.params)}
    assert surface.json_commands == with_json
