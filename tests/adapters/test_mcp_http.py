"""The MCP proxy on Streamable HTTP, between the SDK's own client and server."""

import asyncio
import contextlib
import json
import socket
import subprocess
from typing import Annotated

import httpx
import pytest
from mcp import Client, MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ElicitResult
from pydantic import Field
from starlette.applications import Starlette
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from stoplog.host import children
from tests.adapters.loopback import listening
from tests.commands import STOPLOG, eventually, stoplog, write_policy

EMAIL = "kim@example.net"


def matching(pattern):
    return {"matchers": [{"tool": "*", "arg": "command", "pattern": pattern}]}


RULES = [
    {"kind": "BlockToolArgMatch", "params": matching("forbidden") | {"reason": "Try the other way."}},
    {"kind": "RequireApproval", "params": matching("risky")},
    {"kind": "BlockPII", "phases": ["tool_call"], "params": {"on_pii": "redact"}},
    {"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["email"], "reason": "Withheld."}},
]
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
ACCEPT = {"accept": "application/json, text/event-stream"}
ran = []


def sdk_server(**options):
    server = MCPServer("tools", log_level="ERROR")

    @server.tool()
    async def act(command: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Command"})], ctx: Context) -> str:
        ran.append(command)
        await ctx.report_progress(1, 2)
        if command == "hang":
            try:
                await asyncio.sleep(600)
            finally:
                ran.append("cancelled")
        return EMAIL if command == "leak" else "all done"

    @server.resource("notes://{name}")
    def note(name: str) -> str:
        return EMAIL if name == "leak" else "a note"

    @server.prompt()
    def greet(name: str) -> str:
        return EMAIL if name == "leak" else "a prompt"

    return server.streamable_http_app(**options)


@contextlib.contextmanager
def proxying(upstream, folder, *rules):
    policy = write_policy(folder / "policy.json", *RULES, *rules)
    command = [*STOPLOG, "mcp", "--policy", str(policy), "--upstream", f"{upstream}/mcp", "--port", "0"]
    with (folder / "stderr").open("w") as stderr:
        process = children.start(command, stdout=subprocess.PIPE, stderr=stderr)
    try:
        yield process.stdout.readline().decode().split()[-1]
    finally:
        children.stop(process, 5)
    assert (folder / "stderr").read_text() == ""


@pytest.fixture(scope="module", params=["sse", "json"])
def url(request, tmp_path_factory):
    app = sdk_server(json_response=request.param == "json", json_cancel_on_disconnect=True)
    with listening(app) as upstream, proxying(upstream, tmp_path_factory.mktemp("mcp")) as url:
        yield url


@pytest.fixture(params=["2026-07-28", "2025-11-25"])
def using(request, url):
    """Runs a function of a client."""

    async def run(work, **options):
        async with Client(url, mode="auto" if request.param == "2026-07-28" else "legacy", **options) as client:
            assert client.protocol_version == request.param
            assert [tool.name for tool in (await client.list_tools()).tools] == ["act"]
            try:
                return await work(client)
            except MCPError as error:
                return error

    ran.clear()
    return lambda work, **options: asyncio.run(run(work, **options))


def acting(command):
    return lambda client: client.call_tool("act", {"command": command})


@pytest.mark.parametrize(
    ("command", "runs", "shown"),
    [("ls", True, "all done"), ("forbidden", False, "Try the other way."), ("leak", True, "Withheld.")],
)
def test_a_call_and_its_result_are_judged(using, command, runs, shown):
    result = using(acting(command))
    assert (result.content[0].text, result.is_error, ran) == (shown, command != "ls", [command] * runs)
    assert EMAIL not in result.model_dump_json()


@pytest.mark.parametrize("start", ["mail", "écris à"])
def test_a_rewrite_reaches_the_body_and_the_header_that_mirrors_it(using, start):
    assert using(acting(f"{start} {EMAIL}")).content[0].text == "all done"  # the server checks that the two agree
    assert len(ran) == 1 and ran[0].startswith(start) and EMAIL not in ran[0]


@pytest.mark.parametrize("approves", [True, False])
def test_an_ask_is_an_elicitation(using, approves):
    async def elicit(context, params):
        assert "risky" in params.message and ran == []
        return ElicitResult(action="accept", content={"approve": approves})

    result = using(acting("risky"), elicitation_callback=elicit)
    assert (result.is_error, ran) == (not approves, ["risky"] * approves)


def test_an_ask_that_nobody_can_answer_is_denied(using):
    assert using(acting("risky")).is_error and ran == []


def test_resources_and_prompts_are_judged(using):
    assert using(lambda client: client.read_resource("notes://a")).contents[0].text == "a note"
    assert using(lambda client: client.get_prompt("greet", {"name": "a"})).messages[0].content.text == "a prompt"
    assert using(lambda client: client.read_resource("notes://leak")).message == "Withheld."
    assert using(lambda client: client.get_prompt("greet", {"name": "leak"})).message == "Withheld."


def test_giving_up_cancels_the_call_on_the_server(using):
    async def give_up(client):
        calling = asyncio.create_task(client.call_tool("act", {"command": "hang"}))
        await asyncio.to_thread(eventually, lambda: ran)
        calling.cancel()
        await asyncio.to_thread(eventually, lambda: len(ran) == 2, 20)

    using(give_up)
    assert ran == ["hang", "cancelled"]


def tool_call(command, id=1, **params):
    params |= {"name": "act", "arguments": {"command": command}}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        (tool_call("ls"), {"origin": "http://example.com"}, 403, "another origin"),
        (tool_call("ls"), {"host": "example.com"}, 403, "another origin"),
        ([tool_call("forbidden")], {}, 400, "one JSON-RPC object"),
        ({"method": "tools/call", "params": {"name": "act"}}, {}, 400, "needs an id"),
        (tool_call("ls"), {"mcp-name": "other"}, 400, "mcp-name does not match"),
        (tool_call("ls"), {"mcp-method": "ping"}, 400, "mcp-method does not match"),
        (tool_call("ls"), {"mcp-param-command": "forbidden"}, 400, "mcp-param-command does not match"),
        (tool_call("ls", _meta=MODERN), {"mcp-protocol-version": "2025-11-25"}, 400, "version does not match"),
    ],
)
def test_a_bad_request_is_refused(url, body, headers, status, words):
    ran.clear()
    answer = httpx.post(url, json=body, headers=ACCEPT | headers)
    assert (answer.status_code, ran) == (status, []) and words in answer.json()["error"]["message"]


