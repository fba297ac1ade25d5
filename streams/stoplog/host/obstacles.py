"""Failures to write that say nothing about the data, and what a user can do about each."""

import errno
import os

_FULL, _LOCKED = "The disk that holds {} is full. Free some space.", "{} is read-only. Make it writable for your user."
_REMEDIES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "The files in {} may not grow any larger. Raise the limit (`ulimit -f`).",
    errno.EMFILE: "Too many files are open for {} to be used. Raise the limit (`ulimit -n`).",
    errno.EROFS: _LOCKED,
    errno.EACCES: _LOCKED,
    errno.EPERM: _LOCKED,
}


def obstacle_in(error: BaseException, folder: object) -> str | None:
    """The cause and its remedy. It goes by the system's words, which are all that RocksDB passes on."""
    words = f"{error} {error.__context__}"
    return next((text.format(folder) for code, text in _REMEDIES.items() if os.strerror(code) in words), None)
