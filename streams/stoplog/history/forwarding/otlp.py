"""Decisions as OpenTelemetry log records, over OTLP and HTTP. Its libraries are the `forward` extra."""

import logging
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.logs import SeverityNumber
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, LogRecordExportResult, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource

from stoplog import __version__
from stoplog.history.views.showing import masked, shown
from stoplog.host.files import InputError
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.log import Record
from stoplog.rules.context import Subject

_PATH = "/v1/logs"
_ARGUMENT_CHARACTERS = 4_000  # so that a batch stays below what collectors take in one request
_SEVERITIES = {"allow": SeverityNumber.INFO, "ask": SeverityNumber.WARN, "deny": SeverityNumber.ERROR}


class Collector:
    """The SDK's own batching drops what it cannot send, so records gather here and are sent when the caller says."""

    def __init__(self, url: str, with_arguments: bool) -> None:
        try:
            parts = urlsplit(url)
            is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_web = False
        if not is_web:
            raise InputError("--otlp takes the collector's address for OTLP over HTTP, such as http://localhost:4318.")
        path = parts.path.rstrip("/").removesuffix(_PATH) + _PATH
        self._exporter, self._gathered = (
            OTLPLogExporter(parts._replace(path=path).geturl()),
            InMemoryLogRecordExporter(),
        )
        provider = LoggerProvider(Resource.create({"service.name": "stoplog"}))
        provider.add_log_record_processor(SimpleLogRecordProcessor(self._gathered))
        self._logger, self._with_arguments = provider.get_logger("stoplog", __version__), with_arguments
        self._complaint = _LastComplaint()
        logging.getLogger("opentelemetry").addHandler(self._complaint)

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
        batch, self._complaint.text = self._gathered.get_finished_logs(), "It gave no cause."
        self._gathered.clear()
        if len(batch) != count:
            raise InputError("OpenTelemetry's SDK drops the records. Is OTEL_SDK_DISABLED set?")
        return self._complaint.text if batch and self._exporter.export(batch) != LogRecordExportResult.SUCCESS else None


class _LastComplaint(logging.Handler):
    """The exporter tells a failure's cause only to its log."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.text = shown(record.getMessage(), 300)
