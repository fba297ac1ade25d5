"""Which file holds a runner's tasks, and which reader takes it."""

from collections.abc import Callable
from contextlib import suppress
from posixpath import basename

from msgspec.structs import replace

from stoplog.calls.destructive.effects import Runner, Write
from stoplog.calls.destructive.tasks.recipes import read_recipes
from stoplog.calls.destructive.tasks.tables import read_json, read_services, read_taskfile, read_toml, read_tox
from stoplog.calls.destructive.tasks.task_file import FILE_CHARACTERS, TaskFile

_DECLARED: dict[Runner, tuple[str, ...]] = {
    "npm": ("package.json",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml"),
    "mise": ("mise.toml", ".mise.toml"),
    "composer": ("composer.json",),
    "deno": ("deno.json", "deno.jsonc"),
    "poe": ("pyproject.toml",),
    "pipenv": ("Pipfile",),
    "pixi": ("pixi.toml", "pyproject.toml"),
    "cargo": (".cargo/config.toml", "Makefile.toml"),
    "nx": ("project.json",),
    "compose": ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"),
    "tox": ("tox.ini",),
}
# The others have their tasks in code, which `sources.py` reads.
FILE_NAMES: dict[Runner, tuple[str, ...]] = _DECLARED | {
    "invoke": ("tasks.py", "tasks/__init__.py"),
    "fab": ("fabfile.py",),
    "nox": ("noxfile.py",),
    "mage": ("magefile.go", "magefiles/magefile.go"),
    "rake": ("Rakefile",),
    "gradle": ("build.gradle.kts", "build.gradle"),
    "django": ("manage.py",),
    "artisan": ("artisan",),
    "console": ("bin/console",),
    "mix": ("mix.exs",),
    "dbt": ("dbt_project.yml",),
    "envoy": ("Envoy.blade.php",),
    "fastlane": ("fastlane/Fastfile",),
}
_BY_NAME = {name: runner for runner, names in reversed(_DECLARED.items()) for name in names}


def task_file(
    runner: Runner, path: str, text: str, included: Callable[[str], str | None], settings: tuple[str, ...] | None = None
) -> TaskFile:
    """`text` may be a part of the file, as an edit gives it. What does not parse has no tasks."""
    file, text = TaskFile(runner), text.removeprefix("\ufeff").replace("\r\n", "\n")
    if len(text) <= FILE_CHARACTERS:
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            if runner in ("make", "just"):
                read_recipes(file, path, text, included, settings)
            elif runner in ("npm", "composer", "deno", "nx"):
                read_json(file, text)
            elif runner == "task":
                read_taskfile(file, path, text)
            elif runner == "compose":
                read_services(file, text)
            elif runner == "tox":
                read_tox(file, text)
            else:
                read_toml(file, text)
    return file


def tasks_after(write: Write, path: str, before: TaskFile | None) -> TaskFile | None:
    """What a session knows of a file's tasks once it has written this."""
    runner = "make" if path.endswith(".mk") else _BY_NAME.get(basename(path))
    kept = before if write.appends else None
    if runner is None or write.text is None:
        return kept
    new = task_file(runner, path, write.text, lambda _: None)
    if kept is not None and sum(map(len, (*kept.tasks.values(), *kept.variables.values()))) < FILE_CHARACTERS:
        parameters = kept.parameters | new.parameters
        return replace(
            kept, tasks=kept.tasks | new.tasks, variables=kept.variables | new.variables, parameters=parameters
        )
    return new if new.tasks else kept
