import os
import shutil
import signal
import sys
import tempfile
import uuid

import pytest

from stoplog.dev.broker import Broker
from tests.cluster import Cluster
from tests.laptop.home import Home
from tests.release import installing

_PROMPT = dict.fromkeys(
    ("log.retention.check.interval.ms", "log.cleaner.backoff.ms", "log.initial.task.delay.ms"), "1000"
)
# These start first, the longest at the head, so that the short files fill the end and both processes finish together.
_LONGEST = (
    "worker/test_faults.py",
    "history/test_recorded_runs.py",
    "adapters/test_runtimes.py",
    "gateway/test_console.py",
    "adapters/test_litellm.py",
    "release/test_manual.py",
    "history/test_erasing.py",
    "ops/test_access.py",
    "worker/test_parking.py",
    "cli/test_local.py",
    "worker/test_damage.py",
    "release/test_upgrade.py",
    "test_docs.py",
    "worker/test_overrides.py",
    "worker/test_deciding.py",
)


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("STOPLOG_") and "_TEST_" not in name]:
        del os.environ[name]
    # The tests start thousands of short processes. Each would compile all that it imports, and each JVM would optimise.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    state = tempfile.TemporaryDirectory(prefix="stoplog-state-")  # for the gateways' indexes
    config.add_cleanup(state.cleanup)
    os.environ["XDG_STATE_HOME"] = state.name
    # A shell starts a background job with SIGINT ignored, which the commands under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    ranks = {config.rootpath / "tests" / name: rank for rank, name in enumerate(_LONGEST)}
    items.sort(key=lambda item: ranks.get(item.path, len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI has everything, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("STOPLOG_TEST_EVERYTHING"):
        report.outcome, report.longrepr = "failed", f"Skipped, where nothing may be: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    running = Broker(0, tmp_path_factory.mktemp("broker"), settings=_PROMPT)
    with running:
        yield running
        running.stop(0)


@pytest.fixture
def cluster(broker, tmp_path):
    with Cluster(broker.address, f"t{uuid.uuid4().hex[:8]}", tmp_path) as made:
        yield made
    made.delete_topics()


@pytest.fixture(scope="module")
def module_cluster(broker, tmp_path_factory):
    with Cluster(broker.address, f"m{uuid.uuid4().hex[:8]}", tmp_path_factory.mktemp("cluster")) as made:
        yield made
    made.delete_topics()


@pytest.fixture(scope="module")
def browser():
    """Chromium: the one on PATH, or Playwright's own."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser") or playwright.chromium.executable_path
        if not os.path.exists(path):
            pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    home.kill_engine()
    home.kill_engine("offline")


@pytest.fixture(scope="session")
def released():
    return installing if installing.install_release() else pytest.skip(f"{installing.RELEASE} is not in this checkout")
