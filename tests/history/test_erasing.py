"""One user erased from a running cluster, from start to end."""

import json
import random
import shutil
import time
from itertools import islice

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from benchmarks.recorded import recorded_lines
from stoplog.history.log.archive import Archive
from stoplog.history.log.source import TopicSource
from stoplog.history.removal import archives
from tests.cluster import await_shared, sessions_by_partition
from tests.commands import call, eventually, stoplog, write_policy
from tests.gateway.serving import Api, serving
from tests.history.searching import files_with
from tests.recorded import TRACES
from tests.stories import random_events

MARKER = "Zq7xKw3vJp9mRt"
RULES = [
    {"kind": "require_approval_for_tools", "params": {"tools": ["ship"]}},
    {"kind": "require", "params": {"tools": ["mail"], "that": "args.to in seen()"}},
    {"kind": "BlockPII", "params": {"on_pii": "redact"}},
    {"kind": "max_tool_calls_per_session", "params": {"limit": 3}, "when": "subject.agent == 'live'"},
]
MEMORY = {"seen": {"tools": ["look"], "collect": "args.to"}}


def of_the_user(session):
    events = [
        {"type": "request", "text": f"I am {MARKER}, at pat@example.com.", "user": "leaving"},
        call(session, "look", to=MARKER),
        {"type": "tool_result", "tool": "look", "result": f"{MARKER} lives here"},
        call(session, "ship", parcel=MARKER),
        {"type": "tool_call", "tool": [MARKER]},
    ]
    return [event | {"session": session, "id": f"e{number}"} for number, event in enumerate(events)]


def others():
    return islice(recorded_lines("tau-bench"), 600) if TRACES.is_dir() else random_events(random.Random(1), 600)


@pytest.fixture(scope="module")
def erased(module_cluster, broker):
    cluster, folder = module_cluster, module_cluster.folder
    cluster.apply(*RULES, memory=MEMORY, approval_ttl="1h")
    cluster.workers = [cluster.worker("--partitions", 2, name=name, ready=False) for name in "ab"]
    await_shared(cluster.workers, 2)
    cluster.archive, cluster.heads = folder / "archive", folder / "heads"
    candidate = write_policy(folder / "candidate.json", *RULES, memory=MEMORY)
    cluster.shadow = ("shadow", "--name", "next", "--once", "--data-dir", folder / "shadow", "--policy", candidate)
    cluster.kafka_files = lambda: (broker.data_dir / "log").glob(f"{cluster.connection.prefix}*")
    cluster.own_files = [folder / name for name in ("a", "b", "index", "archive", "shadow")]
    with serving(cluster, "--index-dir", folder / "index") as url:
        cluster.api = Api(url, {})
        cluster.send(
            [*of_the_user("gone-1"), *others(), *of_the_user("gone-2"), call("live", id="e1") | {"agent": "live"}]
        )
        cluster.run(*cluster.shadow)
        cluster.run("export", cluster.archive)
        cluster.run("audit", "--heads", cluster.heads)
        cluster.before = shutil.copytree(cluster.archive, folder / "before")
        eventually(lambda: all(files_with(MARKER, each) for each in cluster.own_files))
        assert len({path.parent.name[:-2] for path in files_with(MARKER, *cluster.kafka_files())}) == 4
        cluster.send([call("gone-1", id="late", note=MARKER)])

        assert "no session of the user" in cluster.run("erase", "--user", "laeving", "--yes", status=2).err
        unasked = cluster.run("erase", "--user", "leaving", status=2).err
        assert "gone-1  6 events" in unasked and "gone-2" in unasked and "--yes" in unasked
        cluster.erasing = cluster.run("erase", "--user", "leaving", "--reason", "asked to", "--yes", "--json")
        yield cluster


def statuses(*arguments, status=0):
    lines = stoplog("audit", "--json", *arguments, status=status).lines
    return [line["status"] for line in lines if line["type"] == "problem"], lines


def test_nothing_shows_the_sessions_again(erased):
    assert erased.erasing.lines == [{"orders": ["erase-1"], "sessions": 2, "events": 11}]
    assert "changelog" in erased.erasing.err and "leaving" not in str(erased.records(erased.connection.overrides))
    eventually(lambda: "gone-" not in erased.api.reply(None, "/decisions", user="leaving").text)
    for path in ("/approvals", "/spend"):
        assert "gone-" not in erased.api.reply(None, path).text
    for partition in (0, 1):
        assert (
            MARKER not in erased.api(None, "/records", topic="events", partition=partition, start=0, end=999)["lines"]
        )
    erased.api(None, "/explain", session="gone-1", status=404)
    erased.run("explain", "gone-1", status=2)
    replay = "replay", "--json", "--policy", erased.folder / "candidate.json"
    for command in (("log", "--limit", 0), ("approvals", "list"), replay):
        assert "gone-" not in erased.run(*command).out
    erased.run("export", erased.folder / "fresh")
    assert not files_with(MARKER, erased.folder / "fresh")
    assert statuses("--archive", erased.folder / "fresh")[0] == ["erased"] * 2
    assert erased.run("erase", "--user", "leaving", "--yes", "--json").lines[0]["events"] == 0


def test_a_later_event_starts_a_new_chain_and_the_old_heads_hold(erased):
    assert erased.client().check(call("gone-2", "mail", to="x")).seq == 1
    heads = shutil.copy(erased.heads, erased.folder / "kept")
    ran = erased.run("audit", "--json", "--heads", heads)
    assert ran.lines[-1] | {"ok": True, "erased": 11, "verified": 602, "unverified": 0} == ran.lines[-1]
    assert "did not see erase-1" in ran.err and "gone-1" not in heads.read_text()


