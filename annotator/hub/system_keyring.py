"""The system's keyring, which may be missing, be locked, or wait for ever for someone to unlock it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, TypeVar

from annotator.base.progress import advance

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")

SERVICE = "Annotator hub"
WAIT_SECONDS = 30.0  # Time enough to answer the system's prompt.
_LEAST_PRIORITY = 1  # The library recommends no back end below this, such as one that writes a plain file.
# Held until the keyring answers, so that prompts do not pile up and a late write cannot overtake a newer one.
_in_use = threading.Lock()


class KeyringUnavailable(Exception):
    """There is no keyring, or it refused, failed or did not answer in time."""


def _ask(request: Callable[["KeyringBackend"], T]) -> T:
    """Run a request on a thread of its own, and wait for it until the time is up or the user cancels."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            with _in_use:
                if not answer.set_running_or_notify_cancel():
                    return
                import keyring

                backend = keyring.get_keyring()
                if backend.priority < _LEAST_PRIORITY:
                    raise KeyringUnavailable
                answer.set_result(request(backend))
        except Exception as error:  # Each back end has errors of its own.
            answer.set_exception(error)

    threading.Thread(target=run, name="keyring", daemon=True).start()
    deadline = time.monotonic() + WAIT_SECONDS
    try:
        while not wait([answer], timeout=0.05).done:
            advance()
            if time.monotonic() > deadline:
                raise KeyringUnavailable
    finally:
        answer.cancel()  # A request that still waits for its turn is never made.
    if error := answer.exception():
        raise KeyringUnavailable from error
    return answer.result()


def read(name: str) -> str:
    """Return the password under a name, or "" if there is none."""
    return _ask(lambda backend: backend.get_password(SERVICE, name)) or ""


def write(name: str, password: str) -> None:
    """Store a password, and check that the keyring gives it back."""
    _ask(lambda backend: backend.set_password(SERVICE, name, password))
    if read(name) != password:
        raise KeyringUnavailable


def delete(name: str) -> None:
    """Delete the password under a name, if there is one."""
    if read(name):
        _ask(lambda backend: backend.delete_password(SERVICE, name))
