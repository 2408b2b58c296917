"""Fixtures for the whole suite."""

import shutil
from pathlib import Path

import pytest
from filelock import FileLock

pytest.register_assert_rewrite("studies")

import cheap_seals  # noqa: E402
from hubs import Hubs  # noqa: E402
from postgres import Server  # noqa: E402

pytest_plugins = ["whole_run"]


@pytest.fixture(scope="session", autouse=True)
def no_system_keyring():
    """Neither a test nor a command that it starts reaches the user's keyring."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
        yield


@pytest.fixture(autouse=True)
def _cheap_seals(request):
    """A seal takes milliseconds, except in a test that is marked `real_seals`."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("real_seals"):
            patch.setattr("pyrage.passphrase.encrypt", cheap_seals.encrypt)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which their licences keep out of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data, beside the checkout")
    return folder


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Gives a new copy of the folder that a function fills. The function is called once in a run, by any worker."""
    base_folder = tmp_path_factory.getbasetemp()
    shared_folder = base_folder if worker_id == "master" else base_folder.parent

    def copy(name, fill):
        built = shared_folder / f"built-{name}"
        with FileLock(built.with_suffix(".lock")):
            if not built.exists():
                first = tmp_path_factory.mktemp(name)
                fill(first)
                shutil.copytree(first, built)
                return first
        return shutil.copytree(built, tmp_path_factory.mktemp(name), dirs_exist_ok=True)

    return copy


@pytest.fixture
def unsealed(tmp_path, monkeypatch):
    """The folder in which sealed packets are worked on, kept out of the user's own."""
    folder = tmp_path / "data" / "unsealed"
    monkeypatch.setattr("annotator.rater.open_packet.unsealed_folder", lambda: folder)
    return folder


@pytest.fixture(scope="session")
def server():
    started = Server(fsync="off")
    yield started
    started.close()


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """The folder with a hub's packets and the lead's passwords, kept out of the user's own."""
    folder = tmp_path / "data" / "hubs"
    monkeypatch.setattr("annotator.hub.passwords.folder", lambda: folder)
    return folder


@pytest.fixture
def hubs(server, tmp_path, own_folder):
    yield Hubs(server, tmp_path)
    if not server.running:
        server.start()


@pytest.fixture
def small_cache_blocks(monkeypatch):
    """Any study stores its results cache, as a large one does, and in several blocks."""
    monkeypatch.setattr("annotator.lead.core.cache.results_cache.KEPT_FROM", 0)
    for module in ("lead.core.cache.results_cache", "store.key.cache_blocks"):
        monkeypatch.setattr(f"annotator.{module}.BLOCK", 2)
