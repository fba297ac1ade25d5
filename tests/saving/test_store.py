"""The store's limits, and that no version which a point claimed is lost, whatever is killed."""

import os
import random
import shutil
import signal
import time
from collections import namedtuple
from pathlib import Path

import pytest

from stoplog.hooks.looking import looked_at
from stoplog.saving import contents, roots, store
from stoplog.saving.points import SavePoint
from stoplog.saving.saver import Saver
from stoplog.saving.store import DAY, PointStore
from stoplog.saving.undoing import chosen, take_back
from tests.saving.project import build, files_of, shell


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".local/state"))
    return build(tmp_path / "app")


def claim(saver, cwd, command, session="s"):
    point = SavePoint(id=os.urandom(5).hex(), session=session, agent="a", summary=command, cwd=str(cwd))
    return looked_at("Bash", {"command": command}, str(cwd), saver, point).get("saved")


def covers(saved, path):
    return bool(saved) and [
        any(path.is_relative_to(each) for each in saved.get(key, ())) for key in ("roots", "except")
    ] == [True, False]


def undo(saver, id, cwd, *paths):
    with saver.store.locked(5):
        undoer, steps = chosen(saver, id, str(cwd), list(map(str, paths)))
    take_back(saver, undoer, steps)
    return undoer


def size_of(saver):
    return sum(each.stat().st_blocks * 512 for each in Path(saver.store.folder).rglob("*") if each.is_file())


def killed(work, chance):
    """Runs it in a process that is killed at one of its writes to the disk."""
    if not (child := os.fork()):
        left = chance.randrange(8)

        def dying(real):
            def call(*arguments):
                nonlocal left
                if (left := left - 1) < 0:
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*arguments)

            return call

        os.replace, os.remove, os.pwrite = map(dying, (os.replace, os.remove, os.pwrite))
        try:
            work(Saver(PointStore()))
        finally:
            os._exit(0)
    chance.random()
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.parametrize("seed", range(3))
def test_two_sessions_edit_lose_undo_and_are_killed(project, seed):
    chance, saver = random.Random(seed), Saver(PointStore())
    files = [project / name for name in ("notes.md", "local.db", "src/cart.py", "docs/guide.md", "new/deep/a", "b")]
    running, owed, kills = {}, [], 0

    def write(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(8))  # always of one size, and often within one tick of the clock

    for _ in range(150):
        session, step, path = chance.choice("ab"), chance.random(), chance.choice(files)
        is_busy = any(path == each[1] for each in running.values())
        if step < 0.2 and not is_busy:
            write(path)
        elif step < 0.7 and session in running:
            saved, path, version = running.pop(session)
            path.unlink() if chance.random() < 0.5 else write(path)
            owed.append((saved["point"], path, version))
            if chance.random() < 0.3:
                kills += killed(lambda each, id=saved["point"]: each.finish(id, {}), chance)
            else:
                saver.finish(saved["point"], {})
        elif step < 0.7 and path.exists() and not is_busy:
            untouched = files_of(project, with_git=True)
            saved = claim(saver, project, f"./change {path}", session)
            assert covers(saved, path) and files_of(project, with_git=True) == untouched
            running[session] = saved, path, path.read_bytes()
        elif step < 0.8 and owed and not running:
            id, path, version = chance.choice(owed)
            kills += chance.random() < 0.5 and killed(lambda each, id=id: undo(each, id, project), chance)
            undo(saver, id, project, path)
            assert path.read_bytes() == version
        elif step < 0.9:
            kills += killed(lambda each: claim(each, project, "make"), chance)
        elif step < 0.95:
            saver = Saver(PointStore())
        else:
            shell("git gc -q --prune=now", project)
    assert len(owed) > 10 and kills > 3
    for id, path, version in owed:
        undo(saver, id, project, path)
        assert path.read_bytes() == version


