"""Sets Annotator up in this checkout, then runs it. What is done already is skipped.

    python3 packaging/bootstrap.py                 the demo
    python3 packaging/bootstrap.py ARGUMENT...     annotator ARGUMENT...
    python3 packaging/bootstrap.py test [ARG...]   the checks, and pytest ARG... on all cores
    python3 packaging/bootstrap.py app             builds the self-contained app into dist/, and tries it

On Windows, write `py` for `python3`. The variable PYTHON names the interpreter that a new .venv is made from.
This file uses only the standard library of Python 3.8, so that an old Python can look for a newer one.
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, NoReturn

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
IS_WINDOWS = platform.system() == "Windows"
SCRIPTS = VENV / ("Scripts" if IS_WINDOWS else "bin")
BROWSER_TOOLS = ROOT / "packaging" / "browser"

OLDEST_PYTHON = [3, 11]
NEWEST_PINNED_PYTHON = [3, 13]
OLDEST_MACOS = 14  # For the pinned PySide6.

WINDOW_PACKAGES = """
    libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0 libx11-xcb1
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-util1 libxcb-image0 libxcb-randr0 libxcb-render-util0
    libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1
    libpulse0 libva2 libva-drm2
    fonts-inter fonts-dejavu-core fonts-noto-core fonts-wqy-microhei fonts-noto-color-emoji
"""
MORE_PACKAGES = {
    "run": "",
    "test": """
        xvfb xauth xdotool x11-xkb-utils pulseaudio pulseaudio-utils postgresql locales
        chromium chromium-headless-shell nodejs npm
    """,
    "app": "binutils xvfb xauth xdotool",
}
# This one only makes the tests quicker, and Ubuntu lacks it.
OPTIONAL_PACKAGES = ["chromium-headless-shell"]
# These often come from their makers, whose packages can conflict with Debian's. One of the programs will do.
PROGRAMS_OF_PACKAGE = {"chromium": ["chromium", "google-chrome"], "nodejs": ["node"], "npm": ["npm"]}

DESCRIBE_PYTHON = (
    "import importlib.util, json, sys, sysconfig; print(json.dumps("
    "[sys.executable, sys.version_info[:2], sysconfig.get_platform(), bool(importlib.util.find_spec('ensurepip'))]))"
)


class Python(NamedTuple):
    """An interpreter, as it describes itself."""

    path: str
    version: list[int]
    built_for: str
    has_ensurepip: bool

    @property
    def name(self) -> str:
        return "python{}.{}".format(*self.version)


def say(*lines: str) -> None:
    """Print to standard error. Standard output is left to annotator, so that its results can be piped."""
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def fail(*lines: str) -> NoReturn:
    say(*lines)
    sys.exit(1)


def succeeds(*command: str | Path, cwd: Path | None = None) -> bool:
    """Run a step of the set-up, with its output on standard error."""
    return subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def output_of(*command: str | Path) -> str:
    """Return what a program prints, which is nothing if the program is missing."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")


def script(name: str) -> Path:
    """Return the path of one of the environment's programs."""
    return SCRIPTS / (f"{name}.exe" if IS_WINDOWS else name)


def describe(*command: str | Path) -> Python | None:
    """Return the interpreter that a command starts, or None if it is missing or too old."""
    try:
        python = Python(*json.loads(output_of(*command, "-c", DESCRIBE_PYTHON)))
    except ValueError:
        return None
    return python if python.version >= OLDEST_PYTHON else None


def find_python() -> Python:
    """Return the interpreter for a new environment. The versions that the pins were made for come first."""
    named = os.environ.get("PYTHON")
    versions = ("3.13", "3.12", "3.11")
    if named:
        commands = [[named]]
    elif IS_WINDOWS:
        commands = [[sys.executable], *(["py", f"-{version}"] for version in versions)]
    else:
        commands = [[sys.executable], *([f"python{version}"] for version in versions)]
    found = [python for python in (describe(*command) for command in commands) if python]
    if not found:
        fail(
            f"Annotator needs Python 3.11 or later, and none was found{f' at {named}' if named else ''}.",
            "Install one and run this again. If it is not on the PATH, put its path in the variable PYTHON.",
        )
    usable = [python for python in found if python.built_for != "win-arm64"]
    if not usable:
        fail(
            "This Python is built for ARM, and pyrage and psycopg-binary have no Windows packages for ARM.",
            "Install the x64 build of Python, which Windows 11 on ARM also runs, and run this script with it.",
        )
    return min(usable, key=lambda python: python.version > NEWEST_PINNED_PYTHON)


def refuse_old_macos() -> None:
    """Stop on a macOS that the pinned packages do not run on."""
    if platform.system() != "Darwin":
        return
    release = output_of("sw_vers", "-productVersion").strip()
    if release and int(release.split(".")[0]) < OLDEST_MACOS:
        fail(
            f"The pinned Qt needs macOS {OLDEST_MACOS} or later, and this is macOS {release}.",
            "Install with uv or pipx instead, which can choose an older Qt. See docs/install.md.",
        )


