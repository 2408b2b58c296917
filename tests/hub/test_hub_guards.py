"""What a hub's server lets a login do, what it holds, and what happens when it fails."""

import json
import os
import re
import stat
import subprocess
import sys
from dataclasses import replace
from urllib.parse import quote

import psycopg
import pytest
from hubs import held
from postgres import NAME, PASSWORD
from studies import (
    add_items,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
    write_medium,
)

from annotator import FileError, HubError, InputError, LoginError, Packet
from annotator.hub import schema
from annotator.hub.address import Address

CAT = {"label": "cat"}
HIDDEN = ("pool", "claims", "rules", "all_contents", "all_media")
APPEND = "INSERT INTO work (kind, id, task, body) VALUES ('judgments', 'mine', %s, '[]')"


@pytest.fixture
def two(hubs, tmp_path):
    """r1 and r2 hold two photos each, and have judged one. Six lie unclaimed."""
    fields = [{"name": "text"}, {"name": "photo", "kind": "image"}, {"name": "source", "experts_only": True}]
    items = [
        item | {"photo": write_medium(tmp_path, "image", item["id"], 20 * n), "source": "For experts"}
        for n, item in enumerate(text_items(10))
    ]
    study = hubs.study(text_settings(overlap=1) | {"fields": fields}, items, ["r1", "r2"], batch=2)
    tasks = {}
    for name in ("r1", "r2"):
        with hubs.rater(name) as packet:
            tasks[name] = held(packet)
            packet.submit(tasks[name][0], CAT, note=f"Note of {name}")
            packet.hub.sync(claim=False)
    return study, tasks


def tables(hubs):
    sql = "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema"
    return [name for (name,) in hubs.sql(sql)]


def test_a_login_reads_its_own_tasks_media_and_work_and_nothing_else(hubs, two):
    _, tasks = two
    with hubs.login("r1") as own:

        def column(sql):
            return sorted(value for (value,) in own.execute(sql))

        for _ in ("as the login", "as the role that all logins share"):
            assert column("SELECT id FROM tasks") == sorted(task.id for task in tasks["r1"])
            assert column("SELECT id FROM media") == sorted(task.fields["photo"].id for task in tasks["r1"])
            assert column("SELECT body::json ->> 'text' FROM contents") == sorted(t.fields["text"] for t in tasks["r1"])
            assert column("SELECT body::json ->> 7 FROM work") == ["Note of r1"]
            assert len(column("SELECT login FROM members")) == 1
            assert len(column("SELECT id FROM shown")) == 4
            assert column("SELECT meta LIKE '%source%' FROM forms") == [False]
            for barred in (*(f"SELECT count(*) FROM {name}" for name in HIDDEN), "SELECT gold FROM members"):
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    own.execute(barred)
            own.execute(f"SET ROLE {own.execute('SELECT current_schema').fetchone()[0]}")
    seen = {"format", "guidelines", "tasks", "media", "contents", "work", "members", "shown", "forms"}
    assert set(tables(hubs)) == seen | set(HIDDEN)
    assert "For experts" not in hubs.dump()


def test_the_order_of_rows_does_not_tell_the_systems_apart(hubs):
    hubs.study(output_settings(overlap=1), output_items(6, ("model-x", "model-y", "model-z")), ["r1"])
    hubs.rater("r1").close()
    with hubs.login("r1") as own:
        own.execute("SET enable_indexscan = off; SET enable_bitmapscan = off; SET enable_sort = off")
        ids = [one for (one,) in own.execute("SELECT id FROM contents")]
        assert len(ids) == 24
        assert ids == sorted(ids)
        for name in ("contents", "media"):
            with pytest.raises(psycopg.errors.UndefinedColumn):
                own.execute(f"SELECT ctid, xmin FROM {name}")


