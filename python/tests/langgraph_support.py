"""A scripted chat model, and a checkpointer that outlives its process."""

import pickle
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver


class Scripted(BaseChatModel):
    """Each step is a list of (tool, args). It reads its place from the history, so any process can go on."""

    steps: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        asked = max(index for index, message in enumerate(messages) if message.type == "human")
        place = sum(message.type == "ai" for message in messages[asked:])
        step = self.steps[place] if place < len(self.steps) else []
        calls = [
            {"id": f"c{len(messages)}-{n}", "name": name, "args": args} for n, (name, args) in enumerate(step)
        ]
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))]
        )


class FileSaver(InMemorySaver):
    def __init__(self, path: Path):
        super().__init__()
        self.path = path
        if path.exists():
            storage, writes, blobs = pickle.loads(path.read_bytes())
            for thread, spaces in storage.items():
                self.storage[thread].update(spaces)
            self.writes.update(writes)
            self.blobs.update(blobs)

    def save(self):
        self.path.write_bytes(pickle.dumps((dict(self.storage), dict(self.writes), dict(self.blobs))))
