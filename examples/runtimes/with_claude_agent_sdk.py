"""The Claude Agent SDK, with a scripted model. Leave out `env` to use the real one."""

import asyncio
import tempfile
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage
from scripted_claude import ScriptedClaude

from stoplog import Guard, Policy
from stoplog.adapters.claude_agent_sdk import guard


async def main():
    with tempfile.TemporaryDirectory() as home, ScriptedClaude([("Bash", {"command": "git push"})], home) as model:
        options = ClaudeAgentOptions(cwd=home, env=model.env, allowed_tools=["Bash"])
        options = guard(options, Guard(Policy.load(Path(__file__).with_name("policy.yaml"))), user="u42")
        async with ClaudeSDKClient(options) as client:
            await client.query("Ship it.")
            async for message in client.receive_response():
                if isinstance(message, ResultMessage):
                    print(message.result)


asyncio.run(main())
