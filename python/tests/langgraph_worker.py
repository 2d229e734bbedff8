"""A worker that pauses two threads and is killed, or one that takes them up."""

import json
import sys
from pathlib import Path

from adapter_cases import Journal, tools_for
from langchain.agents import create_agent
from langgraph.types import Command
from langgraph_support import FileSaver, Scripted

from countersign.langgraph import CountersignMiddleware

phase, folder, user = sys.argv[1:]
if phase == "resume":
    input()
saver, told = FileSaver(Path(folder, "checkpoints")), []
for amount in (1, 2):
    model = Scripted(steps=[[("refund", {"order": "A-1", "amount": amount})]])
    guard = CountersignMiddleware(principal={"id": user}, trigger="user", when_pending="interrupt")
    agent = create_agent(model, tools_for(Journal()), middleware=[guard], checkpointer=saver)
    config = {"configurable": {"thread_id": amount}}
    if phase == "start":
        assert agent.invoke({"messages": "Refund me."}, config)["__interrupt__"]
    else:
        told.append(agent.invoke(Command(resume=True), config)["messages"][-2].content)
if phase == "start":
    saver.save()
    print("paused", flush=True)
    input()
print(json.dumps(told))
