"""The set-up scripts do as they say, on made-up machines whose programs only log how they were called."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the made-up programs are shell scripts")

LOGGING = 'name=${0##*/}; echo "$name $*" >>"$LOG"; [ "$FAILS" != "$name" ]'

# Runs bootstrap.py for real, as the made-up machine's user, system and interpreter.
AS_ON_THE_MACHINE = """
import os, platform, runpy, sys
_, sys.executable, *sys.argv = sys.argv
os.geteuid = lambda: int(os.environ["USER_ID"])
platform.system = lambda: os.environ["SYSTEM"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""

PYTHON = """
case "$*" in
    *bootstrap.py*) exec "$REAL_PYTHON" -c "$AS_ON_THE_MACHINE" "$0" "$@" ;;
    *json.dumps*) echo "[\\"$0\\", [3, $minor], \\"$built_for\\", ${ENSUREPIP:-true}]" ;;
    "-m pip"*) echo "pip $*" >>"$LOG"; [ "$FAILS" != pip ] ;;
    "-m compileall"*) echo "compileall ${4##*/}" >>"$LOG" ;;
    "-m venv"*)
        echo "venv ${0##*/}" >>"$LOG"
        if [ "$SYSTEM" = Windows ]; then scripts=$4/Scripts exe=.exe; else scripts=$4/bin exe=; fi
        rm -rf "$4"; mkdir -p "$scripts"; cp "$0" "$scripts/python$exe"
        for name in annotator pip ruff mypy lint-imports pytest; do cp "${0%/*}/tool" "$scripts/$name$exe"; done ;;
esac
"""


class Machine:
    """A checkout on an Ubuntu 24.04 that lacks two packages."""

    def __init__(self, folder):
        self.root = folder / "José's checkout"
        self.bin = folder / "bin"
        self._log = folder / "log"
        self._system = "Linux"
        shutil.copytree(ROOT / "packaging", self.root / "packaging", ignore=shutil.ignore_patterns("node_modules"))
        shutil.copy(ROOT / "pyproject.toml", self.root)
        self.bin.mkdir()
        for name in ("sh", "cp", "dirname", "env", "mkdir", "rm"):
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("apt-get", "chromium", "tool"):
            self.program(name)
        self.program("id", "echo $USER_ID")
        self.program("sudo", 'echo sudo >>"$LOG"; exec "$@"')
        self.program("apt-cache", '[ "$2" = libglib2.0-0t64 ] && echo "Package: $2"')
        self.program("dpkg-query", "case $4 in libglib2.0-0 | fonts-inter | *-venv) exit 1 ;; esac; echo installed")
        self.program("node", 'name=${1##*/}; echo "$name" >>"$LOG"; [ "$FAILS" != "$name" ]')
        self.program("npm", f"mkdir -p node_modules; {LOGGING}")
        self.python("python3")

    def program(self, name, body=LOGGING):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
        (self.bin / name).chmod(0o755)

    def python(self, name, minor=12, built_for="any"):
        self.program(name, f"minor={minor} built_for={built_for}\n{PYTHON}")

    def remove(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def become(self, system):
        self._system = system
        self.remove("apt-get", "dpkg-query")
        if system == "Windows":
            (self.bin / "npm").rename(self.bin / "npm.cmd")

    def bootstrap(self, *arguments, typed="", **variables):
        """Run the script, and keep its status, its remarks and the calls that it made."""
        self._log.write_bytes(b"")
        environment = {
            "PATH": str(self.bin),
            "LOG": str(self._log),
            "USER_ID": "0",
            "SYSTEM": self._system,
            "REAL_PYTHON": sys.executable,
            "AS_ON_THE_MACHINE": AS_ON_THE_MACHINE,
            **variables,
        }
        program, script = ("python3", "bootstrap.py") if self._system == "Windows" else ("sh", "bootstrap.sh")
        command = [self.bin / program, self.root / "packaging" / script, *arguments]
        done = subprocess.run(command, env=environment, input=typed, capture_output=True, encoding="utf-8")
        assert done.stdout == ""
        assert "Traceback" not in done.stderr
        self.status = done.returncode
        self.said = done.stderr
        self.calls = [call.strip() for call in self._log.read_text(encoding="utf-8").splitlines()]

    def called(self, name):
        return [call for call in self.calls if call.split()[0] == name]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_root_gets_the_missing_packages_unasked_and_then_the_demo(machine):
    machine.bootstrap()
    assert machine.called("apt-get")[-1].endswith("--no-install-recommends libglib2.0-0t64 fonts-inter")
    assert (machine.status, machine.called("sudo"), machine.calls[-1]) == (0, [], "annotator demo")


@pytest.mark.parametrize(("typed", "installs"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_anyone_else_is_asked_first(machine, typed, installs):
    machine.bootstrap("open", "r1.packet", typed=typed, USER_ID="1000")
    assert len(machine.called("sudo")) == len(machine.called("apt-get")) == (2 if installs else 0)
    assert ("apt-get install" in machine.said) != installs
    assert (machine.status, machine.calls[-1]) == (0, "annotator open r1.packet")


def test_a_python_without_venv_gets_its_package(machine):
    machine.bootstrap(ENSUREPIP="false")
    assert machine.called("apt-get")[-1].endswith("fonts-inter python3.12-venv")


@pytest.mark.parametrize(("user", "typed", "status"), [("0", "", 0), ("1000", "y\n", 0), ("1000", "n\n", 1)])
def test_a_debian_without_python_gets_one_unless_the_user_declines(machine, user, typed, status):
    (machine.bin / "python3").rename(machine.bin / "not-installed")
    machine.program("apt-get", 'case "$*" in *"python3 python3-venv") cp "$PATH/not-installed" "$PATH/python3" ;; esac')
    machine.bootstrap(typed=typed, USER_ID=user)
    assert machine.status == status
    assert bool(machine.called("annotator")) == (status == 0)


def test_the_tests_get_a_browser_and_node_only_where_they_are_missing(machine):
    machine.bootstrap("test")
    assert machine.called("apt-get")[-1].endswith("fonts-inter")
    machine.remove("chromium", "node", "npm")
    machine.bootstrap("test")
    assert machine.called("apt-get")[-1].endswith("fonts-inter chromium nodejs npm")


def test_the_tests_get_the_headless_shell_only_where_apt_has_it(machine):
    machine.program("dpkg-query", "case $4 in fonts-inter | chromium-headless-shell) exit 1 ;; esac; echo installed")
    machine.bootstrap("test")
    assert machine.called("apt-get")[-1].endswith("--no-install-recommends fonts-inter")
    known_after_update = 'read -r call <"$LOG" && [ "$2" = chromium-headless-shell ] && echo "Package: $2"'
    machine.program("apt-cache", known_after_update)
    machine.bootstrap("test")
    assert machine.called("apt-get")[-1].endswith("--no-install-recommends fonts-inter chromium-headless-shell")


@pytest.mark.parametrize(("arguments", "status"), [((), 0), (("test",), 1)])
def test_missing_system_packages_stop_the_tests_and_not_the_demo(machine, arguments, status):
    machine.bootstrap(*arguments, FAILS="apt-get")
    assert machine.status == status
    assert "could not be installed" in machine.said


def test_a_second_run_installs_only_what_changed(machine):
    machine.bootstrap()
    machine.program("dpkg-query", "echo installed")
    machine.bootstrap()
    assert (machine.calls, machine.said) == (["annotator demo"], "")
    (machine.root / "packaging" / "requirements.txt").write_text("click==8.2.0\n")
    machine.bootstrap()
    assert len(machine.called("pip")) == 2


def test_the_checkout_is_compiled_before_it_first_runs(machine):
    machine.bootstrap(PYTHONDONTWRITEBYTECODE="1")
    assert machine.calls[-2:] == ["compileall annotator", "annotator demo"]


def test_a_failed_checks_output_is_shown_under_its_name(machine):
    machine.program("node", 'echo "a fault for ${1##*/}"; exit 1')
    machine.bootstrap("test")
    assert "== tsc\na fault for tsc\n" in machine.said


def test_a_failed_install_is_tried_again(machine):
    machine.bootstrap(FAILS="pip")
    assert (machine.status, machine.called("annotator")) == (1, [])
    machine.bootstrap()
    assert (machine.status, len(machine.called("pip"))) == (0, 2)


def test_npm_runs_until_it_has_succeeded_once(machine):
    counts = []
    for fails in ("npm", "", ""):
        machine.bootstrap("test", FAILS=fails)
        counts.append(len(machine.called("npm")))
    assert counts == [1, 1, 0]


def test_a_moved_checkout_gets_a_new_environment(machine):
    machine.bootstrap()
    machine.root = machine.root.rename(machine.root.with_name("moved"))
    machine.bootstrap()
    assert machine.called("venv") == ["venv python3"]


def test_another_system_gets_the_python_part_and_advice(machine):
    machine.remove("apt-get")
    machine.bootstrap()
    assert "docs/install.md" in machine.said
    assert (machine.status, machine.calls[-1]) == (0, "annotator demo")


def test_an_old_python_is_refused(machine):
    machine.python("python3", minor=10)
    machine.bootstrap()
    assert (machine.status, machine.called("pip")) == (1, [])
    assert "Python 3.11 or later" in machine.said


@pytest.mark.parametrize("minor", [10, 14])
def test_a_python_that_the_pins_were_made_for_is_preferred_unless_another_is_named(machine, minor):
    machine.python("python3", minor=minor)
    machine.python("python3.11", minor=11)
    machine.python("own", minor=14)
    machine.bootstrap()
    assert machine.called("venv") == ["venv python3.11"]
    shutil.rmtree(machine.root / ".venv")
    machine.bootstrap(PYTHON="own")
    assert machine.called("venv") == ["venv own"]


@pytest.mark.parametrize(("fails", "status"), [("", 0), ("annotator.exe", 1)])
def test_on_windows_the_program_is_in_scripts_and_its_status_comes_back(machine, fails, status):
    machine.become("Windows")
    machine.bootstrap("open", "r1.packet", FAILS=fails)
    assert (machine.status, machine.calls[-1]) == (status, "annotator.exe open r1.packet")


def test_on_windows_the_checks_run(machine):
    machine.become("Windows")
    machine.bootstrap("test")
    assert len(machine.called("npm.cmd")) == 1
    assert (machine.status, machine.called("pytest.exe")) == (0, ["pytest.exe -n auto"])


def test_windows_on_arm_needs_the_x64_python(machine):
    machine.become("Windows")
    machine.python("python3", built_for="win-arm64")
    machine.bootstrap()
    assert (machine.status, machine.calls) == (1, [])
    assert "x64" in machine.said
    machine.python("py", built_for="win-amd64")
    machine.bootstrap()
    assert (machine.status, machine.called("venv")) == (0, ["venv py"])


@pytest.mark.parametrize(("release", "is_refused"), [("13.7.1", True), ("14.0", False), ("26.1", False)])
def test_a_macos_too_old_for_the_pins_is_told_another_way(machine, release, is_refused):
    machine.become("Darwin")
    machine.program("sw_vers", f"echo {release}")
    machine.bootstrap()
    assert machine.status == is_refused
    assert ("uv or pipx" in machine.said) == is_refused


@pytest.mark.parametrize("fails", ["", "ruff", "mypy", "lint-imports", "tsc", "biome", "pytest"])
def test_every_check_runs_and_any_can_fail_the_run(machine, fails):
    machine.bootstrap("test", "-k", "packet", FAILS=fails)
    checks = ["ruff check", "ruff format --check", "mypy", "lint-imports", "tsc", "biome", "pytest -n auto -k packet"]
    assert sorted(machine.calls[-7:]) == sorted(checks)
    assert machine.status == bool(fails)
    assert (f"Failed: {fails}" in machine.said) == bool(fails)


def test_without_node_its_checks_fail_and_the_others_run(machine):
    machine.become("Darwin")
    machine.remove("node", "npm")
    machine.bootstrap("test")
    assert (machine.status, machine.called("pytest")) == (1, ["pytest -n auto"])
    assert "Failed: tsc, biome." in machine.said
