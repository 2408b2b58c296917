"""The manual names all that the product offers, its links lead somewhere, and its examples run."""

import inspect
import json
import re
import runpy
import shlex
import tomllib
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from postgres import PASSWORD

import annotator
from annotator import CasePacket, Packet, Study
from annotator.cli import main
from annotator.model.cases import Reason, Status
from annotator.model.settings import Kind
from annotator.model.settings_reader import Section
from annotator.questions import TYPES
from annotator.store.schema import PACKET, STUDY

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def section(name, heading):
    """The text under a heading, up to the next heading."""
    found = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##|\Z)", page(name), re.MULTILINE | re.DOTALL)
    assert found, f"docs/{name}.md has no heading {heading}"
    return found[1]


def examples(text, language):
    return [token.content for token in MARKDOWN.parse(text) if token.type == "fence" and token.info == language]


def code_spans(text):
    """Return the contents of a text's `code spans`, a line each."""
    spans = [span for token in MARKDOWN.parse(text) for span in token.children or ()]
    return "\n".join(span.content for span in spans if span.type == "code_inline")


def unnamed(names, text):
    """Return the names that stand in no `code span` of the text."""
    return sorted(set(names) - set(re.findall(r"[\w-]+", code_spans(text))))


def options(command):
    return [name for one in command.params if isinstance(one, click.Option) for name in one.opts + one.secondary_opts]


def all_commands():
    """Return every command and subcommand, by the words that call it."""
    found = dict(main.commands)
    for name, command in main.commands["hub"].commands.items():
        found[f"hub {name}"] = command
    return found


COMMANDS = all_commands()


def parsed_command(line):
    """Return the name of the command that an example calls. Raise if its arguments or options are wrong."""
    words = shlex.split(line, comments=True)[1:]
    length = 2 if words[0] == "hub" else 1
    name = " ".join(words[:length])
    COMMANDS[name].make_context(name, words[length:])
    return name


