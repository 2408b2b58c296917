"""A real PostgreSQL server on loopback, in a folder of its own, with passwords and TLS."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import trustme
from programs import postgres_folder

PASSWORD = "lead's p@ss/word"
NAME = "hub.test"  # In its certificate. Tests reach it at 127.0.0.1 all the same, by `hostaddr`.


class Server:
    def __init__(self, **settings):
        self._bin = postgres_folder()
        # Not mkdtemp: on Windows the server gives up an administrator's rights, and could not enter such a folder.
        self.folder = Path(tempfile.gettempdir(), f"annotator-postgres-{secrets.token_hex(6)}")
        self.folder.mkdir(mode=0o700 if os.name == "posix" else 0o777)
        self._data = self.folder / "data"
        self.log = self.folder / "log"
        self._numbers = itertools.count(1)
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # The server does not run as root.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        authority = trustme.CA()
        own = self.folder / "server.pem"
        self.root = self.folder / "root.pem"
        authority.cert_pem.write_to_path(self.root)
        authority.issue_cert(NAME).private_key_and_cert_chain_pem.write_to_path(own)
        own.chmod(0o600)
        self._admin_password = secrets.token_hex()
        password_file = self.folder / "password"
        password_file.write_text(self._admin_password, encoding="utf-8")
        for path in (self.folder, own, password_file) if self._user else ():
            shutil.chown(path, self._user)
        access = "--auth=scram-sha-256", f"--pwfile={password_file}"
        self._run("initdb", "-D", self._data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", *access)
        settings |= {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        settings |= {"ssl": "on", "ssl_cert_file": own.as_posix(), "ssl_key_file": own.as_posix()}
        with (self._data / "postgresql.conf").open("a", encoding="utf-8") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        self.start()

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        # Not a pipe: on Windows the server inherits it from pg_ctl, so it would never close.
        with tempfile.TemporaryFile() as output:
            done = subprocess.run(command, user=self._user, cwd=self.folder, stdout=output, stderr=output)
            output.seek(0)
            printed = output.read()
        assert done.returncode == 0, printed
        return printed

    def start(self):
        self._run("pg_ctl", "start", "-D", self._data, "-l", self.log, "-w", "-t", "300")
        self.running = True

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "-D", self._data, "-m", mode, "-w")
        self.running = False

    def close(self):
        if self.running:
            self.stop("immediate")
        shutil.rmtree(self.folder)

    @contextmanager
    def authenticating(self, users, method):
        """Put a rule first in pg_hba.conf while the block runs."""
        rules = self._data / "pg_hba.conf"
        usual = rules.read_text(encoding="utf-8")
        self._restart_with(rules, f"host all {users} 127.0.0.1/32 {method}\n{usual}")
        try:
            yield
        finally:
            self._restart_with(rules, usual)

    def _restart_with(self, path, text):
        """Restart, since a reload returns before it takes effect."""
        self.stop()
        path.write_text(text, encoding="utf-8")
        self.start()

    def _as_admin(self, database):
        return f"postgresql://postgres:{self._admin_password}@127.0.0.1:{self.port}/{database}?hostaddr=127.0.0.1"

    def admin(self, database="postgres"):
        return psycopg.connect(self._as_admin(database), autocommit=True)

    def database(self, rights="CREATEROLE", options=""):
        """The name of a new database, and of the role that owns it, which is no superuser."""
        name = f"lead{next(self._numbers)}"
        with self.admin() as admin:
            verifier = admin.pgconn.encrypt_password(PASSWORD.encode(), name.encode(), b"scram-sha-256").decode()
            admin.execute(f"CREATE ROLE {name} LOGIN {rights} PASSWORD '{verifier}'")
            admin.execute(f"CREATE DATABASE {name} OWNER {name} {options}")
        return name

    def url(self, database, host="127.0.0.1"):
        return f"postgresql://{database}@{host}:{self.port}/{database}"

    def dump(self, database):
        return self._run("pg_dump", self._as_admin(database)).decode()
