"""What the MCP proxy does to a message, whichever transport carries it. Judging blocks."""

import json
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from stoplog.client.reporter import Call, Reporter, Ruling

Message = dict[str, Any]
T = TypeVar("T")

CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"  # in each request since 2026-07-28
INTERNAL_ERROR = -32603

_REMEMBERED = 1_000
_FORM = {"type": "object", "properties": {"approve": {"type": "boolean", "title": "Approve"}}, "required": ["approve"]}
_READS = ("resources/read", "prompts/get")
_TASK_STATES = ("tasks/get", "tasks/cancel", "notifications/tasks", "notifications/tasks/status")
_CONTENT = {"content", "structuredContent", "contents", "messages"}
# What a client needs to follow a task, and shows to no model.
_TASK_FIELDS = {"resultType", "taskId", "status", "createdAt", "lastUpdatedAt", "_meta"}
_TASK_FIELDS |= {"ttl", "ttlMs", "pollInterval", "pollIntervalMs"}


class Recent(Generic[T]):
    """The entries that were last put. Threads may share it."""

    def __init__(self) -> None:
        self._entries: dict[str, T] = {}
        self._lock = threading.Lock()

    def put(self, key: str, value: T) -> T:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = value
            if len(self._entries) > _REMEMBERED:
                del self._entries[next(iter(self._entries))]
        return value

    def get(self, key: str) -> T | None:
        return self._entries.get(key)

    def pop(self, key: str) -> T | None:
        with self._lock:
            return self._entries.pop(key, None)


@dataclass
class Sent:
    """A request that the server was given. With a `call`, its answer is judged as that call's result."""

    method: str
    call: Call | None = None
    allowed: Ruling | None = None


class Requests:
    """What each id stands for. An answered one is kept for a while, since a server may send its answer again."""

    def __init__(self) -> None:
        self._open: dict[str, Sent] = {}
        self._answered: Recent[Sent] = Recent()

    def add(self, id: Any, sent: Sent) -> None:
        earlier = self._open.get(key_of(id))
        if sent.call or not (earlier and earlier.call):  # a ping under a running call's id must not clear its result
            self._open[key_of(id)] = sent

    def answered(self, id: Any) -> Sent | None:
        sent = self._open.pop(key_of(id), None)
        return self._answered.put(key_of(id), sent) if sent else self._answered.get(key_of(id))


class Admission(NamedTuple):
    """With `sent`, the message goes to the server. Without, it is the client's answer."""

    message: Message
    sent: Sent | None = None


