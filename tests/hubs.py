"""Sets studies up with a hub on the real server, and enters it as a rater's own login would."""

import json

import psycopg
from postgres import PASSWORD
from studies import make_study

from annotator import CasePacket, Packet


class Hubs:
    """One database, with the studies of one test."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.database = server.database()
        self.url = server.url(self.database)

    def study(self, settings, items, raters=(), *, name="test", experts=(), guideline="# Guideline\n", **rules):
        study = make_study(self.folder, settings, items, name=name, guideline=guideline)
        study.hub.init(self.url, password=PASSWORD, **rules)
        if raters:
            study.hub.invite(raters)
        if experts:
            study.hub.invite(experts, expert=True)
        return study

    def invitation(self, name, study="test"):
        return self.folder / f"{study}-invitations" / f"{name}.invitation"

    def rater(self, name, study="test"):
        return Packet.open(self.invitation(name, study))

    def expert(self, name):
        return CasePacket.open(self.invitation(f"{name}.expert"))

    def login(self, name, study="test"):
        """Plain SQL, with all that an invitation gives."""
        said = json.loads(self.invitation(name, study).read_text(encoding="utf-8"))
        where = {"host": "127.0.0.1", "port": self.server.port, "dbname": self.database}
        connection = psycopg.connect(**where, user=said["address"]["user"], password=said["password"], autocommit=True)
        connection.execute(f"SET search_path = {said['schema']}")
        return connection

    def sql(self, statement, *parameters):
        """As the server's owner, in the database's one hub."""
        with self.server.admin(self.database) as admin:
            (schema,) = admin.execute("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'annotator%'").fetchone()
            admin.execute(f"SET search_path = {schema}")
            cursor = admin.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def let_leases_lapse(self):
        self.sql("UPDATE members SET lease = now() - interval '1 second' WHERE lease IS NOT NULL")

    def dump(self):
        return self.server.dump(self.database)


def held(packet):
    """The tasks that are to do on this computer, without asking the hub for more."""
    return [task for task in packet.tasks(include_done=True) if packet.judgment(task) is None]