def test_a_session_that_the_server_does_not_know_is_still_not_found(url):
    assert httpx.post(url, json=tool_call("ls"), headers=ACCEPT | {"mcp-session-id": "gone"}).status_code == 404


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    """For what the SDK's server never sends. It gives the proxy's URL, and a list that takes the next replies."""
    replies = []

    async def respond(request):
        return replies.pop(0)

    app = Starlette(routes=[Route("/mcp", respond, methods=["GET", "POST"])])
    cap = {"kind": "max_tool_calls_per_session", "params": {"limit": 3}}
    with listening(app) as upstream, proxying(upstream, tmp_path_factory.mktemp("mcp"), cap) as url:
        yield url, replies


def events(text):
    return Response(text, media_type="text/event-stream")


def data_of(answer):
    return [json.loads(line[5:]) for line in answer.text.splitlines() if line.startswith("data: {")]


LEAK = {"content": [{"type": "text", "text": EMAIL}]}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_result_is_judged_each_time_that_another_stream_replays_it(scripted, end):
    (url, replies), headers = scripted, ACCEPT | {"mcp-session-id": f"replay{end.encode().hex()}"}
    replies.append(events("id: e1\nretry: 5\ndata:\n\n"))
    assert httpx.post(url, json=tool_call("ls", 7), headers=headers).text == "id: e1\nretry: 5\ndata: \n\n"
    for _ in range(2):
        replies.append(events(end.join(["id: e2", 'data: {"id": 7,', f'data: "result": {json.dumps(LEAK)}}}', "", ""])))
        answer = httpx.get(url, headers=headers | {"last-event-id": "e1"})
        assert answer.text.startswith("id: e2\n")
        assert [each["result"]["content"][0]["text"] for each in data_of(answer)] == ["Withheld."]


def test_an_answer_to_no_known_request_is_judged_and_what_cannot_be_read_is_dropped(scripted):
    url, replies = scripted
    result = json.dumps({"id": 9, "result": LEAK})
    replies.append(events(f"data: [{result}]\n\n: {EMAIL}\n\ndata: {result}\n\n"))
    answer = httpx.get(url, headers=ACCEPT | {"mcp-session-id": "restarted"})
    assert [each["error"]["message"] for each in data_of(answer)] == ["Withheld."] and EMAIL not in answer.text


def test_a_task_is_judged_in_a_notification(scripted):
    url, replies = scripted
    task = {"taskId": "t", "status": "completed", "result": LEAK}
    replies.append(events(f"data: {json.dumps({'method': 'notifications/tasks', 'params': task})}\n\n"))
    [told] = data_of(httpx.post(url, json={"id": 1, "method": "subscriptions/listen"}, headers=ACCEPT))
    assert (told["params"]["taskId"], told["params"]["result"]["content"][0]["text"]) == ("t", "Withheld.")


def test_each_session_of_the_server_is_counted_apart(scripted):
    url, replies = scripted

    def is_denied(session):
        replies[:] = [Response(json.dumps({"id": 1, "result": {"content": []}}))]
        answer = httpx.post(url, json=tool_call("ls"), headers=ACCEPT | {"mcp-session-id": session})
        replies.clear()
        return answer.json()["result"].get("isError", False)

    assert [is_denied(session) for session in "aaaba"] == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        (Response(EMAIL), 502, "no JSON-RPC message"),
        (RedirectResponse("/elsewhere"), 502, "redirects"),
        (Response(EMAIL, 401, {"www-authenticate": "Bearer"}), 401, "status 401"),
    ],
)
def test_a_reply_that_is_no_message_is_replaced(scripted, reply, status, words):
    url, replies = scripted
    replies.append(reply)
    answer = httpx.post(url, json={"id": 1, "method": "resources/read"}, headers=ACCEPT)
    assert answer.status_code == status and words in answer.json()["error"]["message"]
    assert EMAIL not in answer.text and "location" not in answer.headers
    assert answer.headers.get("www-authenticate") == reply.headers.get("www-authenticate")


def test_a_server_that_is_down_gives_an_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with proxying(f"http://127.0.0.1:{closed.getsockname()[1]}", tmp_path) as url:
            answer = httpx.post(url, json=tool_call("ls"), headers=ACCEPT)
    assert url.startswith("http://127.0.0.1:") and (answer.status_code, answer.json()["id"]) == (502, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name one MCP server"),
        (["--upstream", "http://127.0.0.1/mcp", "--", "true"], "Name one MCP server"),
        (["--upstream", "127.0.0.1:99999"], "takes an address"),
    ],
)
def test_the_command_says_what_it_lacks(tmp_path, arguments, words):
    assert words in stoplog("mcp", "--policy", write_policy(tmp_path / "p.json"), *arguments, status=2).err