def test_points_that_lost_nothing_make_room_and_then_nothing_new_counts(project):
    saver, chance, losses = Saver(PointStore(2 << 20)), random.Random(1), {}
    for _ in range(12):
        with open(project / "log.txt", "a") as log:
            log.write("more\n" * 20_000)
        saved = claim(saver, project, "make")
        assert covers(saved, project / "log.txt") or (project / "log.txt").stat().st_size > 500_000
        shell("echo x >> log.txt", project)
        saver.finish(saved["point"], {})
        assert size_of(saver) <= 2 << 20
    (project / "log.txt").unlink()
    for _ in range(12):
        (project / "work").write_bytes(content := chance.randbytes(300_000))
        if covers(saved := claim(saver, project, "rm work"), project / "work"):
            (project / "work").unlink()
            losses[saver.finish(saved["point"], {}).id] = content
        assert size_of(saver) <= 2 << 20
    assert 4 <= len(losses) <= 6
    for id, content in losses.items():
        undo(saver, id, project)
        assert (project / "work").read_bytes() == content


def test_a_loss_is_kept_for_thirty_days(project, monkeypatch):
    saver, now = Saver(PointStore()), time.time()
    for command in ("rm notes.md", "echo x >> other.txt"):
        saved = claim(saver, project, command)
        shell(command, project)
        saver.finish(saved["point"], {})
    for days, left in ((6, 2), (29, 1), (31, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY)
        saver.tidy()
        assert len(saver.store.points()) == left
    assert saver.store.measured() == 0


def test_a_home_and_ten_gigabytes_of_data_are_not_copied(project):
    saver, home = Saver(PointStore()), project.parent
    for folder in (project / "results", home / "films"):
        folder.mkdir(exist_ok=True)
        for number in range(500):
            with open(folder / str(number), "wb") as file:
                file.write(b"%d" % number)
                file.truncate(20 << 20)
    shell("git init -q; echo mine > todo.txt", home)
    saved = claim(saver, project, "make")
    assert (saved["roots"], saved["except"]) == ([str(project)], [f"{project}/results"])
    assert covers(claim(saver, project, "rm results/run.csv"), project / "results/run.csv")
    assert claim(saver, home, "make") is None and claim(saver, home, "rm -rf films") is None
    assert not covers(claim(saver, home, "rm -rf .local"), Path(saver.store.folder))
    assert claim(saver, home, "rm todo.txt")["roots"] == [f"{home}/todo.txt"]
    assert size_of(saver) < 1 << 20


def test_what_there_is_no_time_for_is_listed(project, monkeypatch):
    now, read = [0.0], contents.content_at

    def slowly(path):
        now[0] += 0.3
        return read(path)

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(roots, "content_at", slowly)
    saver = Saver(PointStore())
    saved = claim(saver, project, "make")
    assert now[0] <= 2 and f"{project}/notes.md" in saved["except"]
    assert "except" not in [claim(saver, project, "make") for _ in range(3)][-1]


def test_a_full_disk_and_a_file_that_cannot_be_read_or_changes_meanwhile(project, monkeypatch):
    saver, read = Saver(PointStore()), contents.content_at
    with monkeypatch.context() as patch:
        patch.setattr(store.shutil, "disk_usage", lambda _: namedtuple("Usage", "total free")(10**12, 4 * 10**10))
        assert claim(saver, project, "rm notes.md") is None and size_of(saver) <= 4_096

    def badly(path):
        if path.endswith("local.db"):
            raise PermissionError(13, "Permission denied")
        shell("echo more >> notes.md", project) if path.endswith("notes.md") else None
        return read(path)

    monkeypatch.setattr(roots, "content_at", badly)
    assert claim(saver, project, "make")["except"] == [f"{project}/local.db", f"{project}/notes.md"]


def test_a_damaged_copy_is_never_restored_and_a_damaged_store_is_used_again(project):
    saver = Saver(PointStore())
    saved = claim(saver, project, "make")
    copy = Path(saver.store.folder, "contents", contents.id_of((project / "notes.md").read_bytes()))
    shell("rm notes.md other.txt", project)
    saver.finish(saved["point"], {})
    copy.write_bytes(copy.read_bytes().upper())
    assert [step.name for step, _ in undo(saver, saved["point"], project).failures] == [f"{project}/notes.md"]
    assert (project / "other.txt").exists() and not (project / "notes.md").exists()
    shutil.rmtree(saver.store.folder)
    saved = claim(saver, project, "rm other.txt")
    shell("rm other.txt", project)
    undo(saver, saved["point"], project)
    assert (project / "other.txt").read_text() == "other\n"
