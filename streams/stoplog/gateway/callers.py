"""Who makes a request, and which sessions they may see."""

from urllib.parse import quote

from msgspec import Struct

from stoplog.gateway.roles import READERS, Role
from stoplog.rules.context import Subject


class Caller(Struct, frozen=True):
    name: str | None
    roles: tuple[Role, ...]
    is_proven: bool = True  # or else a command reaches Kafka itself
    workspaces: tuple[str, ...] | None = None  # None is all of them
    bindings: dict[str, str] = {}  # they override a runtime's events
    own_prompt: bool = False  # its runtime may grant its own asks. Any other may only refuse or withdraw them
    is_hook: bool = False  # it takes save points, so its events' `saved` is believed
    names_sessions: bool = False  # it runs the gateway, so its sessions' ids are taken as they are
    has_cookie: bool = False  # it has signed in through the provider's pages, and so can sign out

    @classmethod
    def unchecked(cls, name: str | None) -> "Caller":
        return cls(name, tuple(Role), is_proven=False, is_hook=True, names_sessions=True)

    @property
    def prefix(self) -> str:
        """A runtime's sessions start with its name, so no gateway needs a table of who owns which."""
        return "" if self.names_sessions else f"{quote(self.name or '', safe='@')}:"

    def own_session(self, session: str) -> str:
        return session if session.startswith(self.prefix) else self.prefix + session

    @property
    def is_reader(self) -> bool:
        return any(role in READERS for role in self.roles)

    def reaches(self, workspace: str | None) -> bool:
        return self.workspaces is None or workspace in self.workspaces

    def sees(self, session: str, who: Subject) -> bool:
        is_own = (not self.names_sessions and session.startswith(self.prefix)) or who.user == self.name
        return self.reaches(who.workspace) and (self.is_reader or is_own)

    def sees_all(self, session: str, subjects: list[Subject]) -> bool:
        """For what shows a session whole. Events from before it named a workspace or a user go with the later ones."""
        seen = [who for who in subjects if self.sees(session, who)]
        return bool(seen) and all(
            self.sees(session, Subject(who.workspace or seen[0].workspace, user=who.user or seen[0].user))
            for who in subjects
        )
