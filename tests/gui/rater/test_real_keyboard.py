"""The `annotator` command on a real X server, with real keyboard layouts, and killed."""

import os
import subprocess
import sys

import pytest
from driver import until
from programs import require_on_linux
from studies import LABEL, SCORE, make_study, text_items, text_settings

from annotator import Packet
from annotator.model.values import Cell

# X key codes, which name a key's place: 1, 2, 3, U, Z, Enter, Ctrl, Alt, F and N on a US keyboard.
ONE = "10"
TWO = "11"
THREE = "12"
U = "30"
Z = "52"
ENTER = "36"
CTRL = "37"
ALT = "64"
F = "41"
N = "57"

# The command, which says when its window is up, waits there for a line, and says when the first page is painted.
HELD_START = """
import sys
from annotator.cli import main
from annotator.cli.window import load_window_code
load_window_code()
from annotator.gui.early_keys import EarlyKeyFilter
from annotator.gui.window import Window

start_with = Window.start_with

def start_when_told(window, path):
    print(int(window.winId()), flush=True)
    sys.stdin.readline()
    start_with(window, path)
    window.findChild(EarlyKeyFilter).painted.connect(lambda: print("painted", flush=True))

Window.start_with = start_when_told
main(["open", sys.argv[1]])
"""


@pytest.fixture
def desktop(tmp_path):
    """Starts the app on a packet, under a layout. Gives its process, a function that presses keys, and the packet."""
    require_on_linux("Xvfb", "xdotool", "setxkbmap")
    with make_study(tmp_path, text_settings(LABEL, SCORE, overlap=1), text_items(3), ["r1"], guideline="") as study:
        path = study.packet("r1", tmp_path / "r1.packet")
    started = [
        subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    ]
    display = f":{int(started[0].stdout.readline())}"
    own = os.environ | {
        "DISPLAY": display,
        "QT_QPA_PLATFORM": "xcb",
        "XDG_CONFIG_HOME": str(tmp_path),
        "XDG_STATE_HOME": str(tmp_path),
    }

    def run(*command):
        return subprocess.run(command, env=own, capture_output=True, text=True).stdout.strip()

    def press(*keys):
        run("xdotool", "key", "--delay", "40", *keys)

    def start(layout, early_keys=()):
        run("setxkbmap", layout)
        command = [sys.executable, "-c", HELD_START, path]
        process = subprocess.Popen(command, env=own, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        started.append(process)
        window = process.stdout.readline().strip()
        until(lambda: window in run("xdotool", "search", "--onlyvisible", "--name", "").split())
        run("xdotool", "windowfocus", "--sync", window)
        if early_keys:
            press(*early_keys)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "painted\n"
        return process, press, packet

    with Packet.open(path) as packet:
        yield start
    for process in reversed(started):
        process.terminate()
        process.communicate()
    assert not list(tmp_path.rglob("errors.log"))


@pytest.mark.parametrize("layout", ["us", "fr", "ru", "ara"])
def test_keys_do_what_is_printed_on_any_layout(desktop, layout):
    _, press, packet = desktop(layout)
    first = next(packet.tasks())
    press(ONE, THREE, U, ENTER)
    judgment = until(lambda: packet.judgment(first))
    assert (judgment.answers, judgment.flags) == ({"label": "cat", "score": 3}, ("unsure",))
    press("ctrl+z" if layout == "fr" else f"{CTRL}+{Z}", TWO, ENTER)  # AZERTY has a Z of its own, in another place.
    assert until(lambda: packet.judgment(first).revision == 2 and packet.judgment(first).answers) == {
        "label": "dog",
        "score": 3,
    }


@pytest.mark.parametrize("layout", ["us", "ru"])
def test_a_flag_is_set_from_a_text_box_although_a_menu_has_its_letter(desktop, layout):
    _, press, packet = desktop(layout)
    first = next(packet.tasks())
    press(N, ONE, f"{ALT}+{F}", TWO, f"{CTRL}+{ENTER}")
    judgment = until(lambda: packet.judgment(first))
    assert (judgment.flags, judgment.note) == (("bad_item",), "12")


def test_a_kill_keeps_what_was_submitted_and_brings_back_the_draft(desktop):
    process, press, packet = desktop("us")
    first, second, _ = packet.tasks()
    press(ONE, THREE, ENTER, TWO)
    until(lambda: packet.sitting().draft.values == {Cell("label"): "dog"})
    process.kill()
    process.wait()
    _, press, _ = desktop("us")
    press(ONE, ENTER)
    assert until(lambda: packet.judgment(second)).answers == {"label": "dog", "score": 1}
    assert packet.judgment(first).answers == {"label": "cat", "score": 3}


def test_keys_that_are_pressed_while_the_window_is_blank_judge_nothing(desktop):
    _, press, packet = desktop("us", early_keys=(ONE, THREE, U, ENTER))
    first = next(packet.tasks())
    press(TWO, ONE, ENTER)
    judgment = until(lambda: packet.judgment(first))
    assert (judgment.answers, judgment.flags) == ({"label": "dog", "score": 1}, ())
    assert packet.progress().done == 1
