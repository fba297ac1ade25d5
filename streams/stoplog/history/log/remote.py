"""A log as a gateway hands it out."""

from collections.abc import Iterator

import msgspec

from stoplog.client.api import Api
from stoplog.history.log.archive import record_in
from stoplog.history.log.source import Extent, LiveSource, Topic
from stoplog.records.log import Record


class GatewaySource(LiveSource):
    def __init__(self, api: Api) -> None:
        self._api = api
        super().__init__(msgspec.convert(api.get("topics"), Extent, str_keys=True))

    def between(self, topic: Topic, partition: int, start: int, end: int) -> Iterator[Record]:
        while start < end:
            page = self._api.get("records", topic=topic, partition=partition, start=start, end=end)
            yield from map(record_in, page["lines"].encode().split(b"\n")[:-1])
            start = page["next"]
