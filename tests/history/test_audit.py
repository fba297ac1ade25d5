import json
import random
import shutil

import pytest
from confluent_kafka import TopicPartition
from msgspec.structs import replace

from stoplog.history.log.archive import Archive, line_of, record_in
from stoplog.history.log.source import TopicSource
from stoplog.kafka.tail import Offsets
from stoplog.records.log import Record
from stoplog.rules.revision import NUMBER
from tests.commands import call, eventually, stoplog
from tests.history.forging import Forged, chain_script, edited


@pytest.fixture
def history(recorded):
    archive = Archive(recorded.archive)
    places = [("policies", 0), *((topic, number) for topic in ("events", "decisions") for number in (0, 1))]
    return Forged({place: list(archive.read(*place)) for place in places})


def test_topics_and_archive_verify_alike(recorded):
    from_topics = recorded.run("audit", "--json").lines
    assert from_topics == stoplog("audit", "--archive", recorded.archive, "--json").lines
    assert from_topics[-1] | {"ok": True, "verified": 602, "sessions": 8, "verified_sessions": 8} == from_topics[-1]


def test_the_archive_keeps_every_record_exactly(recorded, history):
    source = TopicSource(recorded.connection)
    assert history.records == {place: list(source.read(*place)) for place in history.records}


@pytest.mark.parametrize("value", [None, b"", b"null", b'{"a":\n1}', b'{"a": "\\ud800"}', b"{" * 500, b'{"a": 1.50}'])
@pytest.mark.parametrize("headers", [[], [("a", None)], [("a", b"1"), ("a", b"2")], [("a", b"\xff")], [("a", b"")]])
def test_odd_records_survive_a_line(value, headers):
    record = Record(1, 2, 3_000, b"\xff" if headers else None, headers, value)
    assert record_in(line_of(record)) == record
    assert json.loads(line_of(record))["offset"] == 2


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("topic", ["events", "decisions", "both"])
@pytest.mark.parametrize("act", ["change", "drop", "add", "reorder"])
def test_each_tampering_is_named(history, act, topic, seed):
    chance = random.Random(seed)
    key = chance.choice(sorted({record.key for record in history.records["events", 0]} - {None}))
    links = history.links_of(key)
    seqs = [json.loads(history.records["decisions", 0][index].value)["seq"] for index in links]
    at = chance.choice([n for n in range(1, len(links) - 1) if seqs[n - 1] < seqs[n] < seqs[n + 1]])
    index, following = links[at : at + 2]
    offsets = [event.offset for event in history.records["events", 0][index : following + 1]]
    for name in ("events", "decisions") if topic == "both" else (topic,):
        records = history.records[name, 0]
        if act == "change":
            records[index] = edited(records[index], reason="It was fine.")
        elif act == "drop":
            del records[index]
        elif act == "add":
            records.insert(index + 1, records[index])
        else:
            records[index], records[following] = records[following], records[index]
    findings = history.audit()
    [problem] = [problem for problem in findings.problems if problem.session == key.decode()]
    named = {"change": {"changed"}, "drop": {"missing"}, "add": {"extra"}, "reorder": {"reordered", "missing"}}[act]
    assert problem.status in named and problem.offset in offsets and not findings.is_sound
    assert act == "reorder" or len(findings.problems) == 1
    assert findings.counts["unverified"] and findings.counts["verified"] < 602


def first_denial(history):
    return next(i for i, d in enumerate(history.records["decisions", 0]) if b'"deny"' in d.value and b"hits" in d.value)


@pytest.mark.parametrize(
    ("revision", "status"),
    [(NUMBER, "changed"), (2, "other_engine"), (None, "other_engine"), (9, "other_engine"), (0, "changed")],
)
def test_fresh_digests_do_not_hide_a_changed_verdict(history, revision, status):
    decisions, index = history.records["decisions", 0], first_denial(history)
    decisions[index] = edited(decisions[index], verdict="allow", revision=revision)
    history.rehash()
    findings = history.audit()
    assert (findings.problems[0].status, findings.is_sound) == (status, False)


def test_heads_catch_a_consistent_rewrite_and_a_shortening(history):
    heads, events = history.audit().heads, history.records["events", 0]
    assert history.audit(heads).is_sound
    index = max(i for i in history.links_of(next(e.key for e in events if e.key)))
    events[index] = edited(events[index], note="added later")
    history.rehash()
    assert history.audit().is_sound
    assert [problem.status for problem in history.audit(heads).problems] == ["rewritten"]
    del events[index:], history.records["decisions", 0][index:]
    assert history.audit().is_sound
    assert {problem.status for problem in history.audit(heads).problems} == {"shortened"}


def test_a_missing_policy_and_forged_facts_verify_nothing(history):
    decisions = history.records["decisions", 0]
    index = next(index for index, record in enumerate(decisions) if b"price/" in record.value)
    decisions[index] = edited(decisions[index], facts={"price/gpt-4o": {"input": []}})
    assert history.audit().problems[0].status == "changed"
    history.records["policies", 0] = []
    assert not history.audit().counts["verified"]


