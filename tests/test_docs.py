"""The manual names all that the product offers, its links lead somewhere, and its examples run."""

import inspect
import json
import re
import shlex
import tomllib
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from postgres import PASSWORD

import annotator
from annotator import Packet, Study
from annotator.cli import main
from annotator.lead.sync.api import Hub
from annotator.model.cases import Reason, Status
from annotator.model.settings import Kind
from annotator.model.settings_reader import Section
from annotator.packet import PacketHub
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


def unnamed(names, text):
    """The names that stand in no `code span` of the text."""
    spans = [
        span.content for token in MARKDOWN.parse(text) for span in token.children or () if span.type == "code_inline"
    ]
    return sorted(set(names) - set(re.findall(r"[\w-]+", " ".join(spans))))


def options(command):
    return [name for one in command.params if isinstance(one, click.Option) for name in one.opts]


def parsed_command(line):
    """The command that an example calls. Raises if its arguments or options are not that command's."""
    _, name, *arguments = shlex.split(line, comments=True)
    main.commands[name].make_context(name, arguments)
    return name


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the files that the examples speak of."""
    monkeypatch.chdir(tmp_path)
    items, ratings = examples(page("data"), "csv")
    files = {
        "items.jsonl": examples(page("data"), "jsonl")[0],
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


ELSEWHERE = {
    name: target
    for names, target in re.findall(
        r"^\| (`.*`) \| .*\((\w+)\.md\) \|$", section("commands", "On other pages"), re.MULTILINE
    )
    for name in re.findall(r"[\w-]+", names)
}


@pytest.mark.parametrize("name", ELSEWHERE)
def test_a_command_on_another_page_has_an_example_there_and_all_its_options(name):
    text = page(ELSEWHERE[name])
    lines = [line for block in examples(text, "sh") for line in block.splitlines() if line.startswith("annotator ")]
    assert name in map(parsed_command, lines)
    shown = {word for line in lines if parsed_command(line) == name for word in line.split()}
    spelled = (one.opts for one in main.commands[name].params if isinstance(one, click.Option))
    assert [opts for opts in spelled if not shown & set(opts) and unnamed(opts, text) == sorted(opts)] == []


@pytest.mark.parametrize("name", [name for name in main.commands if name not in ELSEWHERE])
def test_a_command_is_documented_with_its_options_and_no_others(name):
    text, offered = section("commands", name), options(main.commands[name])
    assert unnamed(offered, text) == []
    assert set(re.findall(r"^\| `(--[\w-]+)", text, re.MULTILINE)) <= set(offered)
    assert {parsed_command(line) for line in examples(text, "sh")[0].splitlines()} == {name}


def test_the_options_of_annotator_itself_are_documented():
    assert unnamed([*options(main), "--help"], section("commands", "Commands")) == []


@pytest.mark.parametrize("name", main.commands)
def test_help_ends_with_an_example_that_parses(name):
    lines = run(f"{name} --help").partition("\nExample:\n")[2].splitlines()
    assert {parsed_command(line) for line in lines} == {name}


@pytest.mark.parametrize("kind", TYPES)
def test_a_question_type_has_a_section_with_an_example(kind):
    (example,) = examples(section("settings", f"`{kind}`"), "toml")
    assert tomllib.loads(example)["questions"][0]["type"] == kind


def test_every_settings_example_makes_a_study_and_every_key_is_documented(folder, monkeypatch):
    asked, get = set(), Section.get
    monkeypatch.setattr(Section, "get", lambda self, key, default=None: asked.add(key) or get(self, key, default))
    Study.create("whole.study", "study.toml").close()
    whole, *parts = map(tomllib.loads, examples(page("settings"), "toml"))
    del whole["guideline"]
    for number, part in enumerate(parts):
        Study.create(f"{number}.study", whole | part).close()
    assert {"overlap", "winner_caption", "at_least"} <= asked
    assert unnamed(asked | set(Kind), page("settings")) == []


def test_the_system_packages_are_those_that_the_script_installs():
    script = (ROOT / "packaging" / "bootstrap.sh").read_text(encoding="utf-8")
    installed = " ".join(re.findall(r'^\w+_PACKAGES="([^"]*)"', script, re.MULTILINE)).split()
    listed = " ".join(re.findall(r"`(.*)` \|$", section("install", "System packages"), re.MULTILINE)).split()
    assert "libpulse0" in installed
    assert sorted(listed) == sorted(installed)


def test_statuses_and_reasons_are_documented():
    assert unnamed(Status, section("methods", "Label statuses")) == []
    assert unnamed(Reason, section("methods", "Routing")) == []


@pytest.mark.parametrize("known", [STUDY, PACKET], ids=lambda known: known.noun)
def test_the_format_version_is_the_documented_one(known):
    row = rf"^\| `NAME\.{known.noun}` .* `{known.application_id.to_bytes(4).decode()}` \| {known.version} \|$"
    assert re.search(row, page("data"), re.MULTILINE)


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
    assert unnamed(row, section("exports", f"Exported {what}")) == []


@pytest.mark.parametrize(("name", "rows"), [("status", "raters"), ("agreement", "questions"), ("cases", "cases")])
def test_json_keys_are_documented(imported, name, rows):
    printed = json.loads(run(f"{name} a.study --json"))
    assert unnamed([*printed, *printed[rows][0]], section("commands", name)) == []


def test_the_whole_job_on_the_command_line_runs(folder):
    for line in examples(page("commands"), "sh")[0].splitlines():
        if parsed_command(line) != "open":
            run(line.partition("#")[0].removeprefix("annotator "))
    assert (folder / "labels.csv").read_text(encoding="utf-8").count('"pending"') == 2


def test_the_python_examples_run(folder):
    for example in examples(page("python"), "python"):
        exec(example, {})
    with Study.open("answers.study") as study:
        assert list(study.labels()["status"]) == ["adjudicated", "adjudicated"]


def test_the_example_of_backups_runs(folder):
    run("new answers.study --template pairwise-preference")
    run("add answers.study items.jsonl")
    exec(*examples(page("backups"), "python"), {})
    assert run("export earlier.study items") == run("export answers.study items")


def test_every_exported_name_is_documented():
    assert unnamed(annotator.__all__, page("python")) == []


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters if one.name != "self"]))


def test_documented_signatures_are_the_real_ones():
    owners = {"study": Study, "packet": Packet, "annotator": annotator}
    calls = re.findall(r"^(?:\| )?`(\w+)\.(\w+)(\(.*?\))`", page("python"), re.MULTILINE)
    assert len(calls) > 20
    for owner, name, documented in calls:
        assert documented == signature(getattr(owners[owner.lower()], name)), f"{owner}.{name}"


def targets(text):
    for token in MARKDOWN.parse(text):
        for part in (token, *(token.children or ())):
            if part.type in ("link_open", "image"):
                yield part.attrs.get("href", part.attrs.get("src"))
            elif part.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', part.content)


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


@pytest.mark.parametrize("name", main.commands["hub"].commands)
def test_a_command_of_the_hub_has_examples_that_parse_and_all_its_options(name):
    command, text = main.commands["hub"].commands[name], page("hub")
    lines = [line for block in examples(text, "sh") for line in block.splitlines() if f"annotator hub {name} " in line]
    assert lines and unnamed(options(command), text) == []
    for line in (*lines, *command.epilog.splitlines()):
        command.make_context(name, shlex.split(line)[3:])


def test_the_hubs_python_example_runs_and_its_signatures_are_the_real_ones(folder, hubs, capsys):
    run("new answers.study --template pairwise-preference")
    run("add answers.study items.jsonl")
    (example,) = examples(page("hub"), "python")
    exec(example.replace("postgresql://lead@localhost/annotator", hubs.url), {"password": PASSWORD})
    assert capsys.readouterr().out == "2\n"
    calls = re.findall(r"^\| `(study|packet)\.hub\.(\w+)(\(.*?\))`", page("hub"), re.MULTILINE)
    assert len(calls) == 8
    for owner, name, documented in calls:
        assert documented == signature(getattr(Hub if owner == "study" else PacketHub, name))
