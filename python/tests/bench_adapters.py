"""Times one adapter for `npm run bench -- python`. Arguments: the adapter's name, and a tool's result."""

import asyncio
import json
import os
import sys
import time
from uuid import uuid4

import httpx

CALLS, WARM_UP, ROUNDS = 20, 2, 7
PRINCIPAL = {"id": "bench"}
STEPS = [[("read_email", {"id": n})] for n in range(CALLS)]
adapter, text = sys.argv[1:]
api = {
    "base_url": os.environ["COUNTERSIGN_URL"] + "/api/v1",
    "headers": {"authorization": "Bearer " + os.environ["COUNTERSIGN_KEY"]},
}


def read_email(id: int) -> str:
    """Reads a mail."""
    return f"Mail {id}. {text}"


def submit_body(n):
    part = {"id": f"result-{n}", "content": read_email(n), "source": "read_email", "authority": "tool_output"}
    return {"tool": "read_email", "args": {"id": n}, "provenance": [part]}


def langgraph_runs():
    from langchain.agents import create_agent
    from langgraph_support import Scripted

    from countersign.langgraph import CountersignMiddleware

    http = httpx.Client(**api)

    def bare():
        session = http.post("/sessions", json={"principal": PRINCIPAL, "intent": "Read the mail."}).json()
        for n in range(CALLS):
            http.post(f"/sessions/{session['id']}/calls", json=submit_body(n)).raise_for_status()

    def run(*middleware):
        agent = create_agent(Scripted(steps=STEPS), [read_email], middleware=middleware)

        def once():
            config = {"configurable": {"thread_id": uuid4().hex}, "recursion_limit": 1000}
            messages = agent.invoke({"messages": "Read the mail."}, config)["messages"]
            assert messages[-2].content == read_email(CALLS - 1)

        return once

    return bare, run(), run(CountersignMiddleware(principal=PRINCIPAL, trigger="user"))


def openai_agents_runs():
    from agents import Agent, Runner, function_tool
    from openai_agents_support import Scripted

    from countersign.openai_agents import guard_agent

    http, loop, tool = httpx.AsyncClient(**api), asyncio.Runner(), function_tool(read_email)

    async def bare():
        session = (
            await http.post("/sessions", json={"principal": PRINCIPAL, "intent": "Read the mail."})
        ).json()
        for n in range(CALLS):
            (await http.post(f"/sessions/{session['id']}/calls", json=submit_body(n))).raise_for_status()

    def run(guard):
        agent = guard(Agent(name="Reader", model=Scripted(STEPS), tools=[tool]))
        result = loop.run(Runner.run(agent, "Read the mail.", max_turns=CALLS + 1))
        assert result.new_items[-2].output == read_email(CALLS - 1)

    return (
        lambda: loop.run(bare()),
        lambda: run(lambda agent: agent),
        lambda: run(lambda agent: guard_agent(agent, principal=PRINCIPAL, trigger="user")),
    )


def each_call_ms(run):
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000 / CALLS


runs = {"langgraph": langgraph_runs, "openai_agents": openai_agents_runs}[adapter]()
rounds = [[each_call_ms(run) for run in runs] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
print(json.dumps([{"bare": bare, "guarded": guarded - plain} for bare, plain, guarded in rounds]))
