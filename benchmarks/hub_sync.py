"""Times the lead's sync alone, as it takes in judgments that wait on a real PostgreSQL server. Linux only.

python benchmarks/hub_sync.py [--raters N] [--each N] [--rounds N]

In each round every simulated rater sends `--each` judgments on average, and the lead syncs once: it pulls and checks
the work, routes the items, and pushes their tie-breaks. The fewer judgments a rater sends, the more each one costs.
"""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path

from hub import LABELS, OVERLAP, PASSWORD, Server, cpu_seconds

from annotator import Study
from annotator.model.tasks import now, random_id
from annotator.store import tasks

_CLAIM = "SELECT claim()"
_HELD = """
    SELECT t.id, c.body FROM tasks t JOIN contents c ON c.id = t.contents[1] WHERE held ORDER BY position LIMIT %s
"""
_SEND = """
    INSERT INTO work (kind, id, task, shown, body)
    SELECT 'judgments', row ->> 0, row ->> 1, row ->> 2, row ->> 3 FROM json_array_elements(%s::json) row
"""


def make_study(folder: Path, url: str, raters: int, judgments: int) -> Study:
    """Make a study whose hub has twice the tasks that will be judged, and invite its raters."""
    chance = random.Random(1)
    words = ("Item", "of", "some", "words", "that", "a", "rater", "reads")
    texts = (f"{' '.join(chance.choices(words, k=60))} {number}" for number in range(2 * judgments // OVERLAP))
    (folder / "items.csv").write_text("text\n" + "\n".join(texts))
    settings = {
        "fields": [{"name": "text"}],
        "questions": [{"name": "label", "type": "choice", "options": list(LABELS)}],
        "plan": {"overlap": OVERLAP, "on_disagreement": "extra_rater"},
    }
    study = Study.create(folder / "live.study", settings)
    study.add(folder / "items.csv")
    study.hub.init(url)
    study.hub.invite([f"r{number}" for number in range(raters)], folder)
    return study


def work_row(task: str, fields_json: str, chance: random.Random) -> list[str]:
    """Return a judgment as a rater's app sends it. One answer in ten is drawn at random."""
    fields = json.loads(fields_json)
    label = chance.choice(LABELS) if chance.random() < 0.1 else LABELS[len(fields["text"]) % 3]
    judgment = random_id()
    body = [judgment, task, None, 1, 0, json.dumps({"label": label}), "", "", 10.0, None, "", now(), 0]
    return [judgment, task, tasks.fingerprint([fields]), json.dumps(body)]


def rate(server: Server, database: str, each: int, chance: random.Random) -> int:
    """Claim and judge tasks under each rater's login, and return how many judgments were sent."""
    sent = 0
    with server.admin(database) as admin:
        (schema,) = admin.execute("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'annotator%'").fetchone()
        admin.execute(f"SET search_path = {schema}")
        admin.execute("SET synchronous_commit = off")
        for (login,) in admin.execute("SELECT login FROM members").fetchall():
            admin.execute(f'SET SESSION AUTHORIZATION "{login}"')
            left = chance.randint(1, 2 * each - 1)
            while left:
                admin.execute(_CLAIM)
                rows = [work_row(task, fields, chance) for task, fields in admin.execute(_HELD, [left])]
                assert rows, "the pool has run dry"
                admin.execute(_SEND, [json.dumps(rows)])
                left -= len(rows)
                sent += len(rows)
    return sent


def time_sync(study: Study, server: Server, sent: int) -> None:
    """Sync once, and print what that cost the lead and the server."""
    postmaster = int((server.folder / "data" / "postmaster.pid").read_text().split()[0])
    server_before = cpu_seconds(postmaster)
    before = time.process_time()
    synced = study.hub.sync()
    seconds = time.process_time() - before
    server_seconds = cpu_seconds(postmaster) - server_before
    assert (synced.judgments, synced.refused) == (sent, []), synced
    print(
        f"{sent:,} judgments in, {synced.tasks:,} tasks out: {seconds:.2f} s of the lead's CPU "
        f"({sent / seconds:,.0f} a second), {server_seconds:.2f} s of the server's"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--each", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    chance = random.Random(2)
    server = Server()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_DATA_HOME": folder, "PGPASSWORD": PASSWORD}
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        try:
            database = server.database()
            judgments = options.raters * max(options.each * options.rounds, 20)
            with make_study(Path(folder), server.url(database), options.raters, judgments) as study:
                for _ in range(options.rounds):
                    time_sync(study, server, rate(server, database, options.each, chance))
        finally:
            server.close()


if __name__ == "__main__":
    main()