def is_installed(package: str) -> bool:
    """Tell whether a Debian package, or a program that stands in for it, is on this machine."""
    if package in PROGRAMS_OF_PACKAGE:
        return any(shutil.which(program) for program in PROGRAMS_OF_PACKAGE[package])
    statuses = output_of("dpkg-query", "-W", "-f", "${db:Status-Status}\n", package, f"{package}t64")
    return "installed" in statuses.split()


def is_in_apt(package: str) -> bool:
    return "Package:" in output_of("apt-cache", "show", package)


def missing_among(packages: list[str]) -> list[str]:
    """Return the packages that are not installed, except optional ones that apt does not know."""
    wanted = [package for package in packages if package not in OPTIONAL_PACKAGES or is_in_apt(package)]
    return [package for package in wanted if not is_installed(package)]


def name_in_apt(package: str) -> str:
    """Return a package's name here. Ubuntu 24.04 and Debian 13 renamed some libraries when time_t grew to 64 bits."""
    renamed = f"{package}t64"
    return renamed if is_in_apt(renamed) else package


def agrees_to_sudo() -> bool:
    print("Install them with sudo apt-get? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        say("(no answer)")
    return answer.strip().lower() in ("y", "yes")


def install_debian_packages(packages: list[str], *, are_required: bool) -> None:
    """Install those that are missing. Anyone but root is asked first."""
    missing = missing_among(packages)
    if not missing:
        return
    say(f"These system packages are missing: {' '.join(missing)}")
    apt_get = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    if os.geteuid() != 0:
        if not shutil.which("sudo") or not agrees_to_sudo():
            say(
                "Going on without them, so the window or its sound may not work. To install them later, as root:",
                f"  apt-get update && apt-get install --no-install-recommends {' '.join(missing)}",
            )
            return
        apt_get.insert(0, "sudo")
    succeeds(*apt_get, "update")  # One unreachable source fails it, though the others may hold all that is needed.
    missing = missing_among(packages)  # On a new machine, apt knew no package until now.
    if succeeds(*apt_get, "install", "-y", "--no-install-recommends", *map(name_in_apt, missing)):
        return
    if are_required:
        fail("The system packages could not be installed, and the tests need them. See above for why.")
    say("The system packages could not be installed. Going on, though the window or its sound may not work.")


def advise(mode: str) -> None:
    """Say what is needed on a system whose packages this script does not install."""
    if platform.system() == "Linux":
        say(
            "This is not Debian or Ubuntu, so no system package is installed. The window needs OpenGL, EGL,",
            "fontconfig, D-Bus, xkbcommon and the xcb libraries (xcb-cursor too); sound needs libpulse and libva.",
        )
    say("The fonts Inter, DejaVu Sans Mono and Noto are used if they are there. See docs/install.md.")
    if mode == "test":
        say("The tests need Node.js, Chrome or Chromium, and PostgreSQL's programs. See docs/contributing.md.")


def venv_works() -> bool:
    """Tell whether .venv can be used. It holds absolute paths, so one that moved with its checkout cannot."""
    made_in = VENV / "made-in"
    if made_in.is_file() and made_in.read_bytes().strip() != os.fsencode(ROOT):
        return False
    return describe(script("python")) is not None


def make_venv(python: Python) -> None:
    say(f"Making {VENV} with {python.name}.")
    if not succeeds(python.path, "-m", "venv", "--clear", VENV):
        shutil.rmtree(VENV, ignore_errors=True)
        fail("The environment could not be made. On Debian and Ubuntu, install python3-venv and run this again.")
    (VENV / "made-in").write_bytes(os.fsencode(ROOT))


def checksum(*paths: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest().encode()


def pip_install(*arguments: str | Path) -> None:
    options = ("--quiet", "--disable-pip-version-check", "--no-input")
    if not succeeds(script("python"), "-m", "pip", "install", *options, *arguments):
        fail("The Python packages could not be installed. See above for why, then run this again.")


def install_pins(name: str) -> None:
    """Install the pins of packaging/NAME.txt, unless they and the project's settings are as they were last time."""
    pins = ROOT / "packaging" / f"{name}.txt"
    state = checksum(pins, ROOT / "pyproject.toml")
    done = VENV / f"{name}.done"
    if done.is_file() and done.read_bytes() == state:
        return
    say(f"Installing the Python packages of packaging/{name}.txt. The first time takes a few minutes.")
    if not script("pip").exists():  # An environment that uv made.
        succeeds(script("python"), "-m", "ensurepip", "--default-pip")
    pip_install("--requirement", pins)
    if name == "requirements":
        pip_install("--no-deps", "--editable", ROOT)
        # pip compiles all but an editable package, and Python may not be allowed to keep what it compiles itself.
        succeeds(script("python"), "-m", "compileall", "-q", ROOT / "annotator")
    done.write_bytes(state)


def install_browser_tools() -> None:
    """Install tsc and Biome, unless package.json is as it was last time. If that fails, so do their checks."""
    state = checksum(BROWSER_TOOLS / "package.json")
    done = BROWSER_TOOLS / "node_modules" / "package.done"
    if done.is_file() and done.read_bytes() == state:
        return
    npm = shutil.which("npm.cmd" if IS_WINDOWS else "npm")
    if not npm:
        say("npm was not found, so tsc and Biome cannot be installed. Install Node.js and run this again.")
        return
    say("Installing the tools of packaging/browser/package.json.")
    # A lock file would name a registry. The versions in package.json are exact.
    if succeeds(npm, "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", cwd=BROWSER_TOOLS):
        done.write_bytes(state)


def set_up(mode: str) -> None:
    """Install the system packages, the environment, and what the program itself needs."""
    python = None
    if not venv_works():
        refuse_old_macos()
        python = find_python()
    if shutil.which("apt-get") and shutil.which("dpkg-query"):
        packages = WINDOW_PACKAGES.split() + MORE_PACKAGES[mode].split()
        if python and not python.has_ensurepip:  # Debian ships that part of Python separately.
            packages.append(f"{python.name}-venv")
        install_debian_packages(packages, are_required=mode == "test")
    elif python or (mode == "test" and not (VENV / "requirements-dev.done").exists()):
        advise(mode)
    if python:
        make_venv(python)
    install_pins("requirements")


def environment_for_checks() -> dict[str, str]:
    environment = {**os.environ, "PATH": os.pathsep.join([str(SCRIPTS), *os.get_exec_path()])}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Each worker would compile every test again.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        environment[name] = "1"  # The workers fill the cores already.
    return environment


def run_check(command: list[str | Path], *, capture: bool) -> tuple[bool, str]:
    """Run a check. Return whether it passed, and what is still to be shown of its output."""
    output = subprocess.PIPE if capture else None
    try:
        done = subprocess.run(command, cwd=ROOT, env=environment_for_checks(), stdout=output, stderr=output)
    except OSError as error:
        return False, f"{command[0]} could not be started: {error.strerror}.\n"
    return done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace") if capture else ""


def run_checks(pytest_arguments: list[str]) -> None:
    """Run pytest, and the other checks beside it. All are run, so that one run shows all that is wrong."""
    modules = BROWSER_TOOLS / "node_modules"
    biome_options = ["--error-on-warnings", "--config-path", BROWSER_TOOLS]
    checks = {
        "ruff check": [script("ruff"), "check"],
        "ruff format": [script("ruff"), "format", "--check"],
        "mypy": [script("mypy")],
        "lint-imports": [script("lint-imports")],
        "tsc": ["node", modules / "typescript/bin/tsc", "--project", BROWSER_TOOLS],
        "biome": ["node", modules / "@biomejs/biome/bin/biome", "check", *biome_options, "resources/browser"],
    }
    with ThreadPoolExecutor(1) as pool:
        started = {name: pool.submit(run_check, command, capture=True) for name, command in checks.items()}
        try:
            say("", "== pytest")
            tests_passed, output = run_check([script("pytest"), "-n", "auto", *pytest_arguments], capture=False)
            sys.stderr.write(output)
            failed = [] if tests_passed else ["pytest"]
            for name, check in started.items():
                say("", f"== {name}")
                passed, output = check.result()
                sys.stderr.write(output)
                if not passed:
                    failed.append(name)
        finally:
            for check in started.values():  # After Ctrl+C, no further check starts.
                check.cancel()
    if failed:
        fail("", f"Failed: {', '.join(failed)}.")
    say("", "All checks and tests passed.")


def hand_over(program: Path, *arguments: str | Path) -> NoReturn:
    """Run a program in place of this one, with its exit status."""
    if not IS_WINDOWS:
        os.execv(program, [program, *arguments])
    # On Windows, exec returns to the prompt at once. Ctrl+C reaches both programs, and is left to the other.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run([program, *arguments]).returncode)


def main(arguments: list[str]) -> None:
    mode = arguments.pop(0) if arguments[:1] in (["test"], ["app"]) else "run"
    set_up(mode)
    if mode == "test":
        install_pins("requirements-dev")
        install_browser_tools()
        run_checks(arguments)
    elif mode == "app":
        install_pins("requirements-app")
        hand_over(script("python"), ROOT / "packaging" / "app" / "build.py", *arguments)
    else:
        hand_over(script("annotator"), *(arguments or ["demo"]))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        fail("", "Stopped. Run this again to go on.")
