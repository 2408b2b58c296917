"""A hub from Windows, and on servers that speak another language or that a provider has changed."""

import json
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from disks import failing_renames
from hubs import held
from postgres import NAME, PASSWORD, Server
from studies import make_study, text_items, text_settings

from annotator import Packet
from annotator.base.errors import FileError, HubError, LoginError, OfflineError
from annotator.hub.address import Address
from annotator.hub.connection import HubConnection


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(4)) as made:
        yield made


def remote_url(hubs, options=""):
    return f"{hubs.server.url(hubs.database, NAME)}?hostaddr=127.0.0.1&{options}"


@pytest.fixture
def home_of_jose(tmp_path, monkeypatch):
    """A Windows user's folder with the temporary files in it. libpq finds no file whose path is not ASCII."""
    home = tmp_path / "José"
    home.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.delenv("PROGRAMDATA", raising=False)
    monkeypatch.delenv("PUBLIC", raising=False)
    connect = psycopg.connect

    def connect_as_on_windows(**options):
        if "sslrootcert" in options:
            options["sslrootcert"] = options["sslrootcert"].encode().decode("cp1252")
        return connect(**options)

    monkeypatch.setattr(psycopg, "connect", connect_as_on_windows)
    return home


@pytest.mark.parametrize("roots", ["named", "public"])
def test_a_lead_and_a_rater_named_jose_reach_a_hub(hubs, study, home_of_jose, tmp_path, monkeypatch, roots):
    root = shutil.copy(hubs.server.root, home_of_jose)
    if roots == "public":
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(*[None] * 6))
        monkeypatch.setattr("certifi.where", lambda: root)
    url = remote_url(hubs, f"sslrootcert={root}" if roots == "named" else "")
    with pytest.raises(HubError, match=r"This computer.*TMPDIR"):
        study.hub.init(url, password=PASSWORD)

    shared = tmp_path / "Public"
    shared.mkdir()
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path / "barred"))
    monkeypatch.setenv("PUBLIC", str(shared))
    study.hub.init(url, password=PASSWORD)
    assert study.hub.invite("r1").notices == ()
    with hubs.rater("r1") as packet:
        assert held(packet)
    assert list(shared.iterdir()) == []


def test_an_invitation_that_is_open_elsewhere_is_named_and_holds_no_other_back(hubs):
    study = hubs.study(text_settings(overlap=3), text_items(1), ["r1", "r2", "r3"])
    with failing_renames("r2.invitation"), pytest.raises(FileError, match="no invitation that works for 'r2'"):
        study.hub.invite("r1,r2,r3")
    for name in ("r1", "r3"):
        with hubs.rater(name) as packet:
            assert held(packet)


def test_a_grant_names_the_leads_role(hubs):
    with hubs.server.admin() as admin:
        admin.execute(f"ALTER ROLE {hubs.database} SET log_statement = 'ddl'")
    start = hubs.server.log.stat().st_size
    study = hubs.study(text_settings(overlap=1), text_items(1), ["r1"])
    study.hub.invite("r1")
    study.hub.remove()
    log = hubs.server.log.read_bytes()[start:].decode()
    assert f'TO "{hubs.database}"' in log
    assert "TO CURRENT_USER" not in log.upper()


@pytest.fixture
def like_neon(monkeypatch):
    """The server refuses to commit a transaction that has set a hashed password."""
    command = HubConnection.command
    refusal_at_commit = """
        CREATE TEMP TABLE hashed (n int);
        CREATE FUNCTION pg_temp.refuse() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN RAISE 'Neon only supports being given plaintext passwords' USING ERRCODE = 'XX000'; END $$;
        CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON hashed INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION pg_temp.refuse();
        INSERT INTO hashed VALUES (1)
    """

    def command_on_neon(link, text, texts=None, /, **names):
        command(link, text, texts, **names)
        if any(literal.startswith("SCRAM-SHA-256$") for literal in (texts or {}).values()):
            command(link, refusal_at_commit)

    monkeypatch.setattr(HubConnection, "command", command_on_neon)


def test_a_server_that_wants_plain_passwords_gets_them_only_if_it_is_verified(hubs, study, like_neon):
    study.hub.init(remote_url(hubs), password=PASSWORD, verify_tls=False)
    with pytest.raises(HubError, match="only in plain text"):
        study.hub.invite("r1")
    assert not hubs.invitation("r1").exists()

    study.hub.set(url=remote_url(hubs, f"sslrootcert={hubs.server.root}"))
    assert study.hub.invite("r1").notices == ()
    with hubs.rater("r1") as packet:
        assert held(packet)
    password = json.loads(hubs.invitation("r1").read_text())["password"]
    assert hubs.sql("SELECT count(*) FROM pg_authid WHERE rolpassword = %s", password) == [(0,)]


@pytest.fixture
def spanish_server(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        build = ["localedef", "-i", "es_ES", "-f", "UTF-8", f"{folder}/es_ES.UTF-8"]
        if not shutil.which("localedef") or subprocess.run(build, capture_output=True).returncode:
            pytest.skip("a Spanish locale cannot be built here")
        Path(folder).chmod(0o755)  # The server may run as another user.
        monkeypatch.setenv("LOCPATH", folder)
        monkeypatch.delenv("LANGUAGE", raising=False)
        server = Server(fsync="off", lc_messages="es_ES.UTF-8")
        yield server
        server.close()


def test_a_wrong_password_is_no_outage_on_a_server_in_spanish(spanish_server):
    database = spanish_server.database()
    address = Address("127.0.0.1", database, database, str(spanish_server.port))
    with pytest.raises(LoginError, match="falló"):
        HubConnection(address, "wrong", "annotator_0")
    with spanish_server.authenticating("all", "reject"), pytest.raises(OfflineError, match="pg_hba"):
        HubConnection(address, PASSWORD, "annotator_0")


def test_a_rater_with_too_many_connections_keeps_trying_on_a_server_in_spanish(spanish_server, study, tmp_path):
    study.hub.init(spanish_server.url(spanish_server.database()), password=PASSWORD)
    study.hub.invite("r1")
    invitation = tmp_path / "test-invitations" / "r1.invitation"
    with Packet.open(invitation) as packet, spanish_server.admin() as admin:
        login = json.loads(invitation.read_text())["address"]["user"]
        admin.execute(f"ALTER ROLE {login} CONNECTION LIMIT 0")
        with pytest.raises(OfflineError, match="demasiadas conexiones"):
            packet.hub.sync()
        admin.execute(f"ALTER ROLE {login} CONNECTION LIMIT -1")
        packet.hub.sync()
        assert held(packet)


def test_a_login_with_too_many_connections_is_not_called_wrong(hubs):
    with hubs.server.admin() as admin:
        admin.execute(f"ALTER ROLE {hubs.database} CONNECTION LIMIT 0")
    with pytest.raises(OfflineError, match="too many"):
        HubConnection(Address.parse(hubs.url)[0], PASSWORD, "annotator_0")
