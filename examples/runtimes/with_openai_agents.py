"""OpenAI Agents, with a scripted model."""

from pathlib import Path

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from stoplog import Guard, Policy
from stoplog.adapters.openai_agents import guard


@function_tool
def drop_table(name: str) -> str:
    return f"Dropped {name}."


model = ScriptedModel([[function_call("drop_table", {"name": "users"}, call_id="c1")], [assistant_message("I see.")]])
agent = Agent(name="dba", model=model, tools=[drop_table])
agent = guard(agent, Guard(Policy.load(Path(__file__).with_name("policy.yaml"))), session="chat-1")

result = Runner.run_sync(agent, "Tidy up.", run_config=RunConfig(tracing_disabled=True))
print(result.new_items[1].output)
