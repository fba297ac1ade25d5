"""A TCP proxy on loopback, which can cut its clients off, or respell what passes. The benchmarks use it too."""

import asyncio
import contextlib
import threading


class Proxy:
    """`requests` and `responses` map bytes to others of the same length, within Kafka's frames."""

    def __init__(self, port, target, requests=None, responses=None):
        self.address, self._target, self._edits = f"127.0.0.1:{port}", target, (requests or {}, responses or {})
        self._loop, self._is_open = asyncio.new_event_loop(), asyncio.Event()
        self._is_open.set()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", port))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def cut(self):
        """Connections stay open and new ones are taken, but nothing passes."""
        self._loop.call_soon_threadsafe(self._is_open.clear)

    def mend(self):
        self._loop.call_soon_threadsafe(self._is_open.set)

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)

    async def _serve(self, reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            theirs, to_them = await asyncio.open_connection("127.0.0.1", self._target)
            await asyncio.gather(
                self._copy(reader, to_them, self._edits[0]), self._copy(theirs, writer, self._edits[1])
            )

    async def _copy(self, reader, writer, edits):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            while length := await reader.readexactly(4):
                frame = await reader.readexactly(int.from_bytes(length))
                for old, new in edits.items():
                    frame = frame.replace(old, new)
                await self._is_open.wait()
                writer.write(length + frame)
                await writer.drain()
