"""A stand-in for Anthropic's API on loopback, so that the real Claude Code runs with no key and no network."""

import json
import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedClaude(ThreadingHTTPServer):
    """It makes each of `calls`, a tool's name and input, in turn. Then it repeats the last result."""

    def __init__(self, calls, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.results = list(calls), []
        inherited = {name: "" for name in os.environ if name.startswith(("CLAUDE", "ANTHROPIC"))}
        self.env = inherited | {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CONFIG_DIR": f"{home}/claude",
            "XDG_STATE_HOME": f"{home}/state",
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        blocks = [
            block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"]
        ]
        results = [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]
        if not request.get("tools"):
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": "A title"}
        self.results = results
        if len(results) >= len(self.calls):
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": f"The tool said: {results[-1:]}"}
        name, arguments = self.calls[len(results)]
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        block, delta = self.server.reply_to(request)
        usage = {"input_tokens": 1_000, "output_tokens": 10}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
        ending = {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in {
            "message_start": {"message": message | {"content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": ending, "usage": usage},
            "message_stop": {},
        }.items():
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n".encode())

    def log_message(self, *arguments):
        pass
