"""What commands print for people."""

import os
import subprocess

from stoplog.cli.gateway import announce_gateway
from stoplog.kafka.connection import Connection
from tests.commands import STOPLOG, write_policy


def test_the_link_to_the_console_has_a_line_of_its_own(capsys):
    announce_gateway(False, Connection("127.0.0.1:1"), "URL", "LINK")
    assert capsys.readouterr().out == "Serving at URL. Ctrl-C stops it.\nThis link signs you in to the console: LINK\n"


def test_a_name_that_the_locale_cannot_hold_is_printed_in_utf_8(tmp_path):
    policy = write_policy(tmp_path / "zoë.yaml")
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "zoë.yaml" in subprocess.check_output([*STOPLOG, "policy", "check", policy], env=env).decode()
