"""A back end of the `keyring` library that keeps passwords in memory, and can be locked or left waiting."""

import threading

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.passwords = {}
        self.locked = False
        self.requests = 0
        self.answering = threading.Event()  # Cleared, it is like a prompt that no one answers.
        self.answering.set()

    def _unlock(self):
        self.requests += 1
        self.answering.wait()
        if self.locked:
            raise KeyringLocked("The prompt was dismissed.")

    def get_password(self, service, username):
        self._unlock()
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self._unlock()
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        self._unlock()
        del self.passwords[service, username]
