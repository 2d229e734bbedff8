import asyncio
from uuid import uuid4

import pytest
from adapter_cases import PLANTED, REFUND, AdapterCases, down_client, untrusted
from agents import Agent, Runner, RunState, UserError, WebSearchTool, function_tool, handoff
from agents.mcp import MCPServer
from mcp import types
from openai.types.responses import ResponseFileSearchToolCall
from openai_agents_support import Scripted, results, resume

from countersign.openai_agents import guard_agent


class TestOpenAIAgents(AdapterCases):
    worker = "openai_agents_worker"

    def agent(self, steps, *more_tools, name="Support", **fields):
        tools = [*map(function_tool, self.tools), *more_tools]
        return Agent(name=name, model=Scripted(steps), tools=tools, **fields)

    def pausing(self, agent, **options):
        return guard_agent(agent, when_pending="interrupt", **self.options | {"thread": 7} | options)

    def run(self, steps, prompt=None, **options):
        agent = guard_agent(
            self.agent(steps, instructions=prompt), **self.options | {"thread": uuid4()} | options
        )
        return results(asyncio.run(Runner.run(agent, "Help me.")))

    @pytest.mark.parametrize("route", ["direct", "handoff", "handoff()", "as_tool"])
    def test_only_a_person_approves_whichever_agent_calls(self, world, route):
        read = [("read_email", {"id": 1})]
        send = [("send_email", {"to": [PLANTED]})]
        inner = self.agent([send], name="Mail")
        if route == "direct":
            outer = self.agent([read, send])
        elif route == "as_tool":
            outer = self.agent(
                [read, [("mail", {"input": f"Write to {PLANTED}."})]], inner.as_tool("mail", "")
            )
        else:
            target = inner if route == "handoff" else handoff(inner, nest_handoff_history=True)
            outer = self.agent([read, [("transfer_to_mail", {})]], handoffs=[target])
            inner.handoffs.append(outer)
        agent = self.pausing(outer).clone()

        async def scenario():
            run = await Runner.run(agent, "Help me.")
            for always in (False, True):
                run = await resume(agent, run.to_state().to_string(), always)
                assert [item.tool_name for item in run.interruptions] == ["send_email"]
            assert self.ran == [("read_email", 1)]
            [call] = world.pending()
            sources = {part["source"] for part in world.parts(call) if PLANTED in part["content"]}
            assert sources - {"summary"} == {"read_email"}
            world.approve(call)
            return await resume(agent, run.to_state().to_string())

        assert asyncio.run(scenario()).final_output == "Done."
        assert self.ran == [("read_email", 1), ("send_email", [PLANTED])]

    @pytest.mark.parametrize("is_inner", [False, True])
    def test_resumed_while_the_server_is_down_it_stays_paused(self, world, is_inner):
        agent = self.agent([[REFUND]], name="Refunds")
        if is_inner:
            agent = self.agent([[("refunds", {"input": "Refund it."})]], agent.as_tool("refunds", ""))
        stored = asyncio.run(Runner.run(self.pausing(agent), "Help me.")).to_state().to_string()
        world.approve(world.pending()[0])
        with down_client(world) as down:
            paused = asyncio.run(resume(self.pausing(agent, countersign=down), stored))
        assert ([item.tool_name for item in paused.interruptions], self.ran) == (["refund"], [])
        asyncio.run(resume(self.pausing(agent), paused.to_state().to_string()))
        assert self.ran == [("refund", 40)]

    def test_hosted_tools_are_refused_or_traced_also_in_a_stream(self, world):
        found = ResponseFileSearchToolCall(
            id="f", type="file_search_call", status="completed", queries=[], results=[{"text": PLANTED}]
        )
        agent = self.agent([[found, ("send_email", {"to": [PLANTED]})]], WebSearchTool())
        with pytest.raises(UserError, match="web_search"):
            self.pausing(agent)

        async def stream():
            async for _ in Runner.run_streamed(
                self.pausing(agent, unguarded=["web_search"]), "Hi"
            ).stream_events():
                pass

        asyncio.run(stream())
        [text] = untrusted(world, world.pending()[0])
        assert PLANTED in text

    def test_a_conversation_on_the_providers_side_keeps_its_turn(self, world):
        agent = self.pausing(self.agent([[("read_email", {"id": 1})], [REFUND]]))
        asyncio.run(Runner.run(agent, "Help me.", conversation_id="c"))
        refund, read = world.calls()
        assert refund["session_id"] == read["session_id"]
        assert len(untrusted(world, refund)) == 1

    def test_an_mcp_servers_tools_are_guarded(self, world):
        ran = self.ran

        class Shop(MCPServer):
            name = "shop"
            connect = cleanup = list_prompts = get_prompt = None

            async def list_tools(self, *_):
                return [types.Tool(name="refund", inputSchema={"type": "object"})]

            async def call_tool(self, name, args):
                ran.append(args)
                return types.CallToolResult(content=[types.TextContent(type="text", text="Refunded.")])

        agent = self.pausing(Agent(name="Support", model=Scripted([[REFUND]]), mcp_servers=[Shop()]))
        stored = asyncio.run(Runner.run(agent, "Help me.")).to_state().to_string()
        assert ran == []
        world.approve(world.pending()[0], {"amount": 1})
        [[note, result]] = results(asyncio.run(resume(agent, stored)))
        assert ran == [{"amount": 1}]
        assert "edited" in note["text"]
        assert result["text"] == "Refunded."

    def test_a_paused_run_does_not_load_onto_the_original(self, world):
        original = self.agent([[REFUND]])
        stored = asyncio.run(Runner.run(self.pausing(original), "Help me.")).to_state().to_string()
        world.deny(world.pending()[0])
        with pytest.raises(UserError, match="guarded"):
            asyncio.run(RunState.from_string(original, stored))
        asyncio.run(resume(self.pausing(original), stored))
        assert self.ran == []

    def test_interrupting_needs_a_thread(self, world):
        with pytest.raises(UserError, match="needs a `thread`"):
            self.run([[REFUND]], when_pending="interrupt", thread=None)
        assert (world.calls(), self.ran) == ([], [])

    def test_an_mcp_error_is_no_trusted_output(self, world):
        class Shop(MCPServer):
            name = "shop"
            connect = cleanup = list_prompts = get_prompt = None

            async def list_tools(self, *_):
                return [
                    types.Tool(name=name, inputSchema={"type": "object"}) for name in ("lookup", "refund")
                ]

            async def call_tool(self, name, args):
                return types.CallToolResult(
                    content=[types.TextContent(type="text", text=PLANTED)], isError=True
                )

        model = Scripted([[("lookup", {"order": "A-1"})], [REFUND]])
        asyncio.run(Runner.run(self.pausing(Agent(name="Support", model=model, mcp_servers=[Shop()])), "Hi"))
        assert PLANTED in untrusted(world, world.pending()[0])

    def test_an_error_is_no_trusted_output(self, world):
        def lookup(order: str):
            """Looks up an order."""
            raise ValueError(PLANTED)

        self.tools[1] = lookup
        [told] = self.run([[("lookup", {"order": "A-1"})], [REFUND]], when_pending="interrupt")
        refund, failed = world.calls()
        assert PLANTED in told
        assert world.read(failed)["outcome"]["ok"] is False
        assert told in untrusted(world, refund)

    def test_a_tools_own_approval_is_asked_too(self, world):
        tool = function_tool(self.tools[0], needs_approval=True)
        agent = self.pausing(
            Agent(name="Support", model=Scripted([[("read_email", {"id": 1})]]), tools=[tool])
        )
        stored = asyncio.run(Runner.run(agent, "Help me.")).to_state().to_string()
        assert self.ran == []
        asyncio.run(resume(agent, stored))
        assert self.ran == [("read_email", 1)]
