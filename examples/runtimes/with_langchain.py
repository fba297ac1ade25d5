"""LangChain, with a scripted model."""

from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from stoplog import Guard, Policy
from stoplog.adapters.langchain import Stoplog


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def drop_table(name: str) -> str:
    """Drops a table."""
    return f"Dropped {name}."


calling = AIMessage("", tool_calls=[{"id": "c1", "name": "drop_table", "args": {"name": "users"}}])
model = ScriptedModel(messages=iter([calling, "I see."]))
stoplog = Stoplog(Guard(Policy.load(Path(__file__).with_name("policy.yaml"))), user="u42")
agent = create_agent(model, [drop_table], middleware=[stoplog])

print(agent.invoke({"messages": ["Tidy up."]})["messages"][2].content)
