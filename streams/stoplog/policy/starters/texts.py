"""The policies that `stoplog policy init` writes."""

from importlib.resources import files

STARTERS = ("coding", "assistant")


def starter_text(name: str) -> str:
    return files(__package__).joinpath(f"{name}.yaml").read_text("utf-8")
