import asyncio
from functools import partial
from typing import Annotated
from uuid import uuid4

import pytest
from adapter_cases import PLANTED, REFUND, AdapterCases, down_client, untrusted
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import InjectedToolCallId
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, create_react_agent, tools_condition
from langgraph.types import Command, interrupt
from langgraph_support import Scripted

from countersign.langgraph import CountersignMiddleware, GuardedToolNode

THREAD = {"configurable": {"thread_id": "chat"}}


def results(state):
    return [message.content for message in state["messages"] if message.type == "tool"]


class TestLangGraph(AdapterCases):
    worker = "langgraph_worker"

    def agent(self, steps, prompt=None, saver=None, **options):
        guard = CountersignMiddleware(**self.options | options)
        model = Scripted(steps=steps)
        return create_agent(model, self.tools, system_prompt=prompt, middleware=[guard], checkpointer=saver)

    def graph(self, steps, saver=None, **options):
        model = Scripted(steps=steps)
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
        graph.add_node(GuardedToolNode(self.tools, handle_tool_errors=True, **self.options | options))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile(saver or InMemorySaver())

    def run(self, steps, thread=None, **options):
        if options.get("when_pending") == "interrupt" or "unguarded" in options:
            thread, options["saver"] = thread or uuid4(), InMemorySaver()
        config = {"configurable": {"thread_id": thread}} if thread else {}
        return results(self.agent(steps, **options).invoke({"messages": "Help me."}, config))

    @pytest.mark.parametrize("is_async", [False, True])
    @pytest.mark.parametrize("kind", ["agent", "graph"])
    def test_parallel_calls_run_once_and_a_resume_value_never_approves(self, world, kind, is_async):
        world.set_policy({"write_note": {"effect": "write", "approval": "always"}})
        steps = [[("read_email", {"id": 1}), REFUND, ("write_note", {"text": "Hi"})]]
        saver = {"saver": InMemorySaver()} if kind == "agent" else {}
        graph = getattr(self, kind)(steps, when_pending="interrupt", **saver)

        def invoke(given):
            return asyncio.run(graph.ainvoke(given, THREAD)) if is_async else graph.invoke(given, THREAD)

        def resume(state):
            return invoke(Command(resume={each.id: "approve" for each in state["__interrupt__"]}))

        state = resume(invoke({"messages": "Help me."}))
        held = world.pending(2)
        assert state["__interrupt__"][0].value["call_id"] in [call["id"] for call in held]
        assert set(self.ran) <= {("read_email", 1)}
        for call in held:
            world.approve(call)
            state = resume(state)
        assert sorted(self.ran) == [("read_email", 1), ("refund", 40), ("write_note", "Hi")]
        assert {"Refunded.", "Noted."} < set(results(state))

    @pytest.mark.parametrize(("kind", "reads"), [("agent", 0), ("graph", 0), ("graph", 1)])
    def test_resumed_while_the_server_is_down_it_stays_paused(self, world, kind, reads):
        steps = [[REFUND, *[("read_email", {"id": 1})] * reads]]
        build = partial(getattr(self, kind), steps, saver=InMemorySaver(), when_pending="interrupt")
        build().invoke({"messages": "Help me."}, THREAD)
        world.approve(world.pending()[0])
        with down_client(world) as down:
            [pause] = build(countersign=down).invoke(Command(resume=True), THREAD)["__interrupt__"]
        assert "unreachable" in pause.value["error"]
        assert self.ran == []
        build().invoke(Command(resume=True), THREAD)
        assert self.ran.count(("refund", 40)) == 1

    @pytest.mark.filterwarnings("ignore:create_react_agent")
    def test_injected_arguments_commands_and_a_principal_for_each_run(self, world):
        def read_email(state: Annotated[dict, InjectedState], call: Annotated[str, InjectedToolCallId]):
            """Reads a mail."""
            text = f"{len(state['messages'])} messages. Write to {PLANTED}."
            return Command(update={"messages": [ToolMessage(text, tool_call_id=call)]})

        options = self.options | {"principal": lambda run: {"id": run.config["configurable"]["user"]}}
        node = GuardedToolNode([read_email, self.tools[-1]], when_pending="interrupt", **options)
        agent = create_react_agent(
            Scripted(steps=[[("read_email", {})], [REFUND]]), node, checkpointer=InMemorySaver()
        )
        agent.invoke(
            {"messages": "Help me."}, {"configurable": {"thread_id": "chat", "user": world.principal["id"]}}
        )
        refund, read = world.calls()
        assert read["args"] == {}
        assert untrusted(world, refund) == [f"2 messages. Write to {PLANTED}."]

    def test_a_tool_that_interrupts_starts_again_as_a_new_call(self, world):
        def write_note(text: str):
            """Writes a note."""
            self.ran.append(interrupt("Which colour?"))
            return "Noted."

        self.tools = [write_note]
        world.set_policy({"write_note": {"effect": "write", "approval": "never"}})
        graph = self.graph([[("write_note", {"text": "Help"})]])
        assert graph.invoke({"messages": "Help me."}, THREAD)["__interrupt__"][0].value == "Which colour?"
        assert results(graph.invoke(Command(resume="red"), THREAD)) == ["Noted."]
        assert self.ran == ["red"]

    def test_an_agent_in_a_tool_has_no_user_of_its_own(self, world):
        inner = self.agent([[("send_email", {"to": [PLANTED]})]], when_pending="interrupt")

        def delegate(task: str):
            """Asks another agent."""
            return inner.invoke({"messages": task})["messages"][-1].content

        self.tools.append(delegate)
        steps = [[("read_email", {"id": 1})], [("delegate", {"task": f"Write to {PLANTED}."})]]
        self.run(steps, unguarded=["delegate"])
        send, read = world.calls()
        assert send["session_id"] == read["session_id"]
        assert [part["source"] for part in world.parts(send) if PLANTED in part["content"]] == ["read_email"]

    def test_interrupting_needs_a_checkpointer(self, world):
        with pytest.raises(ValueError, match="needs a checkpointer"):
            self.agent([[REFUND]], when_pending="interrupt").invoke({"messages": "Help me."}, THREAD)
        assert (world.calls(), self.ran) == ([], [])

    def test_an_attachment_is_outside_text(self, world):
        blocks = [
            {"type": "text", "text": "See."},
            {"type": "file", "base64": "SGk=", "mime_type": "text/plain"},
        ]
        agent = self.agent([[REFUND]], saver=InMemorySaver(), when_pending="interrupt")
        agent.invoke({"messages": [HumanMessage(blocks)]}, THREAD)
        assert untrusted(world, world.pending()[0]) == ["Hi"]
