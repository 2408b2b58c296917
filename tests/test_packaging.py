"""The wheel works away from the checkout, and the pins fit the project."""

import configparser
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest
import smoke
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from annotator import Study
from annotator.base.bundled import templates
from annotator.browser.document import script
from annotator.store.schema import PACKET, STUDY

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def succeed(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PYTHONIOENCODING"] = "utf-8"
    options.setdefault("cwd", ROOT)
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command and the packages' folder of a new environment with the wheel, which cannot see the checkout."""
    folder = tmp_path_factory.mktemp("wheel").resolve()
    succeed(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    succeed(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    places = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    python = shutil.which("python", path=places["scripts"])
    site = Path(places["purelib"])
    (wheel,) = folder.glob("*.whl")
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # The dependencies are borrowed. A folder that is named so has its own .pth files, and the checkout's, passed over.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    found = succeed(python, "-c", "import annotator; print(annotator.__file__)", cwd=folder)
    assert Path(found.strip()).is_relative_to(site)
    return shutil.which("annotator", path=places["scripts"]), site


@pytest.fixture
def site(installed):
    return installed[1]


@pytest.fixture
def from_wheel(installed, tmp_path):
    return lambda *arguments: succeed(installed[0], *arguments, cwd=tmp_path)


def test_the_whole_loop_runs_from_the_wheel(installed, tmp_path):
    labels = smoke.loop([installed[0]], tmp_path)
    assert len(labels) > 1
    assert {row["status"] for row in labels} == {"adjudicated"}


def test_a_browser_page_is_written_from_the_wheel(installed, tmp_path):
    assert script() in smoke.browser_page([installed[0]], tmp_path)


def test_a_raters_window_loads_nothing_of_the_leads_and_a_command_no_qt():
    def loaded(module):
        return set(succeed(sys.executable, "-c", f"import sys, annotator.{module}; print(*sys.modules)").split())

    assert loaded("gui.app") & {"pandas", "scipy", "annotator.study", "annotator.lead"} == set()
    assert loaded("study") & {"pandas", "PySide6"} == set()


@pytest.mark.parametrize("command", ["status", "agreement", "cases", "labels"])
def test_an_everyday_command_loads_neither_pandas_nor_sqlite_utils(tmp_path, command):
    path = shutil.copy(ROOT / "tests" / "released" / "2" / "example.study", tmp_path)
    Study.open(path).close()  # An upgrade does need sqlite-utils.
    program = "import sys; from annotator.cli import main; main(standalone_mode=False); print(*sys.modules)"
    loaded = set(succeed(sys.executable, "-c", program, command, path).splitlines()[-1].split())
    assert "annotator.study" in loaded
    assert loaded & {"pandas", "sqlite_utils"} == set()


def test_the_desktop_entry_names_the_file_types_that_are_declared():
    folder = ROOT / "packaging" / "app" / "linux"
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(folder / "annotator.desktop", encoding="utf-8")
    declared = {one.get("type"): one for one in ElementTree.parse(folder / "annotator.xml").getroot()}
    assert set(entry["Desktop Entry"]["MimeType"].rstrip(";").split(";")) == declared.keys()
    for known in (STUDY, PACKET):
        magic = declared[f"application/x-annotator-{known.noun}"].find(".//{*}match/{*}match")
        assert (magic.get("offset"), magic.get("value")) == ("68", known.application_id.to_bytes(4).decode())


@pytest.mark.parametrize("name", templates())
def test_a_template_from_the_wheel_takes_its_samples(from_wheel, site, name):
    samples = site / "annotator" / "guidelines" / name / "items.jsonl"
    from_wheel("new", "a.study", "--template", name)
    assert from_wheel("add", "a.study", samples).startswith(f"Added {len(samples.read_bytes().splitlines())} items")


def test_the_demo_runs_from_the_wheel(from_wheel, tmp_path):
    printed = from_wheel("demo", "demo", "--no-window")
    assert sorted(path.stem for path in (tmp_path / "demo").iterdir()) == [
        "agents",
        "answers",
        "pictures",
        "rubrics",
        "speech",
    ]
    assert [printed.count(part) for part in ("simulated raters", "Open cases", "Labels: ")] == [5, 5, 5]


@pytest.mark.parametrize(("source", "inside"), [("annotator", ""), *((n, n) for n in ("resources", "guidelines"))])
def test_the_wheel_lacks_no_file(site, source, inside):
    files = [path for path in (ROOT / source).rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    shipped = site / "annotator" / inside
    assert files
    assert [path for path in files if not (shipped / path.relative_to(ROOT / source)).is_file()] == []


def pins(name):
    lines = (ROOT / "packaging" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines]


def versions(name, environment):
    chosen = [pin for pin in pins(name) if not pin.marker or pin.marker.evaluate(environment)]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in chosen}


def unmet(requirements, pinned):
    return [
        str(one)
        for one in requirements
        if (version := pinned.get(canonicalize_name(one.name))) is None or version not in one.specifier
    ]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_the_pins_cover_the_dependencies(python, platform):
    environment = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": platform}
    running = versions("requirements", environment)
    testing = versions("requirements-dev", environment)
    assert unmet(map(Requirement, PROJECT["dependencies"]), running) == [], "Run: sh packaging/pin.sh"
    assert unmet(map(Requirement, PROJECT["optional-dependencies"]["hub"]), running) == [], "Run: sh packaging/pin.sh"
    assert unmet(map(Requirement, PROJECT["optional-dependencies"]["dev"]), testing) == [], "Run: sh packaging/pin.sh"
    assert running.items() <= testing.items()


def test_the_pins_cover_what_the_dependencies_need():
    pinned = versions("requirements", {})
    needed = [Requirement(line) for name in pinned for line in metadata.requires(name) or ()]
    here = {canonicalize_name(one.name) for one in needed if not one.marker or one.marker.evaluate({"extra": ""})}
    assert "shiboken6" in here
    assert here <= pinned.keys()


@pytest.mark.parametrize("name", ["requirements", "requirements-dev", "requirements-app"])
def test_pins_are_exact_and_name_no_registry(name):
    assert {(pin.url, *(one.operator for one in pin.specifier)) for pin in pins(name)} == {(None, "==")}