def test_a_login_changes_nothing_and_appends_only_to_its_own_tasks(hubs, two):
    _, tasks = two
    ((other,),) = hubs.sql("SELECT login FROM members WHERE number = 2")
    ((unclaimed,),) = hubs.sql("SELECT id FROM pool WHERE holder IS NULL AND NOT spent LIMIT 1")
    last = dict(hubs.sql("SELECT table_name, column_name FROM information_schema.columns ORDER BY ordinal_position"))
    refused = [
        (f"{verb} {name}{rest}", None)
        for name in tables(hubs)
        for verb, rest in (
            ("UPDATE", f" SET {last[name]} = DEFAULT"),
            ("DELETE FROM", ""),
            ("TRUNCATE", ""),
            ("DROP TABLE", ""),
        )
    ]
    refused += [(f"INSERT INTO {name} DEFAULT VALUES", None) for name in tables(hubs) if name != "work"]
    refused += [(APPEND, [tasks["r2"][1].id]), (APPEND, [unclaimed])]
    refused += [("INSERT INTO work (login, kind, id, body) VALUES (%s, 'intakes', 'x', '[]')", [other])]
    refused += [("INSERT INTO work (pull, kind, id, body) VALUES (1, 'intakes', 'x', '[]')", None)]
    refused += [("SELECT end_lease(%s)", [other]), ("SELECT take_back(ARRAY[%s])", [tasks["r2"][1].id])]
    refused += [(f"SET ROLE {other}", None), ("CREATE TABLE mine ()", None)]
    before = re.sub(r"setval.*|\\\w*restrict.*", "", hubs.dump())
    with hubs.login("r1") as own:
        for sql, parameters in refused:
            with pytest.raises((psycopg.errors.InsufficientPrivilege, psycopg.errors.WrongObjectType)):  # Of a view.
                own.execute(sql, parameters)
        assert re.sub(r"setval.*|\\\w*restrict.*", "", hubs.dump()) == before
        assert own.execute(APPEND, [tasks["r1"][1].id]).rowcount == 1
        for _ in range(5):
            own.execute("SELECT claim()")
        assert own.execute("SELECT count(*) FROM tasks WHERE held").fetchone() == (2,)


def test_two_studies_share_a_database_and_not_their_logins(hubs):
    first = hubs.study(text_settings(overlap=1), text_items(2), ["r1"])
    second = hubs.study(text_settings(overlap=1), text_items(3), ["r1"], name="second")
    theirs = json.loads(hubs.invitation("r1", "second").read_text(encoding="utf-8"))["schema"]
    with hubs.login("r1") as own, pytest.raises(psycopg.errors.InsufficientPrivilege):
        own.execute(f"SELECT * FROM {theirs}.guidelines")
    first.hub.remove()
    with hubs.rater("r1", "second") as packet:
        rate(packet, CAT)
    assert second.hub.sync().judgments == 3


def test_a_dump_holds_no_system_item_id_gold_answer_or_name(hubs):
    systems = ("zephyr-large", "quokka-mini")
    why = {"name": "why", "type": "text", "required": False}
    items = [
        {
            "id": f"secret-id-{n}",
            "prompt": f"Prompt {n}",
            "outputs": {system: f"Answer {n}.{k}" for k, system in enumerate(systems)},
            "topic": "hidden-topic",
            "gold": {"better": systems[0], "why": "golden-words"},
            "gold_reason": "golden-reason",
        }
        for n in range(12)
    ]
    plan = {"practice": 2, "gold_rate": 0.3, "repeat_rate": 0.3, "outputs": {"baseline": systems[1]}}
    settings = output_settings({"name": "better", "type": "pairwise"}, why, **plan)
    study = hubs.study(settings, items, ["rater-one", "rater-two"], experts=["expert-one"])
    for name, answer in (("rater-one", "A"), ("rater-two", "tie")):
        with hubs.rater(name) as packet:
            practice = held(packet)[0]
            rate(packet, {"better": answer})
            assert packet.lesson(practice).reason == "golden-reason"
    study.escalate("secret-id-3", reason="Is zephyr-large right on secret-id-3, rater-one?")
    assert study.hub.sync().cases
    dump = hubs.dump()
    dump += "".join(bytes.fromhex(one).decode("latin-1") for one in re.findall(r"\\\\x([0-9a-f]+)", dump))
    assert "Answer 3.1" in dump
    assert "right on" in dump
    assert "age-encryption" in dump
    assert re.findall("zephyr|quokka|secret-id|hidden-topic|golden|rater-one|expert-one|AGE-SECRET", dump) == []


