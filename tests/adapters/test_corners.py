"""What each runtime does off its main road: structured answers, typed arguments, clones, errors."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from stoplog.adapters import Denied
from tests.adapters import runtimes
from tests.adapters.runtimes import Recording

MAIL = "pat@example.com"
NO_MAIL_OUT = {"kind": "BlockResponsePII"}
NO_MAIL_IN = {"kind": "BlockPII", "phases": ["request"]}
REDACT = {"kind": "BlockPII", "params": {"on_pii": "redact"}}
NOT_ETC = {"kind": "BlockToolArgMatch", "params": {"matchers": [{"arg": "path", "pattern": "^/etc"}]}}


class Note(BaseModel):
    text: str


def remove(path: str = "/etc/passwd") -> str:
    """Removes."""
    return f"removed {path}"


def fail() -> str:
    """Fails."""
    raise ValueError(f"no such user {MAIL}")


def echo(text: str) -> str:
    """Says nothing."""
    return "sent"


def langchain_agent(rule, replies, tools=(), **options):
    from langchain.agents import create_agent
    from langchain_core.messages import AIMessage

    from stoplog.adapters.langchain import Stoplog

    made = [
        r if isinstance(r, str) else AIMessage("", tool_calls=[{"id": "c", "name": r[0], "args": r[1]}])
        for r in replies
    ]
    model = runtimes.scripted_chat_model([*made, "Done."])
    return create_agent(model, tools, middleware=[Stoplog(Recording(rule))], **options)


@pytest.mark.parametrize(
    ("rule", "tool", "args", "seen"),
    [
        (NOT_ETC, remove, {}, "blocked pattern"),
        (NO_MAIL_OUT, fail, {}, "withheld"),
        (NO_MAIL_OUT, echo, {"text": MAIL}, "sent"),
    ],
)
def test_langchain_defaults_errors_and_clean_results(rule, tool, args, seen):
    assert (
        seen
        in langchain_agent(rule, [(tool.__name__, args)], [tool]).invoke({"messages": ["Go."]})["messages"][2].content
    )


def test_langchain_a_denied_message_does_not_block_its_thread():
    from langgraph.checkpoint.memory import InMemorySaver

    agent, thread = langchain_agent(NO_MAIL_IN, [], checkpointer=InMemorySaver()), {"configurable": {"thread_id": "t"}}
    assert "personal data" in agent.invoke({"messages": [MAIL]}, thread)["messages"][-1].content
    said = [message.content for message in agent.invoke({"messages": ["Hello."]}, thread)["messages"]]
    assert (said[0], said[-1]) == ("[withheld]", "Done.")


def test_langchain_a_structured_answer_is_withheld():
    with pytest.raises(Denied, match="withheld"):
        langchain_agent(NO_MAIL_OUT, [("Note", {"text": MAIL})], response_format=Note).invoke({"messages": ["Go."]})


def pydantic_run(rule, call, **options):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from stoplog.adapters.pydantic_ai import Stoplog

    def scripted(messages, info):
        return ModelResponse([ToolCallPart(*call) if len(messages) == 1 else TextPart(messages[-1].parts[0].content)])

    return asyncio.run(
        Agent(FunctionModel(scripted), capabilities=[Stoplog(Recording(rule))], **options).run("Go.")
    ).output


def test_pydantic_judges_and_rewrites_a_typed_argument_by_the_models_names():
    def keep(note: Note) -> str:
        return f"kept {note.text}"

    blocking = {"kind": "BlockToolArgMatch", "params": {"matchers": [{"arg": "text", "pattern": "@"}]}}
    assert "blocked pattern" in pydantic_run(blocking, ("keep", {"text": MAIL}), tools=[keep])
    assert pydantic_run(REDACT, ("keep", {"text": MAIL}), tools=[keep]) == "kept [EMAIL]"
    assert "blocked pattern" in pydantic_run(NOT_ETC, ("remove", {}), tools=[remove])


def test_pydantic_judges_instructions_and_structured_answers():
    with pytest.raises(Denied):
        pydantic_run({"kind": "BlockPII"}, ("echo", {"text": ""}), tools=[echo], instructions=f"Serve {MAIL}.")
    redacting = NO_MAIL_OUT | {"params": {"on_pii": "redact"}}
    assert pydantic_run(redacting, ("final_result", {"text": MAIL}), output_type=Note) == Note(text="[EMAIL]")


def openai_agent(*replies, **options):
    from agents import Agent
    from agents.testing import ScriptedModel, assistant_message, function_call

    steps = [[assistant_message(r) if isinstance(r, str) else function_call(*r, call_id=r[0])] for r in replies]
    return Agent(**{"name": "a", "model": ScriptedModel([*steps, [assistant_message("Done.")]])} | options)


def openai_run(agent, given="Go."):
    from agents import RunConfig, Runner

    return asyncio.run(Runner.run(agent, given, run_config=RunConfig(tracing_disabled=True)))


def test_openai_a_clone_is_guarded_and_a_default_does_not_interrupt():
    from agents import function_tool

    from stoplog.adapters.openai_agents import guard

    for rule, seen in ((NOT_ETC, "blocked pattern"), (NO_MAIL_OUT, "removed /etc/passwd")):
        agent = guard(openai_agent(("remove", {})), Recording(rule), session="s").clone(tools=[function_tool(remove)])
        assert seen in openai_run(agent).new_items[1].output


def test_openai_a_structured_answer_is_withheld_and_a_session_is_required():
    from stoplog.adapters.openai_agents import guard

    agent = openai_agent(json.dumps({"text": MAIL}), output_type=Note)
    with pytest.raises(Denied, match="withheld"):
        openai_run(guard(agent, Recording(NO_MAIL_OUT), session="s"))
    with pytest.raises(TypeError, match="session"):
        guard(agent, Recording())


def test_openai_an_ask_after_a_handoff_resumes_from_serialised_state():
    from agents import RunState, function_tool, handoff

    from stoplog.adapters.openai_agents import guard

    engine = Recording({"kind": "RequireApproval"})

    def built(*replies):
        second = openai_agent(*replies, name="b", tools=[function_tool(echo)])
        return guard(openai_agent(("transfer_to_b", {}), handoffs=[handoff(second)]), engine, session="s")

    saved, fresh = openai_run(built(("echo", {"text": "hi"}))).to_state().to_string(), built()
    state = asyncio.run(RunState.from_string(fresh, saved))
    state.approve(state.get_interruptions()[0])
    assert openai_run(fresh, state).final_output == "Done."
    assert [decision["verdict"] for event, decision in engine.log if event["type"] == "approval"] == ["allow"]


def test_claude_stops_before_a_withheld_error_reaches_the_model_and_reports_its_last_usage(tmp_path):
    failing = runtimes.Scene(tmp_path, "hello'; cat output; exit 1; echo '", Recording(NO_MAIL_OUT), [], output=MAIL)
    assert runtimes.claude_agent_sdk(failing).startswith("no result")
    plain = runtimes.Scene(tmp_path, "hello", Recording(NO_MAIL_OUT), [])
    runtimes.claude_agent_sdk(plain)
    assert len({event["call"] for event, _ in plain.engine.log if event["type"] == "usage"}) == 2
