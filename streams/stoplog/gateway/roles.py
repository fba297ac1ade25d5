"""What a token may do. No role includes another."""

from enum import StrEnum


class Role(StrEnum):
    RUNTIME = "runtime"
    APPROVER = "approver"
    ADMIN = "admin"
    AUDITOR = "auditor"


READERS = (Role.APPROVER, Role.ADMIN, Role.AUDITOR)
