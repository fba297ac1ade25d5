"""An answer from a company's own HTTP service."""

from typing import Any

import httpx
import msgspec

from stoplog.detectors.flat import flattened, unflattened
from stoplog.detectors.masking import for_people
from stoplog.facts.posting import asked, post
from stoplog.records.limits import LOOKUP_BYTES
from stoplog.rules.questions import LookupQuestion, RuleFailure


def answer(question: LookupQuestion, waited: float = 0) -> Any:
    service, who = question.service, f"the look-up `{question.lookup}`"

    async def exchange(client: httpx.AsyncClient) -> dict[str, Any]:
        status, body = await post(
            client, who, service.url, msgspec.Raw(question.body), service.api_key_env, LOOKUP_BYTES
        )
        if status != 200:
            raise RuleFailure(f"{who} answered with HTTP status {status}")
        if body is None:
            raise RuleFailure(f"{who} answered with more than {LOOKUP_BYTES:,} bytes")
        try:
            found = [msgspec.json.decode(body, type=dict[str, Any])]
        except msgspec.MsgspecError:
            raise RuleFailure(f"{who} did not answer with a JSON object") from None
        return {"answer": unflattened(found, for_people(flattened(found)))[0]}  # the decision stores it

    return asked(who, service.url, service.timeout, waited, exchange)
