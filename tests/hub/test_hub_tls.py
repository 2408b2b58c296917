"""Off loopback a hub must prove who it is, and must ask raters for their passwords.

The host `hub.test` stands in for another computer. `hostaddr` sends every connection to the test's own server.
"""

import hashlib
import json

import pytest
from click.testing import CliRunner
from hubs import held
from postgres import NAME, PASSWORD
from studies import make_study, rate, text_items, text_settings

from annotator import HubError, InputError
from annotator.cli import main
from annotator.hub import connection, passwords
from annotator.hub.address import Address
from annotator.store.key import hubs as hub_notes

CAT = {"label": "cat"}
UNPROVEN = "could not prove who it is"
PASSWORDLESS = "without their passwords"


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(2)) as made:
        yield made


def remote_url(hubs, *options, host=NAME):
    return hubs.server.url(hubs.database, host) + "?" + "&".join(["hostaddr=127.0.0.1", *options])


def root_option(hubs):
    return f"sslrootcert={hubs.server.root}"


def invitation_of(hubs, name):
    return json.loads(hubs.invitation(name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("mode", ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"])
def test_no_sslmode_turns_the_check_off(hubs, study, mode):
    with pytest.raises(HubError, match=f"{UNPROVEN}.*sslrootcert.*--no-verify-tls"):
        study.hub.init(remote_url(hubs, f"sslmode={mode}"), password=PASSWORD)
    with pytest.raises(HubError, match=f"{UNPROVEN}.*host name"):
        study.hub.init(remote_url(hubs, f"sslmode={mode}", root_option(hubs), host="other.test"), password=PASSWORD)
    assert study.hub.address is None

    study.hub.init(remote_url(hubs, f"sslmode={mode}", root_option(hubs)), password=PASSWORD)
    assert study.hub.invite("r1").notices == ()
    invitation = invitation_of(hubs, "r1")
    assert invitation["address"]["sslmode"] == "verify-full"
    assert invitation["annotator_invitation"] == 1
    assert "verify_tls" not in invitation["address"]


def test_variables_and_service_files_neither_weaken_nor_redirect_a_connection(hubs, study, tmp_path, monkeypatch):
    services = tmp_path / "services.conf"
    services.write_text("[weak]\nsslmode=disable\nhostaddr=not-an-address\n")
    monkeypatch.setenv("PGSERVICEFILE", str(services))
    monkeypatch.setenv("PGSERVICE", "weak")
    monkeypatch.setenv("PGSSLMODE", "disable")
    monkeypatch.setenv("PGHOSTADDR", "not-an-address")
    with pytest.raises(HubError, match=UNPROVEN):
        study.hub.init(remote_url(hubs), password=PASSWORD)
    study.hub.init(hubs.server.url(hubs.database, "localhost"), password=PASSWORD)
    assert study.hub.status().members == ()


@pytest.mark.parametrize("url", ["localhost,hub.test/b", "localhost/b?hostaddr=127.0.0.1,192.0.2.1"])
def test_several_hosts_are_refused(url):
    with pytest.raises(InputError, match="several hosts"):
        Address.parse(f"postgresql://a@{url}")


def test_a_certificate_failure_is_not_taken_for_an_outage_of_the_hosts_other_address():
    report = (
        "connection failed: Network is unreachable\n"
        "Multiple connection attempts failed. All failures were:\n"
        "- host: 'hub.test', port: '5432', hostaddr: '192.0.2.1': connection failed: "
        'connection to server at "192.0.2.1", port 5432 failed: SSL error: certificate verify failed\n'
    )
    assert connection._refusal(Address(NAME, "b", "a"), report).cause == "SSL error: certificate verify failed"


def test_the_opt_out_holds_for_one_address_and_its_invitations(hubs, study):
    said = study.hub.init(remote_url(hubs, "sslmode=prefer"), password=PASSWORD, verify_tls=False)
    assert "not verified" in said
    assert study.hub.unverified
    study.hub.invite("r1")
    assert invitation_of(hubs, "r1")["address"]["sslmode"] == "require"
    with hubs.rater("r1") as packet:
        rate(packet, CAT)
    assert study.hub.sync().judgments == 2

    assert UNPROVEN in study.hub.invite("r2", address=remote_url(hubs)).notices[0]
    with pytest.raises(HubError, match=UNPROVEN):
        hubs.rater("r2")
    with pytest.raises(HubError, match=UNPROVEN):
        study.hub.set(verify_tls=True)
    study.hub.set(url=remote_url(hubs, root_option(hubs)))
    assert not study.hub.unverified


def test_a_lead_on_loopback_opts_out_for_the_raters_address(hubs, study):
    study.hub.init(hubs.url, password=PASSWORD)
    with pytest.raises(InputError, match="goes with an address"):
        study.hub.invite("r1", verify_tls=False)
    study.hub.invite("r1", address=remote_url(hubs, "sslmode=disable"), verify_tls=False)
    study.hub.invite("r2")
    assert invitation_of(hubs, "r2")["address"]["sslmode"] == "disable"
    with hubs.rater("r2") as packet:
        assert held(packet)


def test_the_command_line_takes_the_url_from_standard_input_and_opts_out(hubs, study):
    url = remote_url(hubs, "sslmode=require", f"password={PASSWORD}")
    arguments = ["hub", "init", str(study.path), "-"]
    refused = CliRunner().invoke(main, arguments, input=url)
    assert UNPROVEN in refused.output
    accepted = CliRunner().invoke(main, [*arguments, "--no-verify-tls"], input=url)
    assert accepted.exit_code == 0
    assert PASSWORD not in refused.output + accepted.output
    assert CliRunner().invoke(main, ["hub", "set", str(study.path), "--batch", "5"]).exit_code == 0
    assert study.hub.unverified


def test_a_hub_that_was_stored_with_sslmode_require_is_checked_and_loses_no_work(hubs, study, own_folder):
    study.hub.init(remote_url(hubs, "sslmode=require"), password=PASSWORD, verify_tls=False)
    study.hub.invite("r1")
    with hubs.rater("r1") as packet:
        packet.submit(held(packet)[0], CAT)

    # Leave the files as the first release wrote them: sslmode=require, and no record of an opt-out.
    for path in (hubs.invitation("r1"), *own_folder.glob("*/*.invitation")):
        invitation = json.loads(path.read_text(encoding="utf-8"))
        del invitation["address"]["verify_tls"]
        path.write_text(json.dumps(invitation | {"annotator_invitation": 1}))
    stored = hub_notes.get_value(study._file, "address")
    del stored["verify_tls"]
    with study._file.writing():
        hub_notes.set_values(study._file, address=stored)
    old_repr = "Address(" + ", ".join(f"{name}={value!r}" for name, value in stored.items()) + ")"
    (own_folder / "passwords" / hashlib.sha256(old_repr.encode()).hexdigest()[:24]).write_text(
        PASSWORD, encoding="utf-8"
    )

    assert study.hub.known_here
    with pytest.raises(HubError, match=UNPROVEN):
        study.hub.sync()
    with hubs.rater("r1") as packet:
        packet.submit(held(packet)[0], CAT)
        with pytest.raises(HubError, match=f"{UNPROVEN}.*Your work is kept"):
            packet.hub.sync()

    study.hub.set(url=remote_url(hubs, "sslmode=require", root_option(hubs)))
    study.hub.invite("r1")
    with hubs.rater("r1") as packet:
        assert packet.hub.sync().sent == 2
    assert study.hub.sync().judgments == 2


def test_a_server_that_asks_raters_for_no_password_is_refused_by_lead_and_rater(hubs, study, monkeypatch):
    study.hub.init(remote_url(hubs, root_option(hubs)), password=PASSWORD)
    study.hub.invite("r1")
    schema = invitation_of(hubs, "r1")["schema"]
    with hubs.rater("r1") as packet:
        packet.submit(held(packet)[0], CAT)
        with hubs.server.authenticating(f"+{schema}", "trust"):
            with pytest.raises(HubError, match=PASSWORDLESS):
                study.hub.invite("r2")
            with monkeypatch.context() as patch:
                patch.setenv("PGREQUIREAUTH", "none")
                with pytest.raises(HubError, match=PASSWORDLESS):
                    packet.hub.sync()
        assert packet.hub.sync().sent == 1
    assert not hubs.invitation("r2").exists()
    assert study.team == ["r1"]
    assert hubs.sql("SELECT count(*) FROM pg_roles WHERE rolname = %s", f"{schema}_trial") == [(0,)]


def test_on_loopback_a_server_need_not_ask_for_passwords(hubs, study):
    with hubs.server.authenticating("all", "trust"):
        study.hub.init(hubs.url)
        study.hub.invite("r1")
        with hubs.rater("r1") as packet:
            assert held(packet)


def test_a_clear_password_goes_only_to_a_verified_server_that_the_user_named(hubs, study, monkeypatch):
    with hubs.server.authenticating("all", "password"):
        with pytest.raises(HubError, match="would reveal it"):
            study.hub.init(remote_url(hubs), password=PASSWORD, verify_tls=False)
        study.hub.init(remote_url(hubs, root_option(hubs)), password=PASSWORD)

        monkeypatch.setattr(passwords, "folder", lambda: study.path.with_name("another-user"))
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        with pytest.raises(HubError, match="would reveal it"):
            study.hub.sync()
        study.hub.set()
        assert study.hub.status().members == ()
