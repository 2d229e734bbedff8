"""A worker that pauses two runs and is killed, or one that takes them up."""

import asyncio
import json
import sys
from pathlib import Path

from adapter_cases import Journal, tools_for
from agents import Agent, Runner, function_tool
from openai_agents_support import Scripted, results, resume

from countersign.openai_agents import guard_agent


def main(phase, folder, user):
    told = []
    for amount in (1, 2):
        steps = [[("refund", {"order": "A-1", "amount": amount})]] if phase == "start" else []
        agent = Agent(
            name="Support", model=Scripted(steps), tools=list(map(function_tool, tools_for(Journal())))
        )
        agent = guard_agent(
            agent, principal={"id": user}, trigger="user", thread=amount, when_pending="interrupt"
        )
        stored = Path(folder, str(amount))
        if phase == "start":
            stored.write_text(asyncio.run(Runner.run(agent, "Refund me.")).to_state().to_string())
        else:
            told += results(asyncio.run(resume(agent, stored.read_text())))
    return told


if sys.argv[1] == "resume":
    input()
told = main(*sys.argv[1:])
if sys.argv[1] == "start":
    print("paused", flush=True)
    input()
print(json.dumps(told))
