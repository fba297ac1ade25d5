"""Decisions as OpenTelemetry log records, over OTLP and HTTP. Its libraries are the `forward` extra."""

import gzip
import os
import zlib
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx
from google.protobuf import json_format  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.logs import SeverityNumber
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.sdk.logs import LoggerProvider, ReadableLogRecord
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.util.re import parse_env_headers

from stoplog import __version__
from stoplog.history.views.showing import masked, shown
from stoplog.host.files import InputError
from stoplog.host.http import client_options, is_web_address
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.log import Record
from stoplog.rules.context import Subject

_PATH = "/v1/logs"
_ARGUMENT_CHARACTERS = 4_000  # so that a batch stays below what collectors take in one request
_COMPRESSORS: dict[str, Any] = {"gzip": gzip.compress, "deflate": zlib.compress}
_SEVERITIES = {"allow": SeverityNumber.INFO, "ask": SeverityNumber.WARN, "deny": SeverityNumber.ERROR}


class Collector:
    """The SDK's exporter loses records in silence, so they gather here and are sent when the caller says."""

    def __init__(self, url: str, with_arguments: bool) -> None:
        if not is_web_address(url):
            raise InputError("--otlp takes the collector's address for OTLP over HTTP, such as http://localhost:4318.")
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix(_PATH) + _PATH
        self._url, self._gathered = parts._replace(path=path).geturl(), InMemoryLogRecordExporter()
        self._client = _client(url)
        provider = LoggerProvider(Resource.create({"service.name": "stoplog"}))
        provider.add_log_record_processor(SimpleLogRecordProcessor(self._gathered))
        self._logger, self._with_arguments = provider.get_logger("stoplog", __version__), with_arguments

    def add(self, event: dict[str, Any], record: Record, decision: Decision, who: Subject) -> None:
        """A reason quotes arguments, so it goes only with them."""
        said = {
            "session": decision.session,
            "event": decision.event,
            "type": event.get("type"),
            "tool": event.get("tool"),
            **{name: getattr(who, name) for name in Subject.__struct_fields__},
            "resolves": decision.resolves,
            "by": decision.proven or (event.get("by") if decision.resolves else None),
        }
        attributes: dict[str, Any] = {name: shown(value, 256) for name, value in said.items() if type(value) is str}
        attributes |= {
            "verdict": decision.verdict,
            "rules": list(dict.fromkeys(hit.rule for hit in decision.hits if hit.mode == "enforce")) or None,
            "shadow_rules": list(dict.fromkeys(hit.rule for hit in decision.hits if hit.mode == "shadow")) or None,
            "overrides": (decision.overrides and list(decision.overrides.applied)) or None,
            "error": decision.error and decision.error.code,
            "proven": decision.proven is not None if decision.resolves else None,
            "seq": decision.seq,
            "digest": decision.digest,
            "policy": decision.policy,
            "partition": record.partition,
            "offset": record.answers,
        }
        if self._with_arguments:
            attributes["args"] = shown(event["args"], _ARGUMENT_CHARACTERS) if event.get("args") else None
            attributes["reason"] = masked(decision.reason)
        self._logger.emit(
            timestamp=1_000 * (parse_stamp(decision.time) if decision.time else record.time),
            severity_number=_SEVERITIES[decision.verdict],
            severity_text=_SEVERITIES[decision.verdict].name,
            event_name="stoplog.decision",
            body=f"{decision.verdict} {attributes.get('tool') or attributes.get('type') or 'an invalid event'}",
            attributes={f"stoplog.{name}": value for name, value in attributes.items() if value is not None},
        )

    def send(self, count: int) -> str | None:
        """Sends the `count` records that were added, and forgets them. Returns why that failed, if it did."""
        batch = self._gathered.get_finished_logs()
        self._gathered.clear()
        if len(batch) != count:
            raise InputError("OpenTelemetry's SDK drops the records. Is OTEL_SDK_DISABLED set?")
        return self._post(batch) if batch else None

    def _post(self, batch: Sequence[ReadableLogRecord]) -> str | None:
        compress = _COMPRESSORS.get(self._client.headers.get("Content-Encoding", ""), bytes)
        try:
            reply = self._client.post(self._url, content=compress(encode_logs(batch).SerializeToString()))
        except httpx.HTTPError as error:
            return f"It cannot be reached: {shown(str(error) or type(error).__name__, 300)}."
        if reply.status_code == 413:
            if half := len(batch) // 2:
                return self._post(batch[:half]) or self._post(batch[half:])
            return "It finds even one record too large. Raise its limit, or leave out --arguments."
        if reply.has_redirect_location:  # not followed, since the headers may hold a key
            return f"It redirects to {shown(reply.headers['Location'], 300)}. If you trust that, give it as --otlp."
        if not reply.is_success:
            return f"It answered with HTTP status {reply.status_code}."
        answer = ExportLogsServiceResponse()
        try:
            if "json" in reply.headers.get("Content-Type", ""):
                json_format.Parse(reply.text or "{}", answer, ignore_unknown_fields=True)
            else:
                answer.ParseFromString(reply.content)
        except (DecodeError, json_format.ParseError):
            return "Its answer is not OTLP. Check that --otlp names the collector, and not a proxy's sign-in page."
        if rejected := answer.partial_success.rejected_log_records:
            cause = shown(answer.partial_success.error_message, 300) or "it gave no cause"
            return f"It rejected {rejected:,} of {len(batch):,} ({cause}). If they are too old for it, give --since."
        return None


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_LOGS_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")


def _client(url: str) -> httpx.Client:
    """As OpenTelemetry's variables say."""
    headers = {**parse_env_headers(_setting("HEADERS"), liberal=True), "content-type": "application/x-protobuf"}
    if (compression := _setting("COMPRESSION").strip().lower()) in _COMPRESSORS:
        headers["content-encoding"] = compression
    try:
        options = client_options(url, _setting("CERTIFICATE") or None)
        if certificate := _setting("CLIENT_CERTIFICATE"):
            options["verify"].load_cert_chain(certificate, _setting("CLIENT_KEY") or None)
        return httpx.Client(headers=headers, timeout=float(_setting("TIMEOUT") or 10), **options)
    except (OSError, ValueError) as error:
        raise InputError(f"A certificate, key or timeout in OTEL_EXPORTER_OTLP_* cannot be used: {error}") from None
