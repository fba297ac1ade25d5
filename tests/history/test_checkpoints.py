"""What an auditor finds in one workspace's month, with a public key, a certificate and the latest checkpoint."""

import json
import shutil
from hashlib import sha256
from types import SimpleNamespace

import msgspec
import pytest

from stoplog.history.checkpoints.files import read_checkpoint
from stoplog.history.checkpoints.timestamps import timestamp_for
from stoplog.host.children import free_port
from stoplog.records.clock import DAY
from stoplog.records.signatures import new_key_pair, signature_of
from tests.commands import call, stoplog
from tests.gateway.serving import serving
from tests.history.stamping import timestamp_service

MONTH = "--workspace", "ours", "--since", "2026-02-01", "--until", "2026-03-01"
OTHERS = b"theirs", b"stranger", b"rival"


def on(day, session, workspace="ours", user="pat"):
    return call(session, id=day) | {"time": f"2026-{day}T12:00:00Z", "workspace": workspace, "user": user}


@pytest.fixture(scope="module")
def signed(module_cluster, tmp_path_factory):
    live, folder = module_cluster, tmp_path_factory.mktemp("signed")
    live.apply({"kind": "detect_loop"}, session_ttl="70d")
    live.worker("--partitions", 3)
    key = stoplog("approvals", "keygen", folder / "key").out.strip()
    with timestamp_service(folder / "tsa") as url:

        def checkpoint(*events):
            live.send(events)
            live.run("export", folder / "all")
            return stoplog("checkpoint", folder / "all", "--key", folder / "key", "--timestamp-url", url, "--json")

        stranger = on("02-02", "stranger-1", "theirs", "stranger")
        checkpoint(on("01-30", "long"), on("01-30", "gap"), on("02-01", "moves"), on("02-01", "gone"), stranger)
        live.run("halt", "--user", "stranger", "--reason", "The rival leaked.")
        live.run("halt", "--session", "halted", "--reason", "It loops.")
        live.run("erase", "--session", "gone", "--yes", "--reason", "A rival asked.")
        checkpoint(on("02-03", "long"), on("02-04", "alone"), on("02-05", "halted"), on("02-06", "moves", "theirs"))
        # `long` expires and begins a second chain. `gap` spans the month, and has no event in it.
        [last] = checkpoint(on("02-20", "long"), on("09-01", "long"), on("03-02", "gap")).lines
        assert (last["number"], last["sessions"]) == (3, 2)
        stoplog("export", folder / "month", "--archive", folder / "all", *MONTH)
        trust = "--trust", key, "--timestamp-cert", folder / "tsa/tsa.pem", "--latest", last["file"]
        yield SimpleNamespace(live=live, folder=folder, key=key, url=url, trust=trust)


@pytest.fixture
def month(signed, tmp_path):
    return shutil.copytree(signed.folder / "month", tmp_path / "month")


def rewrite(folder, change):
    """As a forger would: `change` gives each record's replacement or None, and the manifest is made to agree."""
    manifest = json.loads((folder / "manifest.json").read_text())
    for each in manifest["segments"]:
        lines = (folder / each["file"]).read_bytes().splitlines(keepends=True)
        kept = list(filter(None, map(change, lines)))
        (folder / each["file"]).write_bytes(content := b"".join(kept))
        each |= {"records": len(kept), "bytes": len(content), "sha256": sha256(content).hexdigest(), "skipped": None}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_an_honest_month_is_complete_and_names_nobody_else(signed, month):
    printed = stoplog("audit", "--archive", month, *signed.trust).out
    assert "3 of 3 sessions whole" in printed and "Complete: the sessions of the workspace ours with an" in printed
    assert stoplog("audit", "--archive", signed.folder / "all", *signed.trust, "--json").lines[-1]["complete"]
    assert "Completeness is not proven" in stoplog("audit", "--archive", month).out
    content = b"".join(path.read_bytes() for path in month.rglob("*.json*"))
    assert b"It loops." in content and not any(name in content for name in OTHERS)
    assert "not signed with a key" in stoplog("audit", "--archive", month, "--trust", new_key_pair()[1], status=1).out
    assert "44 characters" in stoplog("audit", "--archive", month, "--trust", "key", status=2).err