class MessageGuard:
    """One session's messages."""

    def __init__(self, reporter: Reporter, session: str, tool_prefix: str) -> None:
        self._reporter, self._session, self._prefix = reporter, session, tool_prefix
        self._capabilities: Message = {}
        self._definitions: dict[str, Message] = {}
        self._tasks: Recent[Call] = Recent()
        self._rounds: Recent[tuple[Call, Ruling, Any]] = Recent()  # by our `requestState`, with the server's own

    def note(self, request: Message) -> Sent:
        """For any request but `tools/call`. It does not block."""
        method, params = str(request.get("method")), mapping(request.get("params"))
        if method == "initialize":
            self._capabilities = mapping(params.get("capabilities"))
        if method in (*_TASK_STATES, "tasks/result", "tasks/list"):
            return Sent(method, self._task_call(params.get("taskId")))
        return Sent(method, self._stand_in(method) if method in _READS else None)

    def admit(self, request: Message, elicit: Callable[[Message], Message] | None) -> Admission:
        """For `tools/call`. `elicit` sends a request to a client of the 2025 revisions, and returns its result."""
        params = dict(mapping(request.get("params")))
        name, args = str(params.get("name", "")), params.get("arguments") or {}
        meta, tool = mapping(params.get("_meta")), self._prefix + name
        call, ruling, state = self._rounds.pop(str(params.get("requestState"))) or (None, None, None)
        if call is None or ruling is None or (call.tool, call.args) != (tool, args):
            call = Call(self._session, uuid.uuid4().hex, tool, args, definition=self._definitions.get(name))
            capabilities = mapping(meta.get(CAPABILITIES, self._capabilities if elicit else None))
            ruling = self._reporter.call(call, can_ask=_takes_forms(capabilities))
            if ruling.verdict == "ask" and (CAPABILITIES in meta or elicit is None):
                asking = {"resultType": "input_required", "inputRequests": {"stoplog": _question(call, ruling)}}
                return Admission(_reply(request, result=self._round(asking, call, ruling)))
            if ruling.verdict == "ask" and elicit:
                question = {"jsonrpc": "2.0", "id": f"stoplog-{uuid.uuid4().hex}"} | _question(call, ruling)
                ruling = self._answered(call, ruling, elicit(question))
        elif ruling.verdict == "ask":
            ruling = self._answered(call, ruling, mapping(mapping(params.pop("inputResponses", None)).get("stoplog")))
            del params["requestState"]
        else:  # the server asked for input, and this is the same call again
            params = {key: value for key, value in (params | {"requestState": state}).items() if value is not None}
        if ruling.verdict != "allow":
            return Admission(_reply(request, result=_failure(ruling.reason)))
        judged = request | {"params": params | {"arguments": ruling.changes.get("args", args)}}
        return Admission(judged, Sent("tools/call", call, ruling))

    def shown(self, message: Message, sent: Sent | None) -> Message:
        """A server's message as the client may see it: the same object, if there was nothing to judge."""
        if not is_answer(message):
            is_task = message.get("method") in _TASK_STATES
            return message | {"params": self._task(mapping(message.get("params")))} if is_task else message
        sent = sent or Sent("unknown", self._stand_in("unknown"))  # such as a replay from before a restart
        result = mapping(message.get("result"))
        if sent.method == "tools/list":
            self._definitions |= {str(tool.get("name")): tool for tool in _mappings(result.get("tools"))}
        if sent.call is None:
            return message
        if result and not result.keys() & _CONTENT and (interim := self._interim(result, sent, sent.call)):
            return _reply(message, result=interim)
        side = "result" if "result" in message else "error"
        ruling = self._reporter.result(sent.call, message[side], side == "error" or result.get("isError") is True)
        if ruling.verdict == "allow":
            return _reply(message, **{side: ruling.changes.get("result", message[side])})
        if sent.method in ("tools/call", "tasks/result"):
            return _reply(message, result=_failure(ruling.reason))
        return error(message, INTERNAL_ERROR, ruling.reason)  # only a tool's result can say that it failed

    def _interim(self, result: Message, sent: Sent, call: Call) -> Message | None:
        """A result that is a question or the state of a task, and so must keep its form."""
        if result.get("resultType") == "input_required":
            return self._round(result, call, sent.allowed) if sent.allowed else result
        if sent.method == "tasks/list":
            tasks = {"tasks": [self._task(each) for each in _mappings(result.get("tasks"))]}
            return tasks | {name: result[name] for name in ("nextCursor", "resultType") if name in result}
        task = mapping(result.get("task")) or result  # 2025-11-25 nests a new task
        if "taskId" not in task:
            return None
        if sent.method == "tools/call":
            self._tasks.put(key_of(task["taskId"]), call)
        if task is result:
            return self._task(task)
        rest = {name: value for name, value in result.items() if name != "task"}
        return (self._passed(call, rest, lambda reason: {}) if rest else {}) | {"task": self._task(task)}

    def _task(self, task: Message) -> Message:
        call = self._task_call(task.get("taskId"))
        shown = {name: value for name, value in task.items() if name in _TASK_FIELDS}
        if rest := {name: value for name, value in task.items() if name not in {*_TASK_FIELDS, "result", "error"}}:
            shown |= self._passed(call, rest, lambda reason: {"statusMessage": reason})
        if (result := task.get("result")) is not None:
            shown["result"] = self._passed(call, result, _failure, mapping(result).get("isError") is True)
        if (fault := task.get("error")) is not None:
            shown["error"] = self._passed(call, fault, lambda reason: {"code": INTERNAL_ERROR, "message": reason}, True)
        return shown

    def _passed(self, call: Call, content: Any, withheld: Callable[[str], Message], is_error: bool = False) -> Any:
        ruling = self._reporter.result(call, content, is_error)
        return ruling.changes.get("result", content) if ruling.verdict == "allow" else withheld(ruling.reason)

    def _task_call(self, id: Any) -> Call:
        return self._tasks.get(key_of(id)) or self._stand_in("tasks/get")

    def _stand_in(self, name: str) -> Call:
        """For content that no known tool gave."""
        return Call(self._session, uuid.uuid4().hex, self._prefix + name, {})

    def _round(self, result: Message, call: Call, ruling: Ruling) -> Message:
        state = uuid.uuid4().hex
        self._rounds.put(state, (call, ruling, result.get("requestState")))
        return result | {"requestState": state}

    def _answered(self, call: Call, asked: Ruling, answer: Message) -> Ruling:
        if answer.get("action") == "accept" and mapping(answer.get("content")).get("approve") is True:
            return self._reporter.grant(call, asked)
        return self._reporter.refuse(call)


def parsed(text: bytes) -> Message | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def mapping(value: Any) -> Message:
    return value if isinstance(value, dict) else {}


def key_of(id: Any) -> str:
    """Clients take the ids 1 and "1" for the same, so a result under either is judged."""
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


def is_answer(message: Message) -> bool:
    return "result" in message or "error" in message


def error(request: Message, code: int, text: str) -> Message:
    return _reply(request, error={"code": code, "message": text})


def not_one_object() -> Message:
    """The answer to a batch, and to what a lenient server might take for a call."""
    return error({}, -32700, "Expected one JSON-RPC object.")


def _reply(request: Message, **side: Any) -> Message:
    return {"jsonrpc": "2.0", "id": request.get("id")} | side


def _mappings(value: Any) -> list[Message]:
    return [mapping(each) for each in value] if isinstance(value, list) else []


def _takes_forms(capabilities: Message) -> bool:
    elicitation = capabilities.get("elicitation")
    return isinstance(elicitation, dict) and (not elicitation or "form" in elicitation)


def _question(call: Call, asked: Ruling) -> Message:
    args = json.dumps(asked.changes.get("args", call.args), ensure_ascii=False)
    text = f"{asked.reason}\n{call.tool} {args}"
    return {"method": "elicitation/create", "params": {"mode": "form", "message": text, "requestedSchema": _FORM}}


def _failure(reason: str) -> Message:
    return {"resultType": "complete", "content": [{"type": "text", "text": reason}], "isError": True}
