"""What the real clients report of a model's usage, against a model on loopback."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from stoplog.client.reporter import Reporter
from stoplog.hooks.core import Hook
from stoplog.importers.usage import codex_usage
from tests.adapters.runtimes import Recording, scripted_chat_model
from tests.commands import write_lines
from tests.importers.lines import codex_line

DETAILS = {"cached_tokens": 300, "cache_write_tokens": 200}
USAGE = {"prompt_tokens": 1_000, "completion_tokens": 50, "total_tokens": 1_050, "prompt_tokens_details": DETAILS}
COUNTED = {"input_tokens": 500, "output_tokens": 50, "cache_read_tokens": 300, "cache_write_tokens": 200}
UNPRICED = dict.fromkeys(COUNTED, 0) | {"unpriced": True}


class Completions(BaseHTTPRequestHandler):
    """As OpenAI's API does, a stream has usage only if the request asks."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        said = {"role": "assistant", "content": "Done."}
        base = {"id": "r1", "created": 1, "model": "m", "service_tier": self.server.tier}
        choice, usage = {"index": 0, "finish_reason": "stop"}, {"usage": self.server.usage}
        if request.get("stream"):
            chunks = [{"choices": [choice | {"delta": said}]}]
            chunks += [{"choices": []} | usage] * bool(request.get("stream_options", {}).get("include_usage"))
            body = "".join(f"data: {json.dumps(base | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        else:
            body = json.dumps(base | usage | {"choices": [choice | {"message": said}]})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.requests, server.usage, server.tier = [], USAGE, None
        server.options = {"base_url": f"http://127.0.0.1:{server.server_port}/v1", "api_key": "none"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def reported(engine):
    [usage] = [event for event, _ in engine.log if event["type"] == "usage"]
    return {key: value for key, value in usage.items() if key.endswith("_tokens") or key in ("unpriced", "tier")}


def openai_agents(model, streams, asks=None, name="local"):
    from agents import Agent, ModelSettings, OpenAIProvider, RunConfig, Runner

    from stoplog.adapters.openai_agents import guard

    engine, settings = Recording(), {} if asks is None else {"model_settings": ModelSettings(include_usage=asks)}
    original = Agent(name="a", model=name, **settings)
    agent = guard(original, engine, session="s")
    provider = OpenAIProvider(use_responses=False, **model.options)
    config = RunConfig(tracing_disabled=True, model="local", model_provider=provider)

    async def stream():
        return [event async for event in Runner.run_streamed(agent, "Go.", run_config=config).stream_events()]

    asyncio.run(stream() if streams else Runner.run(agent, "Go.", run_config=config))
    assert original.model_settings.include_usage is asks
    return reported(engine)


def through_langchain(chat, streams=False):
    from langchain.agents import create_agent

    from stoplog.adapters.langchain import Stoplog

    engine = Recording()
    agent = create_agent(chat, [], middleware=[Stoplog(engine)])
    list(agent.stream({"messages": ["Go."]}, stream_mode="messages" if streams else "values"))
    return reported(engine)


def langchain(model, streams, asks=None):
    from langchain_openai import ChatOpenAI

    chat = ChatOpenAI(model="local", stream_usage=asks, **model.options)
    found = through_langchain(chat, streams)
    assert chat.stream_usage is asks
    return found


@pytest.mark.parametrize("runtime", [openai_agents, langchain])
@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(("usage", "expected"), [(USAGE, COUNTED), (None, UNPRICED)])
def test_a_call_is_counted_or_unpriced(model, runtime, streams, usage, expected):
    model.usage = usage
    assert runtime(model, streams) == expected
    assert bool(model.requests[0].get("stream")) is streams


@pytest.mark.parametrize("runtime", [openai_agents, langchain])
def test_the_users_choice_not_to_ask_stands(model, runtime):
    assert runtime(model, True, asks=False) == UNPRICED


def test_a_run_that_names_another_model_gets_no_settings_of_the_agents_own_model(model):
    assert openai_agents(model, False, name="gpt-5") == COUNTED
    assert not model.requests[0].keys() & {"reasoning_effort", "verbosity"}


@pytest.mark.parametrize("tier", ["priority", "flex"])
def test_a_service_tier_keeps_its_cached_tokens(model, tier):
    model.tier = tier
    assert langchain(model, False) == COUNTED | {"tier": tier}


@pytest.mark.parametrize("total", [0, 200])  # Anthropic's client has given both
def test_cache_writes_by_how_long_they_last(total):
    from langchain_core.messages import AIMessage

    lasting = {"ephemeral_5m_input_tokens": 80, "ephemeral_1h_input_tokens": 120}
    details = {"cache_read": 300, "cache_creation": total} | lasting
    usage = {"input_tokens": 1_000, "output_tokens": 50, "total_tokens": 1_050, "input_token_details": details}
    chat = scripted_chat_model([AIMessage("Done.", usage_metadata=usage)])
    assert through_langchain(chat) == COUNTED | {"cache_write_1h_tokens": 120}


def test_pydantic_ai_reports_the_tier_the_hour_and_an_advisor():
    from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart
    from pydantic_ai.models.function import FunctionModel

    from stoplog.adapters.pydantic_ai import Stoplog

    advised = {"advisor_iterations": 1, "advisor_input_tokens": 800, "advisor_output_tokens": 70}
    used = RequestUsage(input_tokens=9, cache_write_tokens=4, cache_write_1h_tokens=3, output_tokens=5, details=advised)
    model = FunctionModel(lambda *_: ModelResponse([TextPart("Done.")], usage=used, provider_details={"speed": "fast"}))
    Agent(model, capabilities=[Stoplog(engine := Recording())]).run_sync("Go.")
    advice, own = [event for event, _ in engine.log if event["type"] == "usage"]
    assert (advice["input_tokens"], advice["output_tokens"]) == (800, 70)
    assert (own["input_tokens"], own["cache_write_1h_tokens"], own["tier"]) == (5, 3, "fast")


def test_a_hook_keeps_codexs_tier_from_one_call_to_the_next(tmp_path):
    kept, engine = {}, Recording()
    hook = SimpleNamespace(
        session="s", reporter=Reporter(engine, {}, False, 1), notes=SimpleNamespace(get=kept.get, put=kept.__setitem__)
    )
    lines = [codex_line("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"})]
    Hook.catch_up(hook, write_lines(tmp_path / "rollout", lines), codex_usage)
    lines.append(codex_line("token_usage_record", response_id="r", usage={"input_tokens": 9, "output_tokens": 1}))
    Hook.catch_up(hook, write_lines(tmp_path / "rollout", lines), codex_usage)
    assert reported(engine)["tier"] == "priority"
