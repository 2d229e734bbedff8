import logging
from typing import Any

from .wire import Call, JsonObject

#: Failures that no caller waits for, such as a late report, are logged here as warnings.
logger = logging.getLogger("countersign")


class CountersignError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # Task queues and process pools pickle errors, and the default would call `__init__` with the message alone.
        return Exception.__new__, (type(self),), {**vars(self), "args": self.args}


class NotApproved(CountersignError):
    """The gate or a person stopped the call, and the tool did not run."""

    def __init__(self, call: Call, code: str, message: str) -> None:
        super().__init__(code, message)
        self.call = call
        #: What to give the model as the tool's result.
        self.for_model = message


class StillPending(CountersignError):
    """`wait` has passed. The call still waits, and the same `key` or `resume` finds it again."""

    def __init__(self, call: Call) -> None:
        super().__init__("still_pending", f"The call still waits for a person at {call['review_url']}")
        self.call = call


class Unreachable(CountersignError):
    """No usable answer came, and the tool did not run."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__("unreachable", f"Countersign at {url} is unreachable: {reason}")


class RequestRefused(CountersignError):
    """The server refused the request itself. `code` is the problem's."""

    def __init__(self, problem: JsonObject) -> None:
        super().__init__(problem["code"], problem["detail"])
        self.problem = problem


def is_outage(error: BaseException) -> bool:
    """Whether the server could not be asked at all, through no fault of the call, so that a later try may succeed."""
    if isinstance(error, RequestRefused):
        return error.problem.get("status") in (401, 408, 429)
    return isinstance(error, CountersignError) and error.code in ("unreachable", "bad_setting")
