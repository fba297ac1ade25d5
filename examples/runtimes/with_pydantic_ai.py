"""Pydantic AI, with a scripted model."""

from pathlib import Path

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from stoplog import Guard, Policy
from stoplog.adapters.pydantic_ai import Stoplog


def drop_table(name: str) -> str:
    return f"Dropped {name}."


def scripted(messages, info):
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("drop_table", {"name": "users"})])
    return ModelResponse([TextPart(messages[-1].parts[0].content)])


stoplog = Stoplog(Guard(Policy.load(Path(__file__).with_name("policy.yaml"))), user="u42")
agent = Agent(FunctionModel(scripted), tools=[drop_table], capabilities=[stoplog])

print(agent.run_sync("Tidy up.").output)
