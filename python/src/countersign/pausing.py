"""For a framework that decides whether to pause before it runs a tool."""

from .conversation import AdapterOptions, ToolUse, _ThreadCall
from .errors import CountersignError
from .wire import Call


async def awaits_person(options: AdapterOptions, use: ToolUse, *, is_async: bool) -> Call | None:
    """Submits without redeeming, and gives the call if it is held."""
    thread_call = _ThreadCall(options, use, is_async)
    try:
        call = await thread_call.check()
    except CountersignError:
        return None  # Running the tool meets the same error, and tells the model.
    if call["status"] != "pending":
        return None
    await thread_call._passage._tell_pending(call)
    return call
