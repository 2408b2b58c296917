"""A real PostgreSQL server on loopback, in a folder of its own, with passwords and TLS."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import trustme

PASSWORD = "lead's p@ss/word"
NAME = "hub.test"  # In its certificate. Tests reach it at 127.0.0.1 all the same, by `hostaddr`.


def programs():
    """Those on the PATH, or else Debian's newest."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]), default=None
    )
    assert found, "PostgreSQL is not installed. `sh packaging/bootstrap.sh test` installs it."
    return Path(found).resolve().parent


class Server:
    def __init__(self, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="annotator-postgres-"))
        self._bin = programs()
        self._data = self.folder / "data"
        self.log = self.folder / "log"
        self._numbers = itertools.count(1)
        self._user = "nobody" if os.geteuid() == 0 else None  # The server does not run as root.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        authority = trustme.CA()
        own = self.folder / "server.pem"
        self.root = self.folder / "root.pem"
        authority.cert_pem.write_to_path(self.root)
        authority.issue_cert(NAME).private_key_and_cert_chain_pem.write_to_path(own)
        own.chmod(0o600)
        for path in (self.folder, own) if self._user else ():
            shutil.chown(path, self._user)
        access = "--auth-local=trust", "--auth-host=scram-sha-256"
        self._run("initdb", "-D", self._data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", *access)
        settings |= {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": self.folder}
        settings |= {"ssl": "on", "ssl_cert_file": own, "ssl_key_file": own}
        with (self._data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        self.start()

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        return subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, check=True).stdout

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
        usual = rules.read_text()
        self._restart_with(rules, f"host all {users} 127.0.0.1/32 {method}\n{usual}")
        try:
            yield
        finally:
            self._restart_with(rules, usual)

    def _restart_with(self, path, text):
        """Restart, since a reload returns before it takes effect."""
        self.stop()
        path.write_text(text)
        self.start()

    def admin(self, database="postgres"):
        return psycopg.connect(host=str(self.folder), port=self.port, user="postgres", dbname=database, autocommit=True)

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
        return self._run("pg_dump", "-h", self.folder, "-p", str(self.port), "-U", "postgres", database).decode()