def test_no_password_is_in_the_study_the_packet_the_servers_log_or_a_message(hubs, tmp_path, own_folder):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(2))
    hubs.server.admin().execute(f"ALTER ROLE {hubs.database} SET log_statement = 'all'")
    said = [study.hub.init(hubs.url.replace("@", f":{quote(PASSWORD, safe='')}@")), str(study.hub.invite("r1"))]
    theirs = json.loads(hubs.invitation("r1").read_text(encoding="utf-8"))["password"]
    with hubs.rater("r1") as packet:
        rate(packet, CAT)
    said += [str(study.hub.sync()), repr(study.hub.status()), study.hub.revoke("r1")]
    for url in (f"postgresql://a:{PASSWORD}@127.0.0.1/b", f"a:{PASSWORD}", f"postgresql://a@127.0.0.1/b?{PASSWORD}"):
        with pytest.raises(InputError) as refusal:
            study.hub.set(url=url)
        said.append(str(refusal.value))
    log = hubs.server.log.read_bytes()
    assert b"CONNECTION LIMIT" in log
    for text in (study.path.read_bytes(), packet.path.read_bytes(), log, " ".join(said).encode()):
        assert theirs.encode() not in text
        assert b"p@ss" not in text
        assert b"p%40ss" not in text
    private = [hubs.invitation("r1"), *own_folder.glob("*/*.invitation"), *own_folder.glob("passwords/*")]
    if os.name == "posix":  # Windows has no such modes.
        assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o600] * 4  # The password has a marker.


def test_off_loopback_the_certificate_is_checked(hubs, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(1))

    def url(host, *options):
        return hubs.server.url(hubs.database, host) + "?" + "&".join(["hostaddr=127.0.0.1", *options])

    root = f"sslrootcert={hubs.server.root}"
    for unproven in (url(NAME), url("other.test", root)):
        with pytest.raises(HubError, match="could not prove who it is"):
            study.hub.init(unproven, password=PASSWORD)
    assert study.hub.address is None
    assert "identity" not in study.hub.init(url(NAME, root), password=PASSWORD)
    assert study.hub.invite("r1").notices == ()
    with hubs.rater("r1") as packet:  # The invitation has the root certificate.
        rate(packet, CAT)


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://a@localhost/b", "prefer"),
        ("postgres://a@[::1]:6000/b", "prefer"),
        ("postgresql://a@/b?host=/run/postgresql", "prefer"),
        ("postgresql://a@localhost.example.org/b", "verify-full"),
        ("postgresql://a@192.0.2.1/b", "verify-full"),
        ("postgresql://a@localhost/b?hostaddr=192.0.2.1", "verify-full"),
    ],
)
def test_only_this_computer_goes_without_a_checked_certificate(url, mode):
    assert Address.parse(url)[0].mode == mode


def test_raters_elsewhere_do_not_inherit_the_leads_unchecked_way():
    own, _ = Address.parse("postgresql://a@localhost:6000/b?sslmode=disable")
    assert own.seen_from_outside("db.example.org") == replace(own, host="db.example.org", sslmode="")


def test_a_role_or_a_database_that_will_not_do_is_told_why_and_nothing_is_made(hubs, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1))
    server = hubs.server
    weak = server.database(rights="")
    latin = server.database(options="ENCODING 'LATIN1' TEMPLATE template0")
    foreign = hubs.url.rpartition("/")[0] + f"/{weak}"
    for url, cure in ((server.url(weak), "CREATEROLE"), (server.url(latin), "UTF-8"), (foreign, "the owner")):
        with pytest.raises(HubError, match=cure):
            study.hub.init(url, password=PASSWORD)
    assert study.hub.address is None
    assert "annotator" not in server.dump(weak)
    server.admin().execute(f"REVOKE ALL ON DATABASE {hubs.database} FROM PUBLIC")
    study.hub.init(hubs.url, password=PASSWORD)
    study.hub.invite("r1")
    with hubs.rater("r1") as packet:
        assert len(held(packet)) == 1
    study.hub.remove()


def test_revoking_ends_an_open_session_and_the_unsent_work_comes_back_as_a_return(hubs, two, tmp_path):
    study, tasks = two
    with hubs.login("r1") as own, hubs.rater("r1") as packet:
        packet.submit(tasks["r1"][1], CAT)
        study.hub.revoke("r1")
        with pytest.raises(psycopg.Error):
            own.execute("SELECT * FROM tasks")
        with pytest.raises(LoginError, match=r"revoked or replaced.*Your work is kept"):
            packet.hub.sync()
        assert (study.team, study.hub.status().free, packet.hub.unsent) == (["r2"], 7, 1)
        assert study.collect(packet.write_return(tmp_path)).new == 1
    assert study.hub.sync().withdrawn == 1
    study.hub.invite("r1")
    with hubs.rater("r1") as packet:
        assert packet.hub.sync(claim=False).sent == 1
    assert study.hub.sync().judgments == 0
    assert len(study.judgments()) == 3


