"""What takes the forwarder's requests: OpenTelemetry's collector where `.ci/collector` has built it, and otherwise a
server that decodes them with OpenTelemetry's protocol package. Both write OTLP's JSON to a file."""

import json
import os
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from stoplog.host import children
from tests.commands import eventually

REAL = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoplog/test-tools/bin/collector"


class Collector:
    def __init__(self, folder):
        self._port, self._folder, self.file = children.free_port(), folder, folder / "collected.jsonl"
        self.url = f"http://127.0.0.1:{self._port}"
        self.file.touch()

    def start(self):
        config = {
            "receivers": {"otlp": {"protocols": {"http": {"endpoint": f"127.0.0.1:{self._port}"}}}},
            "exporters": {"file": {"path": str(self.file), "append": True, "flush_interval": "50ms"}},
            "service": {
                "pipelines": {"logs": {"receivers": ["otlp"], "exporters": ["file"]}},
                "telemetry": {"metrics": {"level": "none"}, "logs": {"level": "error"}},
            },
        }
        (self._folder / "collector.yaml").write_text(json.dumps(config))
        real = [str(REAL), "--config", f"file:{self._folder}/collector.yaml"]
        stand_in = [sys.executable, "-m", "tests.history.collecting", str(self._port), str(self.file)]
        self._process = children.start(real if REAL.exists() else stand_in)
        eventually(self._is_listening)

    def stop(self):
        children.stop(self._process, 10)

    def records(self):
        """Each one's attributes."""
        requests = map(json.loads, self.file.read_text().split("\n")[:-1])
        scopes = (scope for request in requests for each in request["resourceLogs"] for scope in each["scopeLogs"])
        records = (record["attributes"] for scope in scopes for record in scope["logRecords"])
        return [{each["key"].removeprefix("stoplog."): _plain(each["value"]) for each in record} for record in records]

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


def _plain(value):
    [(kind, content)] = value.items()
    return list(map(_plain, content["values"])) if kind == "arrayValue" else content


class _Decoding(BaseHTTPRequestHandler):
    def do_POST(self):
        from google.protobuf.json_format import MessageToJson
        from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

        assert (self.path, self.headers["Content-Type"]) == ("/v1/logs", "application/x-protobuf")
        request = ExportLogsServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        with open(sys.argv[2], "a") as file:
            print(MessageToJson(request, indent=None), file=file)
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), _Decoding).serve_forever()
