"""The examples in the last release's manual run against this code, as they stand or after their upgrade step."""

import os
import re
import shutil
import subprocess

import pytest

from stoplog import Policy
from stoplog.policy.document import PolicyError
from tests.clients.test_typescript import PACKAGE, PINNED_NODE
from tests.commands import stoplog
from tests.gateway.serving import private, serving
from tests.manual import GATEWAY, WITH_COMMANDS, Reader, blocks, check_yaml, page_named, pages_in, shell_lines
from tests.recorded import ROOT

# These examples, by page and number, are refused without an upgrade step. Each has a memory with `add` and no `per`,
# which looked like a cap and started from zero in every session. So has the tutorial.
REFUSED = {("README", 0), ("recipes", 0), ("recipes", 7), ("rules", 49)}
# These hold only once the rule has the parameter that the changelog names.
NEED_A_PARAMETER = {("rules", 39): "hosts: [git.example]", ("rules", 61): "action: deny"}
# The pages whose commands are not typed here, and the tests that run those commands.
ELSEWHERE = {
    "README": "They install the checkout and run the tests. tests/cli/test_local.py runs the demo.",
    "laptop": "They need a coding agent and a terminal. test_upgrade.py and tests/laptop run them.",
    "mcp": "They hold placeholders for a server. tests/adapters runs both forms.",
    "litellm": "They install libraries, as .ci/litellm does.",
    "typescript": "They build and install the package, as clients/typescript/check does.",
    "leaks": "They run benchmarks, which are not part of the product.",
    "shell": "They run benchmarks, which are not part of the product.",
}


@pytest.fixture(scope="module")
def source(released):
    return released.SOURCE


@pytest.fixture(scope="module")
def reader(source, module_cluster):
    module_cluster.worker("--policy", source / "examples/coding.yaml")
    with serving(module_cluster) as module_cluster.url:
        yield Reader(source, module_cluster, module_cluster.folder)


def test_policies_load_and_cases_hold(source):
    for page in pages_in(source):
        for number, text in enumerate(blocks(page, "yaml") if page.stem != "tutorial" else ()):
            added = NEED_A_PARAMETER.get((page.stem, number))
            if added or (page.stem, number) in REFUSED:
                with pytest.raises((PolicyError, AssertionError)):
                    check_yaml(text, page.name)
                text = text.replace("params: {", f"params: {{{added}, ") if added else with_per(text)
            check_yaml(text, page.name)


def with_per(text):
    """The changelog's step for such a memory."""
    upgraded, count = re.subn(r"(?<=[ ,{])add: ", "per: session, add: ", text)
    assert count
    return upgraded


def test_the_example_policies_load(source):
    for name in ("coding", "assistant", "airline", "runtimes/policy"):
        assert Policy.load(source / f"examples/{name}.yaml").rules


def test_commands_run(source, reader):
    typed = [*WITH_COMMANDS, "transcripts"]
    assert {page.stem for page in pages_in(source) if shell_lines(page)} <= {*typed, *ELSEWHERE}
    for folder in (".claude/projects", ".codex/sessions", ".gemini/tmp"):
        (reader.folder / "home" / folder).mkdir(parents=True)
        (reader.folder / "home" / folder / "chat.json").write_text('[{"role": "user", "content": "Hello."}]')
    # The upgrade step for `curl`: no gateway is open, so it must send the runtime's token.
    with_token = f"curl --fail -H 'Authorization: Bearer {private('runtime')}' "
    lines = [line.replace("curl ", with_token) for name in typed for line in shell_lines(page_named(source, name))]
    reader.type(lines, reader.cluster.url)


def test_python_runs(source, reader, tmp_path):
    def script(name):
        return blocks(page_named(source, name), "python")[0]

    assert reader.python(blocks(source / "README.md", "python")[0]).startswith("deny ruin: `rm` would delete `/`, ")
    assert reader.python(script("runtimes")) == "allow\n"
    call, _, shown = script("leaks").splitlines()[-1].partition("  # ")
    assert reader.python(f"{script('leaks')}print(repr({call}))") == f"{shown}\n"
    stoplog("export", tmp_path / "archive", *reader.cluster.options)
    assert re.search(r"^s1 [0-9a-f]{64}$", reader.python(script("history"), tmp_path / "archive"), re.M)


def test_typescript_runs(source, reader):
    """With its upgrade step, which is the runtime's token. The second example is a fragment."""
    if not (PACKAGE / "dist").exists():
        pytest.skip("The TypeScript package is not built: run clients/typescript/check")
    node = shutil.which("node", path=f"{PINNED_NODE}:{os.environ['PATH']}")
    script = blocks(page_named(source, "typescript"), "ts")[0].replace(GATEWAY, reader.cluster.url)
    command = [node, "--input-type=module", "--eval", script.replace('"s1"', '"typescript"')]
    env = reader.env | {"STOPLOG_TOKEN": private("runtime")}
    assert subprocess.check_output(command, cwd=PACKAGE, env=env) == b"allow\n"


def test_the_adapters_examples_run(source, reader):
    """tests/adapters/test_runtimes.py runs those that are the same today."""
    for example in (source / "examples/runtimes").glob("with_*.py"):
        if example.read_text() != (ROOT / "examples/runtimes" / example.name).read_text():
            env = reader.env | {"STOPLOG_URL": reader.cluster.url}
            printed = subprocess.check_output(["python", example], env=env, text=True)
            assert ("`git push" if "claude" in example.name else "`drop_table`") in printed


def test_the_tutorial_runs(source, cluster, tmp_path):
    Reader(source, cluster, tmp_path).follow_tutorial(with_per(page_named(source, "tutorial").read_text()))
