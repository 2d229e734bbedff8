"""A scripted model for the OpenAI Agents SDK."""

import json
from uuid import uuid4

from agents import Model, ModelResponse, Runner, RunState, Usage, set_tracing_disabled
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

set_tracing_disabled(True)


def output_item(entry):
    if not isinstance(entry, tuple):
        return entry
    name, args = entry
    return ResponseFunctionToolCall(
        type="function_call", call_id=uuid4().hex, name=name, arguments=json.dumps(args)
    )


class Scripted(Model):
    """Each step is a list of (tool, args) or of ready output items."""

    def __init__(self, steps):
        self.steps = iter(steps)

    async def get_response(self, *_, **__):
        done = [ResponseOutputText(type="output_text", text="Done.", annotations=[])]
        output = [output_item(entry) for entry in next(self.steps, [])] or [
            ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=done)
        ]
        return ModelResponse(output=output, usage=Usage(), response_id=uuid4().hex)

    async def stream_response(self, *_, **__):
        response = Response.model_construct(
            id=uuid4().hex, output=(await self.get_response()).output, usage=None
        )
        yield ResponseCompletedEvent(type="response.completed", sequence_number=0, response=response)


def results(run):
    return [item.output for item in run.new_items if item.type == "tool_call_output_item"]


async def resume(agent, stored, always=False):
    state = await RunState.from_string(agent, stored)
    for item in state.get_interruptions():
        state.approve(item, always_approve=always)
    return await Runner.run(agent, state)
