"""Times a simulated rater in the real window: `xvfb-run python benchmarks/rating.py [KIND...]`.

The kinds are `photos`, `maths`, `clips`, `levelled`, and a number of text items. The default is all.
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driving import Paints, Stalls, drive, in_a_window, memory, pause, press, spread
from made_up import CHOICE, WORDS, texts, write_lines

HEAVY, PACE = 30, 3.0  # Tasks, and the seconds spent on each.


def rate(window: Any, tasks: int, pace: float) -> dict[str, Any]:
    screen = window.current
    stalls = Stalls(window)
    cpu_stalls = Stalls(window, time.thread_time)
    paints = Paints(screen.task_panel.stage.cards[-1].view)
    before = screen.session.progress.done
    walls = []
    submits = 0.0
    held = []
    cpu = time.process_time()
    for _ in range(tasks):
        pause(pace)
        held.append(memory())  # With the next task prepared.
        press(window, "1")
        pause(0)
        start = time.process_time()
        walls.append(paints.after(lambda: press(window, "Return")))
        submits += time.process_time() - start
    assert screen.session.progress.done == before + tasks
    return {
        "painted": spread(walls),
        "submit_cpu": submits / tasks * 1e3,
        "task_cpu": (time.process_time() - cpu) / tasks * 1e3,
        "memory": [held[min(tasks // 10, 100)], held[-1], memory(kind="VmHWM")],
        "stall": stalls.longest(),
        "stall_cpu": cpu_stalls.longest(),
    }


def packet_of(folder: Path, settings: dict, rows: Iterator[dict]) -> Path:
    from annotator import Study

    with Study.create(folder / "rated.study", settings | {"plan": {"overlap": 1}}) as study:
        study.add(write_lines(folder / "rated.jsonl", rows))
        study.assign(["r1"])
        return study.packet("r1", folder / "r1.packet")


def _photos(folder: Path) -> Iterator[dict]:
    from PIL import Image

    grain = Image.merge("RGB", [Image.effect_noise((2000, 1500), 40).resize((4000, 3000), 3) for _ in range(3)])
    for number in range(HEAVY + 1):
        grain.putpixel((number * 9, 0), (255, 0, 0))
        grain.save(folder / f"{number}.jpg", quality=90)
        yield {"photo": f"{number}.jpg"}


def _maths(_: Path) -> Iterator[dict]:
    """Two answers of about 900 words and 24 formulas each. No formula comes twice."""
    chance = random.Random(1)

    def step(number: int) -> str:
        a, b, c = (chance.randrange(2, 999) for _ in range(3))
        words = " ".join(chance.choices(WORDS, k=70))
        return (
            rf"### Step {number}"
            + f"\n\n{words} $x^{{{a}}} + {b}$:\n\n"
            + rf"$$\frac{{{a}}}{{\sqrt{{{b} + y_{{{c}}}}}}}$$"
        )

    for number in range(HEAVY + 1):
        yield {"text": f"Problem {number}", "outputs": {one: "\n\n".join(map(step, range(12))) for one in "xy"}}


def _clips(folder: Path) -> Iterator[dict]:
    import numpy as np
    import soundfile

    for number in range(2 * HEAVY + 2):
        soundfile.write(
            folder / f"{number}.flac", np.random.default_rng(number).uniform(-0.2, 0.2, (30 * 44100, 2)), 44100
        )
    for number in range(HEAVY + 1):
        yield {"text": f"Pair {number}", "outputs": {"x": f"{2 * number}.flac", "y": f"{2 * number + 1}.flac"}}


KINDS = {
    "photos": ({"fields": [{"name": "photo", "kind": "image"}]}, _photos),
    "maths": ({"outputs": {"kind": "markdown", "show": "pair"}}, _maths),
    "clips": ({"outputs": {"kind": "audio", "show": "pair"}}, _clips),
    "levelled": ({"outputs": {"kind": "audio", "show": "pair"}, "rating": {"match_loudness": True}}, _clips),
}


def measure(packet: Path, tasks: int, pace: float = 0) -> dict[str, Any]:
    return in_a_window(__file__, packet, tasks, pace)


def main(kinds: list[str]) -> None:
    for kind in kinds or ["100000", "1000000", *KINDS]:
        with tempfile.TemporaryDirectory() as name:
            if kind in KINDS:
                found = measure(packet_of(Path(name), CHOICE | KINDS[kind][0], KINDS[kind][1](Path(name))), HEAVY, PACE)
            else:
                found = measure(packet_of(Path(name), CHOICE, texts(int(kind))), min(10_000, int(kind) - 1))
        print(kind, json.dumps(found, default=str), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        drive(sys.argv[2], lambda window: rate(window, int(sys.argv[3]), float(sys.argv[4])))
    main(sys.argv[1:])