def command_lines(text):
    """Return the lines of a text's shell examples that call Annotator."""
    lines = "".join(examples(text, "sh")).splitlines()
    return [line for line in lines if line.startswith("annotator ")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the files that the examples speak of."""
    monkeypatch.chdir(tmp_path)
    items, ratings = examples(page("input-formats"), "csv")
    files = {
        "items.jsonl": examples(page("input-formats"), "jsonl")[0],
        "items.csv": items,
        "ratings.csv": ratings,
        "study.toml": examples(page("settings"), "toml")[0],
        "guideline.md": "Pick the correct answer.",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def run(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def imported(folder):
    run("new a.study --template pairwise-preference")
    run("add a.study items.jsonl")
    run("import a.study ratings.csv")


def test_the_command_reference_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "packaging" / "command_reference.py"))
    assert page("commands") == generator["render"](), "Run `python packaging/command_reference.py`."


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_a_command_with_its_examples_and_exactly_its_options(name):
    text = section("commands", name)
    first_cells = " ".join(re.findall(r"^\| (`-.*?`) \| ", text, re.MULTILINE))
    assert re.findall(r"`(-[\w-]+)", first_cells) == options(COMMANDS[name])
    assert command_lines(text) == COMMANDS[name].epilog.splitlines()


def test_the_options_of_annotator_itself_are_documented():
    assert unnamed([*options(main), "--help"], section("commands", "Commands")) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_help_ends_with_an_example_that_parses(name):
    lines = run(f"{name} --help").partition("\nExample:\n")[2].splitlines()
    called = {parsed_command(line) for line in lines}
    assert called == {"hub sync" if name == "hub" else name}


def test_help_leads_with_the_ten_commands_of_the_first_study():
    first_group = run("--help").split("\n\n")[3]
    listed = re.findall(r"^  (\S+)", first_group, re.MULTILINE)
    job = command_lines(section("first-study", "On the command line"))
    assert listed == list(dict.fromkeys(map(parsed_command, job)))
    assert len(listed) == 10


def test_the_command_lines_outside_the_reference_parse_and_show_every_command():
    shown = set()
    for path in PAGES:
        if path.name != "commands.md":
            shown.update(map(parsed_command, command_lines(path.read_text(encoding="utf-8"))))
    assert shown == set(COMMANDS) - {"hub"}


def test_every_option_that_a_page_names_exists():
    offered = {option for command in (main, *COMMANDS.values()) for option in options(command)}
    offered |= {"--help", "--decrypt", "--check"}  # The last two are options of age and ruff.
    for path in PAGES:
        named = re.findall(r"(?<![\w-])--\w[\w-]*", code_spans(path.read_text(encoding="utf-8")))
        assert set(named) - offered == set(), path.name


@pytest.mark.parametrize("kind", TYPES)
def test_a_question_type_has_a_section_with_an_example(kind):
    (example,) = examples(section("settings", f"`{kind}`"), "toml")
    assert tomllib.loads(example)["questions"][0]["type"] == kind


def test_every_settings_example_makes_a_study_and_every_key_is_documented(folder, monkeypatch):
    asked = set()
    get = Section.get
    monkeypatch.setattr(Section, "get", lambda self, key, default=None: asked.add(key) or get(self, key, default))
    Study.create("whole.study", "study.toml").close()
    whole, *parts = map(tomllib.loads, examples(page("settings"), "toml"))
    del whole["guideline"]
    for number, part in enumerate(parts):
        Study.create(f"{number}.study", whole | part).close()
    assert {"overlap", "winner_caption", "at_least"} <= asked
    assert unnamed(asked | set(Kind), page("settings")) == []


def test_the_system_packages_are_those_that_the_script_installs():
    script = runpy.run_path(str(ROOT / "packaging" / "bootstrap.py"))
    installed = " ".join([script["WINDOW_PACKAGES"], *script["MORE_PACKAGES"].values()]).split()
    listed = " ".join(re.findall(r"`(.*)` \|$", section("install", "System packages"), re.MULTILINE)).split()
    assert "libpulse0" in installed
    assert sorted(listed) == sorted(installed)


def test_statuses_and_reasons_are_documented():
    assert unnamed(Status, section("methods", "Label statuses")) == []
    assert unnamed(Reason, section("methods", "Routing")) == []


@pytest.mark.parametrize("known", [STUDY, PACKET], ids=lambda known: known.noun)
def test_the_format_version_is_the_documented_one(known):
    row = rf"^\| `NAME\.{known.noun}` .* `{known.application_id.to_bytes(4).decode()}` \| {known.version} \|$"
    assert re.search(row, page("output-formats"), re.MULTILINE)


def test_the_two_item_examples_hold_the_same_items(folder):
    for name in ("jsonl", "csv"):
        run(f"new {name}.study --config study.toml")
        assert run(f"add {name}.study items.{name}") == "Added 2 items and 4 outputs.\n"
    assert run("export jsonl.study items") == run("export csv.study items")


def test_the_ratings_example_gives_one_label_and_one_case(imported):
    labels = json.loads(run("labels a.study --json"))["labels"]
    assert [(one["value"], one["status"]) for one in labels] == [("model-x", "unanimous"), (None, "unresolved")]


@pytest.mark.parametrize("what", ["judgments", "labels"])
def test_export_columns_are_documented(imported, what):
    row = json.loads(run(f"export a.study {what}").splitlines()[0])
    assert unnamed(row, section("output-formats", f"Exported {what}")) == []


@pytest.mark.parametrize(("name", "rows"), [("status", "raters"), ("agreement", "questions")])
def test_json_keys_with_a_section_are_documented(imported, name, rows):
    printed = json.loads(run(f"{name} a.study --json"))
    assert unnamed([*printed, *printed[rows][0]], section("output-formats", name)) == []


@pytest.mark.parametrize(
    ("name", "rows"),
    [("cases", "cases"), ("items", "items"), ("backup", "backups"), ("check", None), ("plan", None), ("verify", None)],
)
def test_json_keys_in_the_table_are_documented(imported, name, rows):
    printed = json.loads(run(f"{name} a.study --json"))
    keys = [*printed, *printed[rows][0]] if rows else list(printed)
    (documented,) = re.findall(rf"^\| `{name}` \| (.*) \|$", section("output-formats", "JSON output"), re.MULTILINE)
    assert unnamed(keys, documented) == []


def test_the_whole_job_on_the_command_line_runs(folder):
    for line in command_lines(section("first-study", "On the command line")):
        name = parsed_command(line)
        if name == "collect":
            for path in Path("packets").glob("*.packet"):
                with Packet.open(path) as packet:
                    for task in packet.tasks():
                        right = [slot for slot, text in task.outputs.items() if text in ("102", "forty")]
                        packet.submit(task, {"better": right[0]})
        if name != "open":
            run(line.partition("#")[0].removeprefix("annotator "))
    assert (folder / "labelled.csv").read_text(encoding="utf-8").count('"unanimous"') == 2


def test_the_plan_examples_in_the_guides_are_valid_settings(folder):
    whole = tomllib.loads(examples(page("settings"), "toml")[0])
    del whole["guideline"]
    for name in ("team", "quality", "adjudicating"):
        (example,) = examples(page(name), "toml")
        part = tomllib.loads(example)
        with Study.create(f"{name}.study", whole | part) as study:
            for table, values in part.items():
                assert values.items() <= study.settings[table].items()


def test_the_whole_job_in_python_runs(folder):
    for heading in ("A whole job", "Without a study"):
        (example,) = examples(section("python", heading), "python")
        exec(example, {})
    with Study.open("answers.study") as study:
        assert list(study.labels()["status"]) == ["adjudicated", "adjudicated"]


def test_the_example_of_backups_runs(folder):
    run("new answers.study --template pairwise-preference")
    run("add answers.study items.jsonl")
    exec(*examples(section("python", "Backups"), "python"), {})
    assert run("export earlier.study items") == run("export answers.study items")


def test_every_exported_name_is_documented():
    assert unnamed(annotator.__all__, page("python")) == []


def signature(function, without=()):
    """Return a function's signature as the manual writes it, without annotations and the named parameters."""
    parameters = inspect.signature(function).parameters.values()
    shown = [parameter for parameter in parameters if parameter.name not in ("self", *without)]
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in shown]))


