"""The files that are generated from the code. `python -m schemas` writes them, and a test fails when one is stale."""

import json
from pathlib import Path
from typing import Any

import msgspec

from stoplog.history.log.archive import Manifest
from stoplog.policy.catalogue import policy_schema
from stoplog.policy.reference import reference_page
from stoplog.records.decisions import Decision
from stoplog.records.events import AnyEvent

ROOT = Path(__file__).resolve().parents[1]


def generated() -> dict[Path, str]:
    schemas = {
        "event": _event_schema(),
        "decision": msgspec.json.schema(Decision),
        "policy": policy_schema(),
        "manifest": msgspec.json.schema(Manifest),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    files = {
        ROOT / "schemas" / f"{name}.json": json.dumps(dialect | schema, indent=1, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }
    return files | {ROOT / "docs/reference/rules.md": reference_page()}


def _event_schema() -> dict[str, Any]:
    """`id` has a default only so that `check` can fill it in."""
    schema = msgspec.json.schema(AnyEvent)
    del schema["discriminator"]
    for event in (schema["$defs"][kind.__name__] for kind in AnyEvent.__args__):
        del event["properties"]["id"]["default"]
        event["required"].insert(0, "id")
    return schema
