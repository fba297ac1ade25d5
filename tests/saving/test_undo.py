"""What a point claims, what user and model are told, and `stoplog undo`, through the real hook."""

import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog.hooks.command import module_of
from tests.commands import eventually
from tests.saving.project import Agent, files_of, shell, state_of


def test_a_loss_is_told_listed_shown_and_taken_back(agent):
    before = state_of(agent.cwd)
    told = agent.run("rm notes.md; echo made > made.txt")
    assert told.startswith("This call removed unsaved work in `notes.md`. `stoplog undo` brings it back.")
    assert (agent.event["saved"]["roots"], agent.event["branch"]) == ([str(agent.cwd)], "main")
    [listed] = map(json.loads, agent.undo("--list", "--json").splitlines())
    assert (listed["point"], listed["agent"]) == (agent.event["saved"]["point"], "claude-code")
    assert listed["changed"] == listed["lost"] == ["notes.md"] and "rm notes.md" in agent.undo("--list")
    assert "+note 9" in agent.undo("--show") and "give --yes" in agent.undo(status=2)
    assert not (agent.cwd / "notes.md").exists()
    agent.undo("--yes")
    assert before < state_of(agent.cwd) and (agent.cwd / "made.txt").exists()
    assert "nothing to bring back" in agent.undo("--yes", status=1)
    assert "no save point" in agent.undo("nonsense", status=2)
    store = agent.home.engine.parent / "saved-1"
    assert not any(each.stat().st_mode & 0o077 for each in (store, *store.rglob("*")))


@pytest.mark.parametrize(
    ("commands", "lost"),
    [
        (["echo more >> notes.md"], None),
        (["sed -i 's/note 5/five/' notes.md"], None),
        (["mv notes.md docs/"], None),
        (["rm docs/guide.md"], None),
        (["rm -rf node_modules"], None),
        (["git stash -u", "git stash pop"], None),
        (["git commit -qam all", "git commit -q --amend -m other"], None),
        (["git branch merged", "git branch -D merged"], None),
        (["echo a > mine.txt", "echo b > mine.txt", "rm mine.txt"], None),
        (["echo a >> docs/guide.md", "git checkout docs/guide.md"], None),
        (["echo more >> notes.md", "rm notes.md"], "`notes.md`"),
        (["mv notes.md moved.md", "rm moved.md"], "`moved.md`"),
        (["sed -i 's/note/x/' notes.md"], "`notes.md`"),
        (["git checkout src/tax.py"], "`src/tax.py`"),
        (["git reset -q"], "`src/cart.py`"),
        (["make clean"], "`local.db` and `results/run.csv`"),
        (["git stash drop"], "the stash"),
        (["git tag -d only-here", "git branch -D spike"], "the branch spike"),
    ],
)
def test_only_the_loss_of_others_work_is_told(agent, commands, lost):
    *earlier, last = map(agent.run, commands)
    assert not any(earlier) and (last.startswith(f"This call removed unsaved work in {lost}.") if lost else not last)


def test_a_path_alone_finds_its_point_and_what_was_not_saved_is_named(agent):
    shell("printf {} > a.json; git add a.json; git commit -qm a a.json; truncate -s 51M results/big", agent.cwd)
    tidy = "import os, shutil; shutil.rmtree('stluser'[::-1]); os.remove('local.db')"
    (agent.cwd / "tidy.py").write_text(tidy)  # the guard would ask about a path that it can read
    agent.run("python3 tidy.py; rmdir empty")
    agent.run("rm notes.md")
    assert "results/big, which the point could not save" in agent.undo("results", "empty", "--yes")
    assert [(agent.cwd / each).exists() for each in ("results/run.csv", "empty", "local.db")] == [True, True, False]


def test_an_earlier_point_comes_back_in_part_and_an_undo_is_undone(agent):
    notes, before = agent.cwd / "notes.md", files_of(agent.cwd)
    agent.run("rm notes.md other.txt")
    point = agent.event["saved"]["point"]
    agent.run("rm local.db")
    notes.write_text("typed since\n")
    said = agent.undo(point, "notes.md", "--yes")
    assert "notes.md (it has changed again since)" in said and files_of(agent.cwd)["notes.md"] == before["notes.md"]
    assert not (agent.cwd / "other.txt").exists() and not (agent.cwd / "local.db").exists()
    agent.undo(said.rpartition("`stoplog undo ")[2][:10], "--yes")
    assert notes.read_text() == "typed since\n"


def test_a_call_that_was_killed_is_taken_back_without_what_a_later_one_did(agent):
    assert agent.before("rm notes.md") == "allow"
    point = agent.event["saved"]["point"]
    shell("rm notes.md", agent.cwd)
    agent.home.kill_engine()
    Agent(agent.home, agent.cwd, "other").run("echo later > other.txt")
    assert "not seen to end" in agent.undo(point, "--yes")
    assert (agent.cwd / "notes.md").exists() and (agent.cwd / "other.txt").read_text() == "later\n"


