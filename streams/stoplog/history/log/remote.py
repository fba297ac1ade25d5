"""A log as a gateway hands it out."""

from collections.abc import Iterator

import msgspec

from stoplog.client.api import Api
from stoplog.history.log.archive import record_in
from stoplog.history.log.source import Extent, LiveSource, Topic
from stoplog.records.log import Record


class GatewaySource(LiveSource):
    def __init__(self, api: Api, workspace: str | None = None) -> None:
        """With a workspace, the gateway hands out only what an export of that one holds."""
        self._api, self._workspace = api, workspace
        super().__init__(msgspec.convert(api.get("topics", workspace=workspace), Extent, str_keys=True))

    def between(self, topic: Topic, partition: int, start: int, end: int) -> Iterator[Record]:
        while start < end:
            page = self._api.get(
                "records", topic=topic, partition=partition, start=start, end=end, workspace=self._workspace
            )
            yield from map(record_in, page["lines"].encode().split(b"\n")[:-1])
            start = page["next"]