def test_an_interrupted_rewrite_leaves_a_sound_archive_and_is_finished_by_the_next(erased, monkeypatch):
    for step in ("save", "settle"):
        copy = shutil.copytree(erased.before, erased.folder / step)
        archives.take_orders(copy, TopicSource(erased.connection))
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(archives, step, lambda *arguments: 1 / 0)
            archives.rewrite(copy, lambda count: None)
        assert statuses("--archive", copy)[0] == ["erased"] * 2 and files_with(MARKER, copy)
        stoplog("erase", "--archive", copy)
        assert statuses("--archive", copy)[0] == ["erased"] * 2 and not files_with(MARKER, copy)


def test_a_removal_with_no_order_is_missing_and_an_order_that_was_slipped_in_is_found(erased):
    slipped = shutil.copytree(erased.before, erased.folder / "slipped")
    stoplog("erase", "--archive", slipped, "--archive-only", "--session", "live", "--yes")
    assert statuses("--archive", slipped)[0] == ["erased"]
    lines = statuses("--archive", slipped, "--heads", erased.folder / "kept", status=1)[1]
    assert "have changed since your last audit" in lines[0]["message"]
    assert "erased from this archive alone" in erased.run("export", slipped, status=2).err

    manifest = json.loads((slipped / "manifest.json").read_text())
    manifest["segments"] = [each for each in manifest["segments"] if not each["file"].startswith("overrides")]
    shutil.rmtree(slipped / "overrides")
    (slipped / "manifest.json").write_text(json.dumps(manifest))
    assert statuses("--archive", slipped, status=1)[0] == ["missing"]
    assert "does not audit" in erased.run("trim", "--archive", slipped, status=1).err

    for segment in manifest["segments"]:  # a forger who covers the gap is left to the comparison with the log
        segment.pop("skipped", None)
    (slipped / "manifest.json").write_text(json.dumps(manifest))
    assert "does not hold offset" in erased.run("trim", "--archive", slipped, status=2).err


def close_files(cluster):
    """As a day would."""
    hasty = {"segment.ms": "100", "max.compaction.lag.ms": "100", "file.delete.delay.ms": "0"}
    entries = [ConfigEntry(*each, incremental_operation=AlterConfigOpType.SET) for each in hasty.items()]
    admin = cluster.connection.admin()
    topics = [name for name in admin.list_topics().topics if name.startswith(cluster.connection.prefix)]
    resources = [ConfigResource("TOPIC", topic, incremental_configs=entries) for topic in topics]
    for changing in admin.incremental_alter_configs(resources).values():
        changing.result()
    time.sleep(1)
    cluster.send(call(session, id="probe") for session in sessions_by_partition(2).values())
    cluster.run(*cluster.shadow)


def test_after_export_and_trim_no_byte_is_left_and_a_live_session_goes_on(erased):
    client, archive = erased.client(), erased.archive
    close_files(erased)
    asked = client.check(call("asking", "ship", "e1"))
    assert "erase --archive" in erased.run("export", archive).err
    assert erased.run("erase", "--archive", archive, "--json").lines[0]["archived_events"] == 10
    client.check(call("unexported"))
    cuts = erased.run("trim", "--archive", archive, "--json").lines[:-1]
    assert any("open ask" in cut["held_by"] for cut in cuts) and sum(cut["left"] for cut in cuts) == 2
    eventually(lambda: not files_with(MARKER, *erased.kafka_files(), *erased.own_files))

    for worker in erased.workers:
        worker.stop(0)
        shutil.rmtree(worker.data_dir)
    erased.worker(name="wiped")
    assert [client.check(call("live", n=n)).verdict for n in range(3)] == ["allow", "allow", "deny"]
    erased.run("approvals", "approve", "asking", "e1")
    assert client.wait(asked, 60).verdict == "allow"
    assert set(statuses(*erased.options)[0]) == {"erased", "incomplete"}
    assert erased.run("export", archive, "--json").lines[0]["lost"] == 0
    found, lines = statuses("--archive", archive, "--heads", erased.heads, "--summary", erased.folder / "page.html")
    assert found == ["erased"] * 2 and lines[-1]["verified"] == sum(map(Archive(archive).size, (0, 1)))
    page = (erased.folder / "page.html").read_text()
    assert all(words in page for words in ("all holds", "11 events of 2 sessions", "asked to", "approved", "ship"))


@pytest.mark.parametrize("user", ["with-archive", "without"])
def test_a_user_whose_events_were_trimmed_is_still_found(erased, user):
    client, archive = erased.client(), ("--archive", erased.archive)
    client.check(call(user, note=MARKER) | {"user": user})
    erased.run("export", erased.archive)
    assert sum(cut.get("left", 0) for cut in erased.run("trim", *archive, "--json").lines) == 0
    [done] = erased.run("erase", "--user", user, *(archive * (user != "without")), "--yes", "--json").lines
    assert (done["sessions"], done["events"]) == (1, user != "without") and client.check(call(user)).seq == 1
    eventually(lambda: not erased.api(None, "/decisions", user=user)["decisions"])
    erased.run("erase", *archive)
    assert not files_with(MARKER, erased.archive) and set(statuses(*archive)[0]) == {"erased"}