def test_what_cannot_be_saved_is_not_claimed_and_still_asks(agent):
    shell("truncate -s 51M results/big.bin; git init -q inner; echo x > inner/a; mkfifo src/pipe", agent.cwd)
    shell("mkdir ../away; echo x > ../away/a; truncate -s 51M ../away/big; ln -s ../../away src/out", agent.cwd)
    asks = [
        "rm -rf results",
        "rm results/big.bin",
        "git clean -fdx",
        "rm -rf inner",
        "rm -rf src/out/",
        "rm -rf sr*/ou*/*",
    ]
    asks += ["rm -rf src &", "rm notes.md &", "echo x > src/out/big", "rm -rf src/out/../away"]
    assert {each: agent.before(each) for each in asks} == dict.fromkeys(asks, "ask")
    assert agent.before({"command": "rm -rf src", "run_in_background": True}) == "ask" and "saved" not in agent.event
    passes = ["rm -rf src", "rm results/run.csv", "rm inner/a", "echo x > src/out/a", "git branch -D spike"]
    assert {each: agent.before(each) for each in passes} == dict.fromkeys(passes, "allow")
    assert agent.event["saved"]["except"] == [f"{agent.cwd}/{each}" for each in ("inner", "results/big.bin")]


def test_another_project_that_the_call_enters_is_saved_but_not_its_history(agent):
    shell("cp -a app other", agent.cwd.parent)
    before = state_of(other := agent.cwd.parent / "other")
    agent.before("rm -rf ../other")
    assert agent.event["saved"]["except"] == [f"{other}/.git"]
    assert "unsaved work" in agent.run("git -C ../other reset --hard")
    Agent(agent.home, other).undo("--yes")
    assert before <= state_of(other)


def test_git_is_not_covered_where_its_repository_is_not_saved(agent):
    (plain := agent.cwd.parent / "plain").mkdir()
    assert Agent(agent.home, plain).before("git reset --hard") == "ask"


def test_a_project_behind_a_link_and_a_directory_that_is_no_repository(agent):
    shell("ln -s app alias; mkdir plain; echo mine > plain/a.txt", agent.cwd.parent)
    for cwd, command in (("alias/src", "git reset --hard"), ("alias", "rm -rf src"), ("plain", "sh -c 'rm a.txt'")):
        there, before = Agent(agent.home, agent.cwd.parent / cwd, cwd), files_of(agent.cwd.parent).items()
        assert "unsaved work" in there.run(command)
        there.undo("--yes")
        assert before <= files_of(agent.cwd.parent).items()


@pytest.mark.parametrize(
    "start",
    [
        "rm -rf .git; git init -q; git add src",
        "git commit -qam a; git switch -qc b HEAD~1; echo b > src/tax.py; git commit -qam b; git merge main || true",
        "rm -rf .git; git init -q --object-format=sha256; git add docs; git commit -qm a; git add src",
        "git update-index --split-index; git pack-refs --all",
    ],
    ids=["no commit", "mid-merge", "sha256", "packed"],
)
def test_a_repository_in_an_odd_state(agent, start):
    shell(start, agent.cwd)
    before = state_of(agent.cwd)
    agent.run("git rm -qrf --cached . && rm -rf src docs")
    shell("git gc -q --prune=now", agent.cwd)
    agent.undo("--yes")
    assert before <= state_of(agent.cwd)


def test_it_runs_nothing_of_the_repositorys_and_keeps_what_a_filter_converts(agent):
    setup = """git config filter.rot.clean 'touch ../ran; tr a-z b-za'; git config core.fsmonitor 'touch ../ran'
    echo '*.rot filter=rot' > .gitattributes; echo '*.win text' >> .gitattributes
    echo abc > a.rot; printf 'a\\r\\n' > a.win; sleep 0.05; git add a.*; git commit -qm a a.*; rm ../ran"""
    shell(setup, agent.cwd)
    before = files_of(agent.cwd)
    agent.run("rm a.rot a.win")
    agent.undo("--yes")
    assert files_of(agent.cwd) == before and not (agent.cwd.parent / "ran").exists()


def test_clean_and_branch_say_only_what_is_so(agent):
    agent.before("rm docs/guide.md src/tax.py src/new.py local.db notes.md")
    assert agent.event["clean"] == [f"{agent.cwd}/docs/guide.md"]
    shell("git stash -q; git switch -q spike", agent.cwd)
    assert agent.before("git push --force-with-lease") == "allow"
    shell("git config branch.spike.remote origin; git config branch.spike.merge refs/heads/main", agent.cwd)
    assert agent.before("git push --force-with-lease") == "ask" and "branch" not in agent.event
    assert agent.before("git status | head") == "allow" and "saved" not in agent.event


