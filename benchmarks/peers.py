"""Measures Annotator beside Label Studio and Potato in one run: `xvfb-run python benchmarks/peers.py FOLDER [ITEMS]`.

The first run installs the peers, and the libraries for `arrays.py`, from PyPI into FOLDER. Each peer runs on loopback
with its telemetry off, and is timed by HTTP alone, with no browser. Our times include painting. It needs Linux.
"""

import json
import os
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import large_studies
import rating
from driving import compile_ahead, memory, spread
from lead import CHECKOUT, Workplace
from made_up import CHOICE, texts, write_lines

from annotator import Study

PACKAGES = {
    "label-studio": ["label-studio==1.23.2"],
    "potato": ["potato-annotation==2.12.1"],
    "libraries": ["evalica", "crowd-kit", "krippendorff"],
}
ROUNDS = 100
WARMING = 3
_SWITCHED_OFF = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "FEATURE_FLAGS_OFFLINE": "true"}
_SWITCHED_OFF |= {
    f"{side}SENTRY_{key}": value for side in ("", "FRONTEND_") for key, value in (("DSN", ""), ("RATE", "0"))
}


@dataclass(frozen=True)
class Figures:
    start: float  # Seconds until the first task.
    add: float
    step: tuple[float, float]  # From a submit to the next task: the median and the 95th percentile, in milliseconds.
    step_cpu: float
    memory: float


def program(folder: Path, name: str, command: str) -> Path:
    if not (done := folder / name / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
        subprocess.run([folder / name / "bin" / "pip", "install", "--quiet", *PACKAGES[name]], check=True)
        done.touch()
    return (folder / name / "bin" / command).absolute()


class Visitor:
    """A browser's cookies, without the browser."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))

    @property
    def token(self) -> str:
        return next((one.value for one in self._cookies if one.name == "csrftoken"), "")

    def __call__(self, path: str, body: object = None, form: dict | None = None) -> str:
        data = urlencode(form).encode() if form else None if body is None else json.dumps(body).encode()
        headers = {"X-CSRFToken": self.token} | ({} if body is None else {"Content-Type": "application/json"})
        with self._opener.open(Request(f"http://127.0.0.1:{self._port}{path}", data, headers), timeout=900) as reply:
            return reply.read().decode()


@contextmanager
def serving(command: list[object], port: int, folder: Path, **environment: str) -> Iterator[int]:
    """Gives the server's process, once it answers."""
    own = os.environ | {f"XDG_{kind}_HOME": str(folder) for kind in ("DATA", "CONFIG", "CACHE")} | environment
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, command)), cwd=folder, env=own, **quiet) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield server.pid
        finally:
            server.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def cpu_of(process: int) -> float:
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def steps(process: int, step: Callable[[], object]) -> tuple[tuple[float, float], float, float]:
    """`step` gives the id of the next task."""
    seen = {step() for _ in range(WARMING)}
    seconds = []
    cpu = cpu_of(process)
    for _ in range(ROUNDS):
        start = time.perf_counter()
        seen.add(step())
        seconds.append(time.perf_counter() - start)
    assert len(seen) == WARMING + ROUNDS
    return spread(seconds), (cpu_of(process) - cpu) / ROUNDS * 1e3, memory(process)


def label_studio(executable: Path, folder: Path, items: int) -> Figures:
    port = free_port()
    account = {"email": "lead@example.org", "password": secrets.token_hex(12)}
    command = [
        executable,
        "start",
        "--no-browser",
        "--internal-host",
        "127.0.0.1",
        "--port",
        port,
        "--data-dir",
        folder,
    ]
    command += ["--username", account["email"], "--password", account["password"]]
    environment = {f"LABEL_STUDIO_{key}": one for key, one in (_SWITCHED_OFF | {"BASE_DATA_DIR": str(folder)}).items()}
    form = "<Choices name='label' toName='text'><Choice value='good'/><Choice value='bad'/></Choices>"
    settings = {"title": "Speed", "label_config": f"<View><Text name='text' value='$text'/>{form}</View>"}
    with serving(command, port, folder, **environment):
        (visit := Visitor(port))("/user/login/")
        visit("/user/login/", form=account | {"csrfmiddlewaretoken": visit.token})
        project = json.loads(visit("/api/projects/", settings | {"maximum_annotations": 2}))["id"]
        rows = [{"text": row["text"]} for row in texts(items)]
        start = time.perf_counter()
        assert json.loads(visit(f"/api/projects/{project}/import", rows))["task_count"] == items
        added = time.perf_counter() - start

    def following() -> int:
        everything = {"project": str(project), "selectedItems": {"all": True, "excluded": []}}
        return json.loads(visit(f"/api/dm/actions?id=next_task&project={project}", everything))["id"]

    def step() -> int:
        answer = {"type": "choices", "from_name": "label", "to_name": "text", "value": {"choices": ["good"]}}
        visit(f"/api/tasks/{shown.pop()}/annotations/?project={project}", {"result": [answer]})
        shown.append(following())
        return shown[0]

    start = time.perf_counter()
    with serving(command, port, folder, **environment) as process:
        visit("/user/login/")
        with suppress(OSError):  # Where the session has outlasted the restart, there is no form.
            visit("/user/login/", form=account | {"csrfmiddlewaretoken": visit.token})
        shown = [following()]
        started = time.perf_counter() - start
        return Figures(started, added, *steps(process, step))