def test_a_new_invitation_ends_the_old_one_whichever_is_opened_last(hubs, two, tmp_path):
    study, _ = two
    with hubs.login("r1") as old:
        new = study.hub.invite("r1", tmp_path / "new.invitation").paths[0]
        with pytest.raises(psycopg.Error):
            old.execute("SELECT * FROM tasks")
    with hubs.rater("r1") as packet, pytest.raises(LoginError):
        packet.hub.sync()
    for path in (new, hubs.invitation("r1")):
        with Packet.open(path) as packet:
            packet.hub.sync()
            assert packet.progress().done == 1
    with pytest.raises(FileError, match="someone else"):
        study.hub.invite("r2", new)


def test_work_goes_on_while_the_server_is_down_and_is_sent_once_after_it_crashed(hubs, two):
    study, tasks = two
    study.hub.invite("r3")
    hubs.server.stop("immediate")
    with hubs.rater("r1") as packet:
        packet.submit(tasks["r1"][1], CAT)
        for action in (packet.hub.sync, study.hub.sync, lambda: hubs.rater("r3"), lambda: study.hub.revoke("r2")):
            with pytest.raises(
                HubError, match=r"^The hub at [\d.:]+ cannot be reached \(Connection refused\)\. Nothing"
            ):
                action()
        assert packet.hub.unsent == 1
        assert len(study.team) == 3
        hubs.server.start()
        assert packet.hub.sync().sent == 1
    assert study.hub.sync().judgments == 1
    assert len(study.judgments()) == 3


@pytest.mark.parametrize(
    "step",
    [
        "store.hub_outbox.mark_sent",
        "store.hub_outbox.add_task",
        "store.key.pool.spend",
        "store.key.pool.set_state",
        "hub.push_queries.set_turn",
        "hub.logins.let_claim",
    ],
)
def test_either_side_can_be_cut_off_between_two_steps(hubs, monkeypatch, step):
    study = hubs.study(text_settings(overlap=1), text_items(4), ["r1"], batch=2)
    add_items(study, text_items(2, 5))

    def cut(*_, **__):
        raise KeyboardInterrupt

    with hubs.rater("r1") as packet:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"annotator.{step}", cut)
            rate(packet, CAT)
            study.hub.sync()
        study.hub.sync()
        rate(packet, CAT)
    study.hub.sync()
    assert len(study.judgments(history=True)) == 6
    assert labels_of(study) == [("cat", "single")] * 6
    assert hubs.sql("SELECT count(*), bool_and(spent) FROM pool") == [(6, True)]


def test_work_that_commits_late_is_not_passed_over(hubs, two):
    study, tasks = two
    with hubs.rater("r1") as packet:
        packet.submit(tasks["r1"][1], CAT)
        packet.hub.sync(claim=False)
    ((*row,),) = hubs.sql("DELETE FROM work WHERE task = %s RETURNING kind, id, task, shown, body", tasks["r1"][1].id)
    study.hub.sync()
    with hubs.login("r1") as slow, slow.transaction():
        slow.execute("INSERT INTO work (kind, id, task, shown, body) VALUES (%s, %s, %s, %s, %s)", row)
        with hubs.rater("r2") as packet:
            packet.submit(tasks["r2"][1], CAT)
            packet.hub.sync(claim=False)
        assert study.hub.sync().judgments == 1
    assert study.hub.sync().judgments == 1


def test_a_hub_that_lost_work_is_sent_it_again(hubs, two):
    study, _ = two
    hubs.sql("DELETE FROM work")
    with hubs.rater("r1") as packet:
        assert packet.hub.sync().sent == 1
    assert study.hub.sync().judgments == 1


BAD_ROWS = {
    "no JSON": lambda row: "{",
    "too short": lambda row: json.dumps(row[:3]),
    "too deep": lambda row: "[" * 100_000,
    "another id": lambda row: json.dumps(["other", *row[1:]]),
    "half a character": lambda row: json.dumps([*row[:7], "\ud800", *row[8:]]),
    **{
        f"{value!r} at {at}": lambda row, at=at, value=value: json.dumps([*row[:at], value, *row[at + 1 :]])
        for at, value in (
            (3, 10**30),
            (3, 7),
            (5, '{"label":"cow"}'),
            (5, "[1]"),
            (5, {}),
            (6, "odd"),
            (8, -1),
            (9, [1]),
        )
    },
}