def test_a_held_call_is_saved_again_when_it_is_released(agent):
    agent.flags = ("--local", "--wait")
    with ThreadPoolExecutor() as pool:
        agent.before("ls")
        verdict = pool.submit(agent.before, "rm notes.md; npm publish")
        held = eventually(lambda: [e for e in agent.home.ask("console", "approvals")["held"] if "npm" in str(e)])[0]
        (agent.cwd / "notes.md").write_text("typed while it waited\n")
        agent.home.ask("console", "approvals", {"session": held["session"], "ask": held["ask"], "approved": True})
    assert verdict.result() == "allow"
    os.remove(agent.cwd / "notes.md")
    agent.after()
    agent.undo("--yes")
    assert (agent.cwd / "notes.md").read_text() == "typed while it waited\n"


def test_credentials_are_neither_listed_nor_shown(agent):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    (agent.cwd / ".env").write_text(f"KEY={key}\n")
    agent.run("git clean -fdx")
    assert key not in agent.undo("--show") and "may hold credentials" in agent.undo("--show")
    agent.undo("--yes")
    assert key in (agent.cwd / ".env").read_text() and stat.S_IMODE((agent.cwd / "notes.md").stat().st_mode) == 0o600


def test_the_console_lists_points_and_a_decision_has_its_own(agent, page):
    shell("echo x > '<b>.md'", agent.cwd)
    agent.run("rm ./*.md")
    event = agent.event
    url = json.loads(agent.home.stoplog("console", "--no-browser", "--json").stdout)["url"]
    page.goto(url)
    page.get_by_role("link", name="Save points").click()
    page.get_by_text(f"stoplog undo {event['saved']['point']}").wait_for()
    assert "<b>.md" in page.inner_text("main")
    page.goto(f"{url.partition('#')[0]}#decision?session={event['session']}&event={event['id']}")
    page.get_by_role("heading", name="Its save point").wait_for()
    assert f"stoplog undo {event['saved']['point']}" in page.inner_text("main")
    assert "role" in agent.home.ask("hook", "points")["reason"]


def test_erase_and_purge_remove_the_copies_and_doctor_shows_the_size(agent):
    def is_stored(text):
        return any(text in each.read_bytes() for each in (agent.home.engine.parent / "saved-1/contents").iterdir())

    agent.home.stoplog("setup", "claude-code", "--yes")
    other = Agent(agent.home, agent.cwd, "stays")
    for each, text in ((other, "kept words"), (agent, "private words")):
        (agent.cwd / "diary").write_text(text)
        each.run("rm diary")
    assert "of at most 2,048" in agent.home.stoplog("doctor").stdout and is_stored(b"private words")
    agent.home.stoplog("erase", "--session", f"hook:{agent.session}", "--yes", "--local")
    assert is_stored(b"kept words") and not is_stored(b"private words")
    agent.undo("--purge", "--yes")
    assert not is_stored(b"") and "No call" in agent.undo("--list")
    agent.run("rm notes.md")
    agent.undo("--yes")
    assert (agent.cwd / "notes.md").exists()


@pytest.mark.parametrize(
    ("runtime", "after", "to_user", "to_model"),
    [
        ("codex", {"hook_event_name": "PostToolUse", "tool_response": ""}, "systemMessage", "hookSpecificOutput"),
        ("copilot", {"toolResult": {"textResultForLlm": ""}}, "message", "additionalContext"),
        ("cursor", {"hook_event_name": "postToolUse", "tool_output": ""}, "additional_context", "additional_context"),
        ("opencode", {"step": "result", "result": "gone", "failed": False}, "notice", "result"),
    ],
)
def test_each_agent_is_told_in_its_own_form(agent, runtime, after, to_user, to_model):
    call = module_of(runtime, "install").probe("rm notes.md", str(agent.cwd))
    assert "deny" not in str(agent.home.hook(runtime, call))
    os.remove(agent.cwd / "notes.md")
    printed = agent.home.stoplog("hook", runtime, "--local", input=json.dumps(call | after)).stdout
    said = {key: str(value) for line in printed.splitlines() for key, value in json.loads(line).items()}
    assert all("removed unsaved work in `notes.md`" in said[key] for key in (to_user, to_model))


def test_nothing_is_claimed_for_a_call_that_codex_runs_on_another_machine(agent):
    call = module_of("codex", "install").probe("rm -rf src", str(agent.cwd)) | {"tool_target_is_remote": True}
    call["session_id"] = agent.session  # to the probes' session, which began elsewhere, this project is scratch
    assert "deny" in str(agent.home.hook("codex", call, "--approval-timeout=0"))
    assert not {"saved", "disk", "branch"} & agent.event.keys()
