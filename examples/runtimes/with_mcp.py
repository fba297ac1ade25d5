"""An MCP client, the proxy, and a server, which is this file too."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.server import MCPServer

server = MCPServer("database")


@server.tool()
def drop_table(name: str) -> str:
    return f"Dropped {name}."


async def main():
    command = [sys.executable, __file__, "serve"]
    guarded = ["-m", "stoplog", "mcp", "--policy", str(Path(__file__).with_name("policy.yaml")), "--", *command]
    async with Client(StdioServerParameters(command=sys.executable, args=guarded)) as client:
        print((await client.call_tool("drop_table", {"name": "users"})).content[0].text)


server.run() if sys.argv[1:] == ["serve"] else asyncio.run(main())
