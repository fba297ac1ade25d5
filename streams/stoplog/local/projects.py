"""The projects that have a policy of their own, and which of those the user trusts."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.local.notices import Notices
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.policy.project_file import NAME, ProjectFile


class _FromProject(msgspec.Struct):
    project_path: str = ""


_decode = msgspec.json.Decoder(_FromProject).decode


def project_with_policy(raw: bytes) -> str | None:
    """The project that an event names, if it has a file."""
    try:
        path = _decode(raw).project_path
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    return path if os.path.isabs(path) and os.path.lexists(os.path.join(path, NAME)) else None


def _name_of(project: str) -> str:
    return sha256(os.fsencode(project)).hexdigest()[:32]


def _trust_file(project: str) -> Path:
    """It holds the digest of the text that is trusted. The number is that of the format."""
    return Path(places.settings("trusted-1", _name_of(project)))


def trust(project: str, file: ProjectFile | None) -> None:
    """With no file, the trust is withdrawn."""
    if file is None:
        _trust_file(project).unlink(missing_ok=True)
    else:
        write_whole(_trust_file(project), file.digest.encode(), private=True)


def with_projects(users_file: Path, users: Policy, projects: set[str], notices: Notices) -> Policy:
    """The user's policy with each project's whole policy inside it, so that the log has their text."""
    found: dict[str, Any] = {}
    files = {"own_files": outside} if (outside := _files_outside(users_file, users)) else {}
    for project in sorted(projects):
        problems: list[str] = []
        if os.path.lexists(os.path.join(project, NAME)) and (own := _policy_of(project, users_file, users, problems)):
            found[project] = own.written | files
        text = "\n".join(["Not all of a project's policy is in force. Read it before `stoplog trust`.", *problems[:10]])
        notices.state(f"project.{_name_of(project)}", text if problems else None)
    added = files | ({"projects": found} if found else {})
    return Policy.from_mapping(users.written | added) if added else users


def _files_outside(users_file: Path, users: Policy) -> list[str]:
    """Those of the user's policy that the coding guard would not know by their folder. A link counts at both ends."""
    spellings = (os.path.abspath, os.path.realpath)
    paths = {spelt(file) for file in (users_file, *users.document.included) for spelt in spellings}
    outside, home = (
        sorted(Path(path) for path in paths if not Path(path).is_relative_to(users_file.parent)),
        Path.home(),
    )
    # A rule cannot always tell where `~` is.
    return [*map(str, outside), *(f"~/{path.relative_to(home)}" for path in outside if path.is_relative_to(home))]


def _policy_of(project: str, users_file: Path, users: Policy, problems: list[str]) -> Policy | None:
    try:
        file, trusted = ProjectFile.of(project), _trust_file(project)
        if trusted.exists() and trusted.read_bytes() == file.digest.encode():
            try:
                return file.trusted(users_file)
            except PolicyError as error:
                problems.append(str(error))
        policy, left_out = file.untrusted(users_file, users)
    except (PolicyError, OSError) as error:
        problems.append(str(error))
        return None
    problems += left_out
    return policy
