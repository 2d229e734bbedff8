"""An agent that runs inside another's tool. Its "user" is a model, so it continues its caller's conversation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from .conversation import AdapterOptions, ToolUse
from .history import Message, tool_piece

_caller: ContextVar[tuple[AdapterOptions, ToolUse] | None] = ContextVar("countersign_caller", default=None)


@contextmanager
def calling(options: AdapterOptions, use: ToolUse) -> Iterator[None]:
    """Surrounds a tool as it runs."""
    token = _caller.set((options, use))
    try:
        yield
    finally:
        _caller.reset(token)


def in_conversation(options: AdapterOptions, use: ToolUse) -> tuple[AdapterOptions, ToolUse]:
    """The call as it is, or inside a tool, as part of the conversation that called the tool."""
    if not (caller := _caller.get()):
        return options, use
    outer_options, outer = caller
    args = outer.call["args"]
    written = list(args.values()) if isinstance(args, dict) else []

    def demoted(message: Message) -> Message:
        if message["role"] != "user":
            return message
        # Anything but the model's own argument may hold what the tool has fetched.
        text = message.get("text")
        added = [tool_piece(outer.call["tool"], text)] if text and text not in written else []
        return {"role": "tool", "pieces": [*added, *message.get("pieces", [])]}

    return {**options, "trigger": outer_options["trigger"]}, replace(
        use,
        thread=outer.thread,
        run=outer.run,
        messages=[*outer.messages, *map(demoted, use.messages)],
        found=[*outer.found, *use.found],
    )
