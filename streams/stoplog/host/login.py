"""Who runs this process. A hook loads this, so it imports next to nothing."""

import os
import pwd


def login_name() -> str | None:
    try:
        return os.environ.get("LOGNAME") or os.environ.get("USER") or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container's user may have none
        return None