def potato(executable: Path, folder: Path, items: int) -> Figures:
    """It reads its items at every start, so its time to add them is what they add to a start."""
    settings = {
        "annotation_task_name": "Speed",
        "task_dir": ".",
        "data_files": ["items.jsonl"],
        "output_annotation_dir": "judged",
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True},
        "num_annotators_per_item": 2,
        "max_annotations_per_user": 500,
        "annotation_schemes": [
            {"name": "label", "description": "Label", "annotation_type": "radio", "labels": ["good", "bad"]}
        ],
    }
    (folder / "config.yaml").write_text(json.dumps(settings))

    def following() -> str:
        return json.loads(re.findall(r'id="instance_data"[^>]*>(.*?)</script>', visit("/annotate"), re.S)[0])["id"]

    def step() -> str:
        task = {"instance_id": shown.pop()}
        assert "success" in visit(
            "/updateinstance", task | {"annotations": {"label:good": "good"}, "span_annotations": []}
        )
        visit("/annotate", task | {"action": "next_instance"})
        shown.append(following())
        return shown[0]

    ready = []
    for number in (10, 10, items):
        write_lines(folder / "items.jsonl", texts(number))
        port = free_port()
        start = time.perf_counter()
        with serving([executable, "start", "config.yaml", "--host", "127.0.0.1", "-p", port], port, folder) as process:
            ready.append(time.perf_counter() - start)
            if number == items:
                (visit := Visitor(port))("/register", form={"email": "r@example.org", "pass": secrets.token_hex(8)})
                shown = [following()]
                started = time.perf_counter() - start
                found = Figures(started, ready[2] - ready[1], *steps(process, step))
    return found


def annotator(folder: Path, items: int) -> Figures:
    rows = write_lines(folder / "items.jsonl", texts(items))
    seconds = []
    commands = []
    compile_ahead()
    for number in range(3):
        with Study.create(folder / f"{number}.study", CHOICE) as study:
            start = time.perf_counter()
            study.add(rows)
            seconds.append(time.perf_counter() - start)
        Study.create(folder / f"command{number}.study", CHOICE).close()
        commands.append(large_studies.timed(Workplace(CHECKOUT, folder), f"add command{number}.study items.jsonl")[0])
    packet = rating.packet_of(folder, CHOICE, texts(items))
    starts = [rating.measure(packet, 2) for _ in range(5)]
    started = statistics.median(start["start"] for start in starts)
    print(f"Our start takes {statistics.median(start['start_cpu'] for start in starts):.2f} s of CPU.")
    found = rating.measure(packet, min(10_000, items - 11))
    print(f"Our whole `add` command takes {statistics.median(commands):.2f} s.")
    print(f"With the key that answers, and its draft on disk, a task takes {found['task_cpu']:.1f} ms of CPU.")
    print(
        "Our memory after 100 tasks, after the last and at the peak: {:.0f}, {:.0f}, {:.0f} MB.".format(
            *found["memory"]
        )
    )
    return Figures(started, statistics.median(seconds), found["painted"], found["submit_cpu"], found["memory"][1])


def main(peers: Path, items: int) -> None:
    sides: dict[str, Callable[[Path], Figures]] = {
        "Annotator": lambda folder: annotator(folder, items),
        "Label Studio": lambda folder: label_studio(program(peers, "label-studio", "label-studio"), folder, items),
        "Potato": lambda folder: potato(program(peers, "potato", "potato"), folder, items),
    }
    found = {}
    for name, measure in sides.items():
        with tempfile.TemporaryDirectory() as folder:
            found[name] = measure(Path(folder))
    lines: dict[str, Callable[[Figures], float]] = {
        "Submit to the next task, CPU, ms": lambda one: one.step_cpu,
        "  its median time, ms": lambda one: one.step[0],
        "  its 95th percentile, ms": lambda one: one.step[1],
        "Start to the first task, s": lambda one: one.start,
        "Add the items, s": lambda one: one.add,
        "Memory, MB": lambda one: one.memory,
    }
    print(f"{f'{items:,} items':34}" + "".join(f"{name:>14}" for name in found) + "   the better peer over ours")
    for title, figure in lines.items():
        ours, *theirs = map(figure, found.values())
        print(
            f"{title:34}" + "".join(f"{one:14.2f}" for one in (ours, *theirs)) + f"{min(theirs) / ours:9.1f}",
            flush=True,
        )
    here = Path(__file__).resolve().parent
    subprocess.run(
        [program(peers, "libraries", "python"), here / "arrays.py"],
        env=os.environ | {"PYTHONPATH": str(here.parent)},
        check=True,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