@pytest.mark.parametrize(
    ("marks", "finding"),
    [
        ([b'"key":"alone"'], "which a checkpoint lists from 2026-02-04"),
        ([b'"key":"long"', b'"09-01"'], "shortened: session long"),
        ([b'"key":"long"', b'"02-20"'], "rewritten: session long"),  # the end of a chain that is not the last
    ],
)
def test_a_removed_or_shortened_session_is_found(signed, month, marks, finding):
    rewrite(month, lambda line: None if all(mark in line for mark in marks) else line)
    assert stoplog("audit", "--archive", month, "--json").lines[-1]["complete"] is False
    assert finding in stoplog("audit", "--archive", month, *signed.trust, status=1).out


def test_an_erasure_that_is_made_to_explain_a_removed_session_is_found(signed, month):
    gone, alone = (sha256(name).hexdigest().encode() for name in (b"gone", b"alone"))
    rewrite(month, lambda line: None if b'"key":"alone"' in line else line.replace(gone, alone))
    assert "has changed since its checkpoint" in stoplog("audit", "--archive", month, *signed.trust, status=1).out


@pytest.mark.parametrize(
    ("number", "finding"), [(2, "Checkpoint 2 is missing"), (3, "end at 2, and yours is number 3")]
)
def test_a_dropped_checkpoint_is_found(signed, month, number, finding):
    (month / f"checkpoints/{number:08}.json").unlink()
    assert finding in stoplog("audit", "--archive", month, *signed.trust, status=1).out


@pytest.mark.parametrize(("is_stamped_again", "finding"), [(False, "has no timestamp"), (True, "its timestamp says")])
def test_a_checkpoint_that_is_signed_again_is_found(signed, month, is_stamped_again, finding):
    forged = read_checkpoint(path := month / "checkpoints/00000003.json")
    forged.checkpoint.sessions = {}
    forged.checkpoint.time -= DAY * is_stamped_again  # as it is when the forger comes a day later
    forged.signature = signature_of((signed.folder / "key").read_bytes(), forged.checkpoint.statement)
    if is_stamped_again:
        forged.timestamp = timestamp_for(forged.stamped, signed.url)
    path.write_bytes(msgspec.json.encode(forged))
    assert finding in stoplog("audit", "--archive", month, *signed.trust[:4], status=1).out
    assert "not the one" in stoplog("audit", "--archive", month, *signed.trust[:2], *signed.trust[4:], status=1).out


def test_nothing_is_signed_without_the_timestamp_or_after_a_removal(signed, tmp_path):
    copy, key = shutil.copytree(signed.folder / "all", tmp_path / "all"), ("--key", signed.folder / "key")
    down = "--timestamp-url", f"http://127.0.0.1:{free_port()}"
    assert "cannot be reached" in stoplog("checkpoint", copy, *key, *down, status=3).err
    rewrite(copy, lambda line: None if b'"key":"alone"' in line else line)
    assert "is not in the archive" in stoplog("checkpoint", copy, *key, status=1).err
    assert len(list(copy.glob("checkpoints/*.json"))) == 3


def test_an_auditors_token_for_one_workspace_exports_just_that(signed, tmp_path):
    tokens = "--tokens", tmp_path / "tokens"
    env = {"STOPLOG_TOKEN": stoplog("token", "kim", "--role", "auditor", "--workspace", "ours", *tokens).out.strip()}
    with serving(signed.live, *tokens) as url:
        export = "export", tmp_path / "month", "--url", url
        for other in ((), ("--workspace", "theirs")):
            assert "limited to some workspaces" in stoplog(*export, *other, env=env, status=2).err
        stoplog(*export, *MONTH, "--checkpoints", signed.folder / "all", env=env)
    assert stoplog("audit", "--archive", tmp_path / "month", *signed.trust, "--json").lines[-1]["complete"]
    assert not any(name in path.read_bytes() for path in (tmp_path / "month").rglob("*.json*") for name in OTHERS)


def test_a_restore_refuses_an_archive_that_lacks_what_its_checkpoints_list(signed, tmp_path):
    copy, options = shutil.copytree(signed.folder / "all", tmp_path / "all"), signed.live.options
    options = *options, "--prefix", f"{signed.live.connection.prefix}-new"
    rewrite(copy, lambda line: None if b'"key":"alone"' in line else line)
    assert "is not in the archive" in stoplog("restore", copy, *options, status=2).err
    stoplog("restore", signed.folder / "all", *options)
