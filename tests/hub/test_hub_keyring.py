"""The lead's password goes into the system's keyring, and no trouble with the keyring loses it."""

import keyring
import pytest
from keyrings import MemoryKeyring
from postgres import PASSWORD
from studies import text_items, text_settings

from annotator.base.errors import LoginError
from annotator.base.progress import Cancelled, Watch
from annotator.hub import passwords, system_keyring
from annotator.hub.address import Address

ADDRESS = Address("localhost", "annotator", "lead")


@pytest.fixture
def ring(own_folder):
    before = keyring.get_keyring()
    made = MemoryKeyring()
    keyring.set_keyring(made)
    yield made
    made.answering.set()
    keyring.set_keyring(before)


def hub_study(hubs, name="test"):
    return hubs.study(text_settings(overlap=1), text_items(1), name=name)


def on_disk(folder):
    return [text for path in folder.rglob("*") if path.is_file() and (text := path.read_text())]


def test_tests_never_reach_the_users_keyring():
    assert type(keyring.get_keyring()).__module__ == "keyring.backends.null"


def test_the_password_is_in_the_keyring_alone_until_the_hub_is_removed(hubs, ring, own_folder):
    study = hub_study(hubs)
    assert list(ring.passwords.values()) == [PASSWORD]
    assert on_disk(own_folder) == []
    assert study.hub.status().members == ()
    study.hub.remove()
    assert ring.passwords == {}
    assert [path for path in own_folder.rglob("*") if path.is_file()] == []


def test_a_password_stays_while_another_hub_needs_it(hubs, ring):
    first = hub_study(hubs, "first")
    second = hub_study(hubs, "second")
    first.hub.remove()
    assert second.hub.status().members == ()
    second.hub.remove(forget=True)
    assert ring.passwords == {}


def test_without_a_keyring_the_file_has_the_passwords_of_each_address_until_the_hub_is_removed(hubs, own_folder):
    study = hub_study(hubs)
    study.hub.set(url=f"{hubs.url}?sslmode=require")
    assert on_disk(own_folder) == [PASSWORD, PASSWORD]
    study.hub.remove()
    assert on_disk(own_folder) == []


def test_a_password_that_an_earlier_release_saved_moves_to_the_keyring(ring, own_folder):
    (own_folder / "passwords").mkdir(parents=True)
    (own_folder / "passwords" / "8396802a5038a07b48c9fd2e").write_text("old")
    assert passwords.kept(ADDRESS) == "old"
    assert on_disk(own_folder) == []
    assert passwords.kept(ADDRESS) == "old"
    assert passwords.is_known(ADDRESS)


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("before", ["nothing", "a sync", "a new password"])
def test_removing_a_hub_leaves_the_password_that_an_earlier_release_saved(ring, own_folder, before, locked):
    (own_folder / "passwords").mkdir(parents=True)
    (own_folder / "passwords" / "8396802a5038a07b48c9fd2e").write_text("shared")
    ring.locked = locked
    if before == "a sync":
        passwords.kept(ADDRESS)
    elif before == "a new password":
        passwords.keep(ADDRESS, "shared")
    passwords.note_use(ADDRESS, "first")
    assert passwords.forget(ADDRESS, "first")
    assert passwords.kept(ADDRESS) == "shared"


def test_a_keyring_that_drops_what_it_is_given_loses_nothing(ring, monkeypatch):
    monkeypatch.setattr(ring, "set_password", lambda *_: None)
    passwords.keep(ADDRESS, "secret")
    assert passwords.kept(ADDRESS) == "secret"


def test_a_password_given_while_the_keyring_is_locked_replaces_the_one_in_it_and_prompts_once(ring):
    passwords.keep(ADDRESS, "old")
    ring.locked = True
    ring.requests = 0
    passwords.keep(ADDRESS, "new")
    ring.locked = False
    assert passwords.kept(ADDRESS) == "new"
    assert ring.requests == 1


def test_a_locked_keyring_is_named_as_the_cause_and_keeps_the_password(hubs, ring, monkeypatch):
    study = hub_study(hubs)
    ring.locked = True
    with pytest.raises(LoginError, match="keyring"):
        study.hub.sync()
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", PASSWORD)
        study.hub.set(url=hubs.url)
        assert study.hub.status().members == ()
    passwords.keep(Address.parse(hubs.url)[0], "")
    ring.locked = False
    assert study.hub.status().members == ()
    ring.locked = True
    assert "could not be deleted" in study.hub.remove(forget=True)


def test_a_keyring_that_never_answers_is_given_up_and_can_be_cancelled(ring, monkeypatch):
    passwords.keep(ADDRESS, "old")
    ring.answering.clear()
    assert passwords.is_known(ADDRESS)
    watch = Watch()
    with watch.watching(), pytest.raises(Cancelled):
        watch.cancel()
        passwords.kept(ADDRESS)
    monkeypatch.setattr(system_keyring, "WAIT_SECONDS", 0)
    assert passwords.kept(ADDRESS) == ""
    passwords.keep(ADDRESS, "new")
    assert passwords.kept(ADDRESS) == "new"
