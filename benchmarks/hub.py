"""Simulated raters empty a hub's pool while they, the lead's sync and the server are killed.

python benchmarks/hub.py [--raters N] [--tasks N] [--pace SECONDS]

Each rater is a process with an invitation and a packet of its own. It notes each judgment once `submit` has returned,
and exchanges in the background by the window's rule. At the end those notes are held against the study. Linux only.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psycopg

from annotator import AnnotatorError, OfflineError, Packet
from annotator.hub import member_queries

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from postgres import PASSWORD, Server

OVERLAP = 2
LEASE_MINUTES = 1
SEND_AFTER, ASK_AFTER = 10, 5  # Seconds, as in the window.
LABELS = ("cat", "dog", "bird")


def rate(invitation: Path, notes: Path, pace: float) -> None:
    random.seed()
    log = os.open(notes, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    claim = member_queries.claim
    hurry = threading.Event()

    def note(kind: str, value: object) -> None:
        os.write(log, f"{kind} {value}\n".encode())

    claims: list[float] = []

    def timed_claim(link) -> None:
        start = time.perf_counter()
        claim(link)
        claims.append(time.perf_counter() - start)

    def carry() -> None:
        while True:
            hurry.wait(SEND_AFTER if sitting.task else ASK_AFTER)
            hurry.clear()
            start = time.perf_counter()
            try:
                news = packet.hub.sync()
            except OfflineError:
                note("offline", 1)
                time.sleep(ASK_AFTER * (1 + random.random()))
                continue
            note("exchange", time.perf_counter() - start)
            if news.tasks and claims:
                note("claim", claims[-1])
            came.set()

    member_queries.claim, came = timed_claim, threading.Event()
    while True:
        with suppress(OfflineError):
            packet = Packet.open(invitation)
            break
        time.sleep(ASK_AFTER)
    sitting = packet.sitting()
    stock = sitting.progress.left
    threading.Thread(target=carry, daemon=True).start()
    while True:
        time.sleep(random.expovariate(1 / pace))
        if came.is_set():
            came.clear()
            sitting.recount()
            stock = sitting.progress.left
        if task := sitting.task:
            right = LABELS[len(task.fields["text"]) % 3]
            sitting.draft = type(sitting.draft)(packet.form.flatten({"label": random.choice([right] * 27 + [*LABELS])}))
            sitting.submit()
            note("judged", task.id)
            if sitting.progress.left == stock // 2:
                hurry.set()
        else:
            sitting.resume()


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, ended or not."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    total = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError):
            total += cpu_seconds(int(child))
    return total


class Run:
    def __init__(self, folder: Path, server: Server, options: argparse.Namespace) -> None:
        self.folder = folder
        self.server = server
        self.options = options
        self.chance = random.Random(1)
        self.study = folder / "live.study"
        self.database = server.database()
        self.names = [f"r{number}" for number in range(options.raters)]
        self.paces = {name: options.pace * self.chance.uniform(0.5, 1.5) for name in self.names}
        self.raters: dict[str, multiprocessing.process.BaseProcess] = {}
        self.tally = Counter[str]()
        self.connections = list[int]()

    def command(self, *arguments: object) -> list[str]:
        return [sys.executable, "-m", "annotator", *map(str, arguments)]

    def annotator(self, *arguments: object) -> str:
        return subprocess.run(self.command(*arguments), check=True, stdout=subprocess.PIPE, text=True).stdout

    def prepare(self) -> float:
        """Gives the seconds that inviting everyone and filling the pool took."""
        settings = '[[fields]]\nname = "text"\n[[questions]]\nname = "label"\ntype = "choice"\n'
        (self.folder / "study.toml").write_text(
            f"{settings}options = {json.dumps(LABELS)}\n[plan]\noverlap = {OVERLAP}"
        )
        words = ("Item", "of", "some", "words", "that", "a", "rater", "reads")
        texts = (f"{' '.join(self.chance.choices(words, k=60))} {n}" for n in range(self.options.tasks // OVERLAP))
        (self.folder / "items.txt").write_text("text\n" + "\n".join(texts))
        self.annotator("new", self.study, "--config", self.folder / "study.toml")
        self.annotator("add", self.study, self.folder / "items.txt", "--format", "csv")
        self.annotator("hub", "init", self.study, self.server.url(self.database), "--lease", LEASE_MINUTES)
        start = time.monotonic()
        self.annotator("hub", "invite", self.study, *self.names, "-o", self.folder)
        return time.monotonic() - start

    def start_rater(self, name: str) -> None:
        given = self.folder / f"{name}.invitation", self.folder / f"{name}.notes", self.paces[name]
        self.raters[name] = multiprocessing.get_context("fork").Process(target=rate, args=given, daemon=True)
        self.raters[name].start()

    def start_lead(self) -> subprocess.Popen[bytes]:
        with (self.folder / "lead.log").open("a") as log:
            return subprocess.Popen(self.command("hub", "sync", self.study, "--watch"), stdout=log, stderr=log)

    def server_cpu(self) -> float:
        return cpu_seconds(int((self.server.folder / "data" / "postmaster.pid").read_text().split()[0]))

    def look(self) -> tuple[int, int]:
        """The tasks that are left, and the rows of work that the lead has not pulled."""
        with self.server.admin(self.database) as admin:
            (schema,) = admin.execute("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'annotator%'").fetchone()
            for _ in range(10):
                sql = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'annotator'"
                self.connections.append(admin.execute(sql).fetchone()[0])
                time.sleep(0.2)
            pool = f"SELECT count(*) FROM {schema}.pool WHERE NOT spent AND NOT withdrawn"
            return admin.execute(f"SELECT ({pool}), (SELECT count(*) FROM {schema}.work WHERE pull IS NULL)").fetchone()

    def churn(self) -> None:
        """Kills one rater. Most come back at once, and one in ten only after the study is done."""
        name = self.chance.choice(sorted(self.raters))
        victim = self.raters.pop(name)
        victim.kill()
        victim.join()
        self.tally["raters killed"] += 1
        if self.chance.random() < 0.1 and len(self.raters) > len(self.names) // 2:
            self.tally["of them for good"] += 1
        else:
            self.start_rater(name)

    def work(self) -> float:
        start = time.monotonic()
        lead = self.start_lead()
        tasks = self.options.tasks
        upsets = ["fast", "lead", "immediate", "lead"]
        self.cpu = -self.server_cpu()
        self.lead_cpu = 0.0
        try:
            for name in self.names:
                self.start_rater(name)
                time.sleep(0.1)
            while (found := self.look())[0]:
                self.tally["most rows waiting for the lead"] = max(
                    self.tally["most rows waiting for the lead"], found[1]
                )
                assert all(one.is_alive() for one in self.raters.values()), "a rater failed"
                self.churn()
                if upsets and found[0] < tasks * len(upsets) / 5:
                    if (upset := upsets.pop(0)) == "lead":
                        self.lead_cpu += cpu_seconds(lead.pid)
                        lead.kill()
                        lead.wait()
                        lead = self.start_lead()
                    else:
                        self.cpu += self.server_cpu()
                        self.server.stop(upset)
                        time.sleep(5)
                        self.server.start()
                    self.tally["lead killed" if upset == "lead" else "server stopped"] += 1
            self.cpu, self.lead_cpu = self.cpu + self.server_cpu(), self.lead_cpu + cpu_seconds(lead.pid)
            return time.monotonic() - start
        finally:
            for process in (lead, *self.raters.values()):
                process.kill()
            lead.wait()
            for process in self.raters.values():
                process.join()

    def finish(self) -> list[dict[str, object]]:
        """Everyone opens their invitation once more, and sends what is left."""
        for name in self.names:
            with Packet.open(self.folder / f"{name}.invitation") as packet:
                packet.hub.sync(claim=False)
        before = os.times()
        self.annotator("hub", "sync", self.study)
        after = os.times()
        self.lead_cpu += after.children_user + after.children_system - before.children_user - before.children_system
        return list(map(json.loads, self.annotator("export", self.study, "judgments", "--history").splitlines()))


def report(run: Run, filled: float, seconds: float, rows: list[dict[str, object]]) -> bool:
    noted = defaultdict(list)
    by_item = defaultdict(list)
    for name in run.names:
        for line in (run.folder / f"{name}.notes").read_text().splitlines():
            kind, value = line.split()
            noted[kind].append((name, value))
    for row in rows:
        by_item[row["item"]].append(row["rater"])
    stored = Counter((row["rater"], row["task"]) for row in rows)
    done = Counter(row["rater"] for row in rows)
    faults = {
        "acknowledged and missing": sum(one not in stored for one in noted["judged"]),
        "stored twice": sum(times > 1 for times in stored.values()),
        "units short of their overlap": run.options.tasks // OVERLAP
        - sum(len(set(one)) >= OVERLAP for one in by_item.values()),
        "units that a rater had twice": sum(len(set(one)) < len(one) for one in by_item.values()),
    }
    print(f"Inviting {len(run.names):,} raters and filling the pool: {filled:.0f} s")
    print(f"Judgments: {len(noted['judged']):,} acknowledged, and {len(rows):,} in the study")
    print(f"{len(rows) / seconds:.0f} a second for {seconds:.0f} s, {min(done.values())} to {max(done.values())} each")
    print(f"Exchanges that found no server: {len(noted['offline']):,}")
    for kind in ("claim", "exchange"):
        median, high, highest = np.percentile([1000 * float(value) for _, value in noted[kind]], [50, 95, 99])
        print(f"{kind}: median {median:.0f} ms, p95 {high:.0f} ms, p99 {highest:.0f} ms, of {len(noted[kind]):,}")
    print(f"Connections: mean {np.mean(run.connections):.1f}, at most {max(run.connections)}")
    print(f"Server CPU: {1000 * run.cpu / len(noted['exchange']):.0f} ms an exchange, all its work counted in")
    print(f"Lead's CPU: {1000 * run.lead_cpu / len(rows):.2f} ms a judgment")
    with run.server.admin(run.database) as admin:
        print("Database:", *admin.execute("SELECT pg_size_pretty(pg_database_size(current_database()))").fetchone())
    for name, number in (*run.tally.items(), *faults.items()):
        print(f"{name}: {number:,}")
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--pace", type=float, default=1.5, help="a rater's mean seconds for a task")
    options = parser.parse_args()
    server = Server()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_DATA_HOME": folder, "PGPASSWORD": PASSWORD}
        try:
            run = Run(Path(folder), server, options)
            whole = report(run, run.prepare(), run.work(), run.finish())
        except (AnnotatorError, psycopg.Error) as error:
            sys.exit(str(error))
        finally:
            server.close()
    sys.exit(not whole)


if __name__ == "__main__":
    main()