def test_events_past_the_last_decision_are_pending(history):
    del history.records["decisions", 0][-3:]
    findings = history.audit()
    assert (findings.is_sound, findings.counts) == (True, {"verified": 599, "pending": 3})


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-200]), "cut short"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b'"allow"', b'"deny"', 1)), "edited"),
        (lambda file: file.write_bytes(b"nonsense\n" + file.read_bytes()), "not a record"),
        (lambda file: file.unlink(), "missing"),
        (lambda file: (file.parents[1] / "manifest.json").write_text("{"), "manifest is damaged"),
        (lambda file: (file.parents[1] / "manifest.json").unlink(), "manifest is missing"),
    ],
)
def test_a_damaged_archive_is_reported_as_what_it_is(recorded, tmp_path, damage, words):
    copy = shutil.copytree(recorded.archive, tmp_path / "copy")
    damage(min(copy.glob("decisions/*.jsonl")))
    assert words in stoplog("audit", "--archive", copy, status=1).out


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest.update(partitions=1),
        lambda manifest: manifest.update(segments=[s for s in manifest["segments"] if s["partition"] == 0]),
        lambda manifest: manifest.update(
            partitions=1, segments=[s for s in manifest["segments"] if not s["partition"]]
        ),
        lambda manifest: manifest["segments"][0].update(start=5),
        lambda manifest: manifest["segments"][0].update(records=5),
        lambda manifest: manifest.update(v=0),
    ],
)
def test_an_edited_manifest_hides_nothing(recorded, tmp_path, edit):
    copy = shutil.copytree(recorded.archive, tmp_path / "copy")
    edit(manifest := json.loads((copy / "manifest.json").read_text()))
    (copy / "manifest.json").write_text(json.dumps(manifest))
    assert "damaged" in stoplog("audit", "--archive", copy, status=1).out


def test_an_archive_cannot_plead_retention_against_kept_heads(history):
    heads = history.audit().heads
    history.records |= {(topic, 0): [] for topic in ("events", "decisions")}
    history.start = lambda topic, partition: 0 if partition else 10_000
    assert {problem.status for problem in history.audit(heads).problems} == {"shortened"}
    history.forgets = True
    assert history.audit(heads).is_sound and history.audit(heads).heads == heads


def test_a_repeated_key_is_a_change(history):
    decisions, index = history.records["decisions", 0], first_denial(history)
    decisions[index] = replace(decisions[index], value=b'{"verdict":"allow",' + decisions[index].value[1:])
    assert history.audit().problems[0].status == "changed"


def test_the_script_in_the_docs_verifies_the_chains(recorded, tmp_path):
    copy = shutil.copytree(recorded.archive, tmp_path / "copy")

    heads = [line for line in stoplog("audit", "--archive", copy, "--json").lines if line["type"] == "head"]
    assert sorted(chain_script(copy).stdout.splitlines()) == [f"{head['session']} {head['digest']}" for head in heads]
    file = min(copy.glob("events/*.jsonl"))
    file.write_bytes(file.read_bytes().replace(b'"user": "u', b'"user": "x', 5))
    assert chain_script(copy).returncode == 1


def test_duckdb_reads_the_archive(recorded):
    import duckdb

    query = "select count(*), count(distinct value.verdict) from read_json(?)"
    assert duckdb.execute(query, [f"{recorded.archive}/decisions/*.jsonl"]).fetchall() == [(602, 3)]


def test_exports_add_up_and_outlast_retention(cluster, tmp_path):
    cluster.apply({"kind": "detect_loop"})
    cluster.worker("--partitions", 1)
    archive, heads, connection = tmp_path / "archive", tmp_path / "heads", cluster.connection
    cluster.send([call("old", id=f"e{n}", n=n) for n in range(5)])
    assert cluster.run("export", archive, "--json").lines == [{"events": 5, "decisions": 5, "policies": 1, "lost": 0}]
    cluster.run("audit", "--heads", heads)
    cluster.send([call("old", id="e4", n=4), call("old", id="e5"), call("new", id="e1")])

    interrupted = json.loads((archive / "manifest.json").read_text()) | {"unfinished": True}
    assert cluster.run("export", archive, "--json").lines[0]["events"] == 3
    (archive / "manifest.json").write_text(json.dumps(interrupted))  # as if it had died before listing its files
    assert stoplog("audit", "--archive", archive, "--json").lines[-1]["verified"] == 5
    assert cluster.run("export", archive, "--json").lines[0]["events"] == 3
    assert cluster.run("export", archive, "--json").lines[0]["events"] == 0

    offsets = Offsets(connection)
    for deleting in offsets.admin.delete_records([TopicPartition(connection.events, 0, 5)]).values():
        deleting.result()
    eventually(lambda: offsets.starts(connection.events, [0]) == {0: 5})
    summary = cluster.run("audit", "--json", "--heads", heads).lines[-1]
    assert (summary["verified"], summary["incomplete"], summary["verified_sessions"]) == (1, 7, 1)
    assert stoplog("audit", "--archive", archive, "--heads", heads, "--json").lines[-1]["verified"] == 8
