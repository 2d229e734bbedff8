"""For a framework that decides whether to pause before it runs a tool."""

from .conversation import AdapterOptions, ToolUse, _ThreadCall
from .errors import CountersignError, is_outage
from .wire import Call


async def awaits_person(
    options: AdapterOptions, use: ToolUse, *, is_async: bool
) -> Call | CountersignError | None:
    """Submits without redeeming, and gives the call if it is held, or the error if the server cannot be asked."""
    try:
        thread_call = _ThreadCall(options, use, is_async)
        call = await thread_call.check()
    except CountersignError as error:
        # Running the tool meets any other error again, and tells the model.
        return error if is_outage(error) else None
    if call["status"] != "pending":
        return None
    await thread_call._passage._tell_pending(call)
    return call
