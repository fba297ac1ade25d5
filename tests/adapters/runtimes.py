"""Each real runtime, driven by a scripted model through one call of a tool.

A driver takes a `Scene`, and returns what the model was shown of the call. The tool appends its argument to
`scene.ran`, and returns the text of `scene.output`.
"""

import asyncio
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from examples.runtimes.scripted_claude import ScriptedClaude
from stoplog import Guard, Policy
from tests.commands import stoplog


class Recording(Guard):
    def __init__(self, *rules, **settings):
        super().__init__(Policy.from_mapping({"rules": list(rules)} | settings))
        self.log = []

    def check(self, event):
        decision = super().check(event)
        self.log.append((event, msgspec.to_builtins(decision)))
        return decision


@dataclass
class Scene:
    folder: Path
    text: str
    engine: object  # for an adapter that takes one
    flags: list  # for a command
    approves: bool = True
    output: str = "all done"
    options: dict = field(default_factory=dict)
    prompts: list = field(default_factory=list)

    @property
    def ran(self):
        return (self.folder / "ran").read_text().splitlines() if (self.folder / "ran").exists() else []

    def tool(self):
        def act(command: str) -> str:
            """Acts."""
            with (self.folder / "ran").open("a") as ran:
                print(command, file=ran)
            return self.output

        return act

    def answer(self, prompt):
        self.prompts.append(prompt)
        return self.approves


def scripted_chat_model(replies):
    from langchain_core.language_models import GenericFakeChatModel

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    return Scripted(messages=iter(replies))


def langchain(scene, is_async=False):
    from langchain.agents import create_agent
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from stoplog.adapters.langchain import Stoplog

    usage = {"input_tokens": 1_000, "output_tokens": 10, "total_tokens": 1_010}
    calls = [{"id": "c1", "name": "act", "args": {"command": scene.text}}]
    model = scripted_chat_model([AIMessage("", tool_calls=calls, usage_metadata=usage), "Done."])
    middleware = [Stoplog(scene.engine, **scene.options)]
    agent = create_agent(model, [scene.tool()], middleware=middleware, checkpointer=InMemorySaver())

    def run(given):
        config = {"configurable": {"thread_id": scene.folder.name}}
        return asyncio.run(agent.ainvoke(given, config)) if is_async else agent.invoke(given, config)

    state = run({"messages": ["Go."]})
    for asked in state.get("__interrupt__", ()):
        approved = scene.answer(asked.value["action_requests"][0]["description"])
        state = run(Command(resume={"decisions": [{"type": "approve" if approved else "reject"}]}))
    return state["messages"][2].content


def langchain_async(scene):
    return langchain(scene, is_async=True)


def pydantic_ai(scene):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.usage import RequestUsage

    from stoplog.adapters.pydantic_ai import Stoplog

    def scripted(messages, info):
        if len(messages) > 1:
            seen.append(messages[-1].parts[0].content)
            return ModelResponse([TextPart("Done.")])
        usage = RequestUsage(input_tokens=1_000, output_tokens=10)
        return ModelResponse([ToolCallPart("act", {"command": scene.text}, "c1")], usage=usage)

    seen, capabilities = [], [Stoplog(scene.engine, **scene.options)]
    outputs = [str, DeferredToolRequests]
    agent = Agent(FunctionModel(scripted), tools=[scene.tool()], capabilities=capabilities, output_type=outputs)
    result = asyncio.run(agent.run("Go."))
    if isinstance(result.output, DeferredToolRequests):
        answers = DeferredToolResults(approvals={"c1": scene.answer(result.output.metadata["c1"]["reason"])})
        asyncio.run(agent.run(message_history=result.all_messages(), deferred_tool_results=answers))
    return seen[0]


def openai_agents(scene):
    from agents import Agent, RunConfig, Runner, Usage, function_tool
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    from stoplog.adapters.openai_agents import guard

    calling = [function_call("act", {"command": scene.text}, call_id="c1")]
    usage = Usage(input_tokens=1_000, output_tokens=10)
    model = ScriptedModel([ModelStep(output=calling, usage=usage), [assistant_message("Done.")]])
    agent = guard(
        Agent(name="a", model=model, tools=[function_tool(scene.tool())]),
        scene.engine,
        session=scene.folder.name,
        **scene.options,
    )
    config = RunConfig(tracing_disabled=True)
    result = asyncio.run(Runner.run(agent, "Go.", run_config=config))
    for asked in result.interruptions:
        state = result.to_state()
        state.approve(asked) if scene.answer(f"needs approval: {asked.name}") else state.reject(asked)
        asyncio.run(Runner.run(agent, state, run_config=config))
    return model.calls[-1].input[-1]["output"]


def _claude(scene, guarded, calls=1):
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, PermissionResultAllow, PermissionResultDeny

    async def can_use_tool(tool, args, context):
        if "approval" in (context.decision_reason or "") and not scene.answer(context.decision_reason):
            return PermissionResultDeny(message="No.")
        return PermissionResultAllow()

    async def run(options):
        async with ClaudeSDKClient(guarded(options)) as client:
            await client.query("Go.")
            return [message async for message in client.receive_response()]

    (scene.folder / "output").write_text(scene.output)
    script = [("Bash", {"command": f"echo '{scene.text}' >> ran; cat output"})] * calls
    with ScriptedClaude(script, scene.folder) as model:
        settings = {"cwd": scene.folder, "env": model.env, "setting_sources": ["project"], "permission_mode": "default"}
        messages = asyncio.run(run(ClaudeAgentOptions(can_use_tool=can_use_tool, **settings)))
    return model.results[-1] if model.results else f"no result was shown: {messages}"


def claude_agent_sdk(scene):
    from stoplog.adapters.claude_agent_sdk import guard

    return _claude(scene, lambda options: guard(options, scene.engine, **scene.options))


def claude_code(scene, calls=1):
    stoplog("hook", "claude-code", "--install", *scene.flags, cwd=scene.folder)
    return _claude(scene, lambda options: options, calls)


MCP_SERVER = """
import sys
from mcp.server import MCPServer
server = MCPServer("tools")

@server.tool()
def act(command: str) -> str:
    print(command, file=open(sys.argv[1], "a"), flush=True)
    return sys.argv[2]

server.run()
"""


def mcp(scene, mode="auto"):
    from mcp import Client, StdioServerParameters
    from mcp.types import ElicitResult

    async def elicit(context, params):
        return ElicitResult(action="accept", content={"approve": scene.answer(params.message)})

    async def run():
        server = [sys.executable, "-c", MCP_SERVER, str(scene.folder / "ran"), scene.output]
        proxy = StdioServerParameters(
            command=sys.executable,
            args=["-m", "stoplog", "mcp", *scene.flags, "--", *server],
            env={"STOPLOG_TOKEN": os.environ.get("STOPLOG_TOKEN", "")},
        )
        async with Client(proxy, mode=mode, elicitation_callback=elicit) as client:
            assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
            assert [tool.name for tool in (await client.list_tools()).tools] == ["act"]
            return await client.call_tool("act", {"command": scene.text})

    result = asyncio.run(run())
    return json.dumps([result.content[0].text, result.structured_content])


def mcp_legacy(scene):
    return mcp(scene, "legacy")
