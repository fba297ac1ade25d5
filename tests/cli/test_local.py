"""`demo`, `dev` and `broker` start real processes, and must leave none behind."""

import json
import os
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from stoplog.host import children
from tests.commands import STOPLOG, call, eventually, stoplog
from tests.gateway.serving import Api


def processes_in(folder):
    listing = subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)
    return [line for line in listing.splitlines() if str(folder) in line]


@pytest.fixture
def started(tmp_path):
    running = []

    def start(*arguments):
        env = os.environ | {"TMPDIR": str(tmp_path)}
        running.append(children.start([*STOPLOG, *map(str, arguments), "--json"], stdout=subprocess.PIPE, env=env))
        return running[-1], map(json.loads, running[-1].stdout)

    yield start
    for process in running:
        children.stop(process, 30)


def test_the_demo_tells_its_story_and_cleans_up(tmp_path):
    out = stoplog("demo", env={"TMPDIR": str(tmp_path)}).out
    verdicts = [line.split()[0] for line in out.splitlines() if " ms " in line]
    assert (verdicts.count("deny"), verdicts.count("ask")) == (4, 1) and out.endswith("The digests match.\n")
    assert processes_in(tmp_path) == [] == list(tmp_path.glob("stoplog*"))


def test_ctrl_c_in_the_middle_of_the_demo_leaves_nothing(started, tmp_path):
    process, _ = started("demo")
    eventually(lambda: any("kafka.Kafka" in line for line in processes_in(tmp_path)))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert processes_in(tmp_path) == [] == list(tmp_path.glob("stoplog*"))


def test_dev_starts_with_the_starter_and_follows_its_file(started, tmp_path):
    process, lines = started("dev", "--data-dir", tmp_path / "data", "--port", 0, "--broker-port", 0)
    url, token = next(line["link"] for line in lines if "url" in line).split("/#token=")
    assert httpx.get(f"{url}/api/v2/status").status_code == 401

    def verdict():
        return Api(url, {"me": token})("me", "/check", call("s", "Bash", command="rm -rf ~"))

    assert eventually(lambda: verdict().get("hits"))[0]["rule"] == "shell"
    policy = Path(tmp_path, "data/policy.yaml")
    policy.write_text("rules: [{kind: nonsense}]")
    assert "unknown kind" in next(lines)["message"] and verdict()["verdict"] == "deny"
    policy.write_text("rules: []")
    eventually(lambda: verdict()["verdict"] == "allow")
    process.terminate()
    assert process.wait(60) == 0 and processes_in(tmp_path) == []


def test_a_broker_names_a_port_that_is_taken(broker, tmp_path):
    assert "already in use" in stoplog("broker", "--port", broker.port, "--data-dir", tmp_path, status=2).err
