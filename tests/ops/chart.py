"""The Helm chart, rendered, and its containers as plain processes."""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.commands import STOPLOG
from tests.recorded import ROOT

CHART = ROOT / "ops/chart"


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"it needs {' and '.join(programs)} on PATH")


def helm(command, values, home):
    (home / "values.yaml").write_text(yaml.safe_dump(values))
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    words = ["helm", *command.split(), CHART, "--kube-version", "1.34.0", "--values", home / "values.yaml"]
    return subprocess.run(words, env=env, capture_output=True, text=True)


def rendered(values, home):
    ran = helm("template stoplog", values, home)
    assert ran.returncode == 0, ran.stderr
    return [each for each in yaml.safe_load_all(ran.stdout) if each]


def _stranger():
    """The image's user, who can write nowhere, if this process may become them and they can read the checkout."""
    who = {"user": 10001, "group": 10001, "extra_groups": []}
    with contextlib.suppress(PermissionError):
        if not subprocess.run([sys.executable, "-c", "import stoplog.cli"], cwd="/", **who).returncode:
            return who
    return {}


class Pods:
    """Each volume is a folder. `secrets` has the files of each Secret, and `local` this machine's addresses."""

    def __init__(self, objects, folder, secrets):
        self.objects, self.folder, self.secrets, self.user = objects, folder, secrets, _stranger()

    def commands(self, name, local=()):
        """For each container of the workload, the arguments of `subprocess.Popen`."""
        [found] = (each for each in self.objects if each["metadata"]["name"] == name and _pod_of(each))
        pod = _pod_of(found)
        volumes = {each["name"]: each for each in pod["volumes"]}
        volumes |= {each["metadata"]["name"]: {} for each in found["spec"].get("volumeClaimTemplates", ())}
        for container in (*pod.get("initContainers", ()), *pod["containers"]):
            mounts = {
                each["mountPath"]: self._mounted(self.folder / name / each["name"], volumes[each["name"]])
                for each in container["volumeMounts"]
            }

            def here(text, mounts=mounts):
                option, _, path = text.rpartition("=") if text.startswith("--") else ("", "", text)
                mount = next((each for each in mounts if f"{path}/".startswith(f"{each}/")), None)
                return f"{option}{'=' * bool(option)}{mounts[mount]}{path[len(mount) :]}" if mount else text

            env = {"HOME": "/nonexistent", "PATH": os.environ["PATH"]}
            for each in container["env"]:
                key = each.get("valueFrom", {}).get("secretKeyRef")
                value = self.secrets[key["name"]][key["key"]] if key else each["value"]
                env[each["name"]] = str(dict(local).get(value) or here(value))
            yield {"args": [*STOPLOG, *map(here, container["args"])], "env": env, "cwd": "/"} | self.user

    def _mounted(self, folder, volume):
        files = self.secrets[volume["secret"]["secretName"]] if "secret" in volume else None
        if "configMap" in volume:
            [files] = (each["data"] for each in self.objects if each["kind"] == "ConfigMap")
        if not folder.exists():
            folder.mkdir(parents=True)
            for name, text in (files or {}).items():
                (folder / name).write_text(text)
            folder.chmod(0o755 if files else 0o777)
        return folder


def _pod_of(workload):
    spec = workload.get("spec", {})
    return spec.get("jobTemplate", {"spec": spec})["spec"].get("template", {}).get("spec")
