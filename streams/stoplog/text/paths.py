"""Paths as text. No disk is consulted, so symbolic links are not seen."""

import posixpath
from fnmatch import fnmatchcase


def folded(path: str) -> str:
    """The path without `.`, repeated `/`, or any `..` but those that climb out of a relative one."""
    normal = posixpath.normpath(path)
    return normal[1:] if normal.startswith("//") else normal  # POSIX lets exactly two leading slashes stand


def is_inside(path: str, directory: str) -> bool:
    """Whether a folded path is a folded directory or lies below it."""
    if path.startswith("/") != directory.startswith("/"):
        return False
    prefix = "" if directory == "." else directory.rstrip("/") + "/"
    return (path + "/").startswith(prefix) and not (path + "/").startswith("../", len(prefix))


def may_overlap(pattern: str, path: str) -> bool:
    """Whether a folded path, as it is or as a shell's glob, may name `path`, a directory of it or a part of it."""
    for glob, name in zip(pattern.rstrip("/").split("/"), path.rstrip("/").split("/"), strict=False):
        if glob == "**":
            return True
        if glob != name and not fnmatchcase(name, glob.replace("[^", "[!")):
            return False
    return True