# Optional parameters that are not part of the public API.
UNDOCUMENTED_PARAMETERS = {
    "study.experts.cases": ("among",),
    "study.experts.docket": ("among",),
    "study.experts.pairs": ("among",),
    "study.protocol.set_facts": ("facts",),
    "study.protocol.set_system": ("configuration",),
    "study.protocol.write_facts": ("replace",),
    "study.protocol.write_frozen": ("fingerprint", "replace"),
    "study.rounds.versions": ("interval",),
}


def documented_calls():
    """Return the dotted name and the signature of each entry in the Python page's tables. An attribute has none."""
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \| ", page("python"), re.MULTILINE))
    return re.findall(r"`(\w+\.[\w.]+)(\(.*?\))?`", first_cells)


def assert_signatures_are_real(calls, owners):
    for name, documented in calls:
        owner, *attributes = name.split(".")
        found = owners[owner]
        for attribute in attributes:
            found = getattr(found, attribute)
        if documented:
            assert documented == signature(found, UNDOCUMENTED_PARAMETERS.get(name, ())), name


def test_documented_signatures_are_the_real_ones(imported):
    calls = [call for call in documented_calls() if ".hub." not in call[0]]
    assert len(calls) > 130
    run("assign a.study --raters r3,r4")
    with Study.open("a.study") as study:
        owners = {
            "annotator": annotator,
            "Study": Study,
            "Packet": Packet,
            "study": study,
            "packet": study.rate_as("r3"),
            "systems": study.analysis().systems,
        }
        assert_signatures_are_real(calls, owners)


def test_the_documented_methods_of_a_case_packet_exist():
    names = code_spans(section("python", "CasePacket")).split()
    assert set(names) - set(dir(CasePacket)) == {"CasePacket"}


def targets(text):
    for token in MARKDOWN.parse(text):
        for part in (token, *(token.children or ())):
            if part.type in ("link_open", "image"):
                yield part.attrs.get("href", part.attrs.get("src"))
            elif part.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', part.content)


@cache
def anchors(path):
    tokens = MARKDOWN.parse(path.read_text(encoding="utf-8"))
    headings = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    broken = []
    for target in targets(path.read_text(encoding="utf-8")):
        if not re.match(r"[a-z]+:", target):
            name, _, anchor = unquote(target).partition("#")
            linked = path.parent / name if name else path
            if not linked.exists() or (anchor and linked.suffix == ".md" and anchor not in anchors(linked)):
                broken.append(target)
    return broken


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_and_images_lead_somewhere(path):
    assert broken_links(path) == []


def test_the_link_check_finds_what_is_broken(tmp_path):
    path = tmp_path / "a.md"
    path.write_text('# One `two`\n[a](#one-two) [b](a.md#three) [c](b.md) ![d](d.png) <img src="e.png">')
    assert broken_links(path) == ["a.md#three", "b.md", "d.png", "e.png"]


def test_the_readme_links_every_page():
    linked = set(targets((ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]))
    assert {f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")} <= linked


def test_the_hubs_python_example_runs_and_its_signatures_are_the_real_ones(folder, hubs, capsys):
    run("new answers.study --template pairwise-preference")
    run("add answers.study items.jsonl")
    (example,) = examples(section("python", "Hub"), "python")
    names = {"password": PASSWORD}
    exec(example.replace("postgresql://lead@localhost/annotator", hubs.url), names)
    assert capsys.readouterr().out == "2\n"
    calls = [call for call in documented_calls() if ".hub." in call[0]]
    assert len(calls) == 11
    with Study.open("answers.study") as study, Packet.open(names["invited"].paths[0]) as packet:
        assert_signatures_are_real(calls, {"study": study, "packet": packet})