@pytest.mark.parametrize("spoil", BAD_ROWS.values(), ids=BAD_ROWS)
def test_a_bad_row_is_refused_alone_and_its_unit_is_offered_again(hubs, spoil):
    study = hubs.study(text_settings(overlap=1), text_items(2), ["r1", "r2"])
    with hubs.rater("r1") as packet:
        rate(packet, CAT)
    ((row, body),) = hubs.sql("SELECT id, body FROM work LIMIT 1")
    hubs.sql("UPDATE work SET body = %s WHERE id = %s", spoil(json.loads(body)), row)
    synced = study.hub.sync()
    assert (synced.judgments, synced.tasks) == (1, 1)
    assert re.fullmatch(r"Work of r1 was refused: .* That leaves out 1 task, and the rest was taken\.", *synced.refused)
    assert not study.hub.sync().is_news


@pytest.mark.parametrize("careless", ["r1", "r2"])
def test_one_raters_bad_row_neither_loses_nor_doubles_the_work_of_another(hubs, two, careless):
    study, tasks = two
    hubs.sql("UPDATE work SET body = '{' WHERE task = %s", tasks[careless][0].id)
    synced = study.hub.sync()
    assert synced.judgments == 1
    assert [refusal.split(" was refused")[0] for refusal in synced.refused] == [f"Work of {careless}"]
    assert list(study.judgments()["rater"]) == list({"r1", "r2"} - {careless})


def test_work_of_the_wrong_kind_holds_no_task_back(hubs, two):
    study, tasks = two
    with hubs.login("r1") as own:
        own.execute(APPEND.replace("judgments", "rulings"), [tasks["r1"][1].id])
    hubs.let_leases_lapse()
    with hubs.rater("r2") as packet:
        rate(packet, CAT)
    assert len(study.hub.sync().refused) == 1
    assert labels_of(study) == [("cat", "single")] * 10


def test_a_newer_hub_is_refused_and_an_older_one_is_brought_up_to_date(hubs, two, monkeypatch):
    study, tasks = two
    with monkeypatch.context() as patch:
        patch.setattr(schema, "STEPS", (*schema.STEPS, "ALTER TABLE tasks ADD later text"))
        assert study.hub.sync().judgments == 2
    assert hubs.sql("SELECT version, (SELECT count(later) FROM tasks) FROM format") == [(len(schema.STEPS) + 1, 0)]
    with hubs.rater("r1") as packet:
        packet.submit(tasks["r1"][1], CAT)
        for action in (packet.hub.sync, study.hub.sync, study.hub.status, study.hub.remove):
            with pytest.raises(HubError, match=r"newer Annotator .* Nothing is lost: update Annotator"):
                action()
        assert packet.hub.unsent == 1
        assert hubs.sql("SELECT count(*) FROM work") == [(2,)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_invitation_opens_as_an_editor_saved_it_under_any_name(hubs, two, tmp_path, encoding):
    path = tmp_path / "r1.invitation.txt"
    path.write_text(hubs.invitation("r1").read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    with Packet.open(path) as packet:
        assert packet.progress().done == 1


def test_a_broken_or_newer_invitation_is_refused(hubs, two, tmp_path):
    whole = json.loads(hubs.invitation("r1").read_text(encoding="utf-8"))
    path = tmp_path / "a.invitation"
    changes = [
        {"password": ""},
        {"schema": "a; b"},
        {"expert": "no"},
        {"address": whole["address"] | {"passfile": "a"}},
    ]
    for text in ("", "[]", json.dumps(whole)[:-9], *(json.dumps(whole | change) for change in changes)):
        path.write_text(text, encoding="utf-8")
        with pytest.raises(FileError, match="not a whole invitation"):
            Packet.open(path)
    path.write_text(json.dumps(whole | {"annotator_invitation": 3}))
    with pytest.raises(FileError, match="newer Annotator"):
        Packet.open(path)


def test_without_psycopg_a_study_works_and_a_hub_says_what_to_install(tmp_path):
    make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"]).close()
    script = (
        "import sys; sys.modules['psycopg'] = None; from annotator import Study; study = Study.open('test.study');"
        "print(len(study.packets('out')), study.status().pooled); study.hub.init('postgresql://a@127.0.0.1/b')"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "2 None\n"
    assert ran.stderr.endswith("with its extra: annotator[hub].\n")
