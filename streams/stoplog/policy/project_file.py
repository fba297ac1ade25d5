"""A project's own `.stoplog.yaml`, on top of the user's policy. Until it is trusted it is a stranger's text."""

import stat
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path as File
from typing import Any, NamedTuple

from stoplog.policy.document import Document, PolicyError, parse, read_text
from stoplog.policy.policy import Policy
from stoplog.policy.rule import compile_rule, name_of
from stoplog.records.limits import POLICY_BYTES
from stoplog.rules.kind import Environment
from stoplog.rules.registry import KINDS
from stoplog.rules.validation import InvalidPolicy

NAME = ".stoplog.yaml"
_HARMLESS_KEYS = ("rules", "version", "$schema")


class ProjectFile(NamedTuple):
    document: Document
    digest: str

    @classmethod
    def of(cls, project: str) -> "ProjectFile":
        """Raises `PolicyError`."""
        path = File(project, NAME)
        if path.is_symlink() or (path.exists() and not stat.S_ISREG(path.stat().st_mode)):
            raise PolicyError(f"{path} must be a plain file, and not a link")
        text = read_text(path, POLICY_BYTES)
        document = parse(text, str(path))
        document = document._replace(value={} if document.value is None else document.value, folder=path.parent)
        if not isinstance(document.value, dict) or not isinstance(document.value.get("rules", []), list):
            raise PolicyError(f"{path}: a policy is a mapping with a list of `rules`")
        return cls(document, sha256(text.encode()).hexdigest())

    def trusted(self, users_file: File) -> Policy:
        """It may do all that a file does which includes the user's. Raises `PolicyError`."""
        if "include" in self.document.value:  # trust is in this text, and another file could change
            raise PolicyError(f"{self.document.locate(('include',))}: a project's policy cannot include another")
        return self._over(users_file, self.document.value)

    def untrusted(self, users_file: File, users: Policy) -> tuple[Policy, list[str]]:
        """With only its new rules that ask or deny, and why each other part is left out."""
        value, locate = self.document.value, self.document.locate
        left_out = [f"{locate((key,))}: `{str(key)[:60]}` needs trust" for key in value if key not in _HARMLESS_KEYS]
        kept: list[Any] = []
        names, environment = set(users.names), Environment(users.settings, (), KINDS)
        for index, entry in enumerate(value.get("rules", [])):
            if why := next(_objections(entry, names, environment), None):
                left_out.append(f"{locate(('rules', index))}: {why}")
            else:
                kept.append(entry)
                names.add(name_of(entry) or "")
        return self._over(users_file, {"rules": kept}), left_out

    def _over(self, users_file: File, value: dict[str, Any]) -> Policy:
        return Policy(self.document._replace(value={"rules": []} | value | {"include": [str(users_file.absolute())]}))


def _objections(entry: Any, names: set[str], environment: Environment) -> Iterator[str]:
    if name_of(entry) in names:
        yield f"there is already a rule `{name_of(entry)}`, and changing it needs trust"
    try:
        kind = compile_rule(entry, environment).kind
    except InvalidPolicy as invalid:
        yield invalid.problems[0].message
        return
    if kind.rewrites() or kind.may_allow():
        yield "a rule that rewrites or allows needs trust"
