"""The policy file of `stoplog dev`."""

from stoplog import Policy
from stoplog.dev.processes import PolicyWatch
from stoplog.kafka import policies
from stoplog.policy.applied import Origin
from tests.commands import eventually


def test_a_mended_include_is_applied_and_a_restart_undoes_no_apply(cluster, tmp_path):
    def in_force():
        return [rule.name for rule in policies.history(cluster.connection)[-1].policy.rules]

    def rules(name):
        return f"rules: [{{name: {name}, kind: block_tools, params: {{tools: [{name}]}}}}]\n"

    (path := tmp_path / "policy.yaml").write_text(rules("own"))
    with PolicyWatch(cluster.connection, path, "me") as watch:
        (tmp_path / "team.yaml").write_text("rules: [{kind: nonsense}]")
        path.write_text("include: [./team.yaml]\n" + rules("own"))
        eventually(lambda: watch.refusal)
        (tmp_path / "team.yaml").write_text(rules("team"))
        eventually(lambda: in_force() == ["team", "own"] and not watch.refusal, 20)
    (tmp_path / "other.yaml").write_text(rules("applied"))
    policies.apply(cluster.connection, Policy.load(tmp_path / "other.yaml"), Origin("me"))
    with PolicyWatch(cluster.connection, path, "me"):
        assert in_force() == ["applied"]
    path.write_text(rules("edited"))
    with PolicyWatch(cluster.connection, path, "me"):
        assert in_force() == ["edited"]
