"""A submitted call's way to its end: wait, redeem, run and report."""

import asyncio
import math
import time
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict
from urllib.parse import quote

from .batches import sliced
from .drivers import ABORTS, Driver
from .errors import CountersignError, NotApproved, StillPending, Unreachable, logger
from .history import OPAQUE, Piece, tool_piece
from .outbox import Outbox, Unsent
from .transport import Transport
from .values import json_object
from .wire import Call, JsonObject, Part, Step, present

#: Short enough for the idle limits of common proxies.
_POLL_SECONDS = 25
SUMMARY_LENGTH = 2000


class Loaders(TypedDict, total=False):
    """What the application reads from its own records for a call's arguments. If either raises, the tool does not run."""

    #: The state that the call depends on. It is loaded to submit and again to redeem, and must be the same.
    facts: Callable[[JsonObject], object] | None
    #: For a tool with a resource rule: the record that the approved arguments name, or None if there is none.
    resource: Callable[[JsonObject], object] | None


class WaitOptions(Loaders, total=False):
    #: After so many seconds, raise `StillPending` and leave the call waiting. By default, wait until it expires.
    wait: float | None
    #: Told once if the call waits for a person.
    on_pending: Callable[[Call], object] | None
    #: What a cancellation does to a call that waits. With `wait=0` it is always left.
    on_abort: Literal["withdraw", "leave"]


@dataclass(frozen=True)
class ToolContext:
    call_id: str
    tool: str
    #: True if a reviewer changed the arguments.
    edited: bool
    #: The only fields that the policy lets the tool hand back, if it lists any.
    fields: list[str] | None
    #: The facts as they were just loaded to redeem. Make a write conditional on them.
    facts: JsonObject | None
    #: The id of the waiver that let the call run without a person.
    waived_by: str | None
    #: While the agent is only observed: the decision that the gate would have given.
    would: str | None


_running: ContextVar[ToolContext] = ContextVar("countersign_call")


def current_call() -> ToolContext:
    """Inside a guarded tool: the call that it is running for."""
    if context := _running.get(None):
        return context
    raise CountersignError("no_call", "`current_call` works only inside a guarded tool.")


def call_path(call_id: str) -> str:
    return f"/calls/{quote(call_id, safe='')}"


def message_of(error: BaseException) -> str:
    return str(error) or type(error).__name__


def assert_known(options: Any, kind: Any) -> None:
    """A misspelt option, such as `fact`, would silently drop a check."""
    if stray := options.keys() - kind.__required_keys__ - kind.__optional_keys__:
        raise TypeError(f"`{min(stray)}` is not an option here.")


async def load(
    driver: Driver, loaders: Loaders, name: Literal["facts", "resource"], args: JsonObject
) -> JsonObject:
    """The request's field for one loader, or no field if there is no such loader."""
    loader = loaders.get(name)
    if loader is None:
        return {}
    try:
        found = await driver.resolve(loader(deepcopy(args)))
    except Exception as cause:
        message = f"The {name} for this call could not be loaded: {message_of(cause)}"
        raise CountersignError("load_failed", message) from cause
    if found is None and name == "facts":
        # A call without facts is not checked again, so a forgotten `return` must not pass for one.
        message = 'The `facts` function must return a dict. For a missing record, return one such as {"order": None}.'
        raise CountersignError("bad_facts", message)
    return {name: None if found is None else json_object(found, name)}


class Passage:
    """One call's passage through the gate."""

    def __init__(
        self,
        transport: Transport,
        outbox: Outbox,
        driver: Driver,
        options: WaitOptions,
        submitted: JsonObject | None = None,
    ) -> None:
        self._submitted = submitted
        self._transport = transport
        self._outbox = outbox
        self._driver = driver
        self._options = options
        self._facts: JsonObject | None = None
        #: Lets a retried request get the first one's redemption, which nobody else can get.
        self.redeem = str(uuid.uuid4())
        self.suspends = options.get("wait") not in (None, math.inf)
        self._withdraws = options.get("wait") != 0 and options.get("on_abort") != "leave"
        self.loads = bool(options.get("facts") or options.get("resource"))

    async def submit(self, request: Coroutine[Any, Any, Step]) -> Step:
        """A cancellation does not cut the request short: only its answer says which call to withdraw."""
        return await self._driver.shield(request, self._abandon)

    async def _abandon(self, step: Step) -> None:
        if step["next"] == "run":
            await self._outbox.now(
                self._driver, self._report(step, False, [], "Aborted before the tool ran.")
            )
        elif step["next"] != "refuse" and self._withdraws:
            with suppress(CountersignError):
                await self._transport.request(self._driver, "DELETE", call_path(step["call"]["id"]))

    async def approve(self, step: Step, check: Callable[[JsonObject], object] | None = None) -> Step:
        """Returns only if the tool may run now. `check` may refuse the arguments before their approval is spent."""
        wait = self._options.get("wait")
        wait_end = time.time() + (math.inf if wait is None else wait)
        is_held = False
        try:
            while step["next"] != "run":
                call = step["call"]
                if step["next"] == "refuse":
                    raise NotApproved(call, step["refusal"]["code"], step["refusal"]["message"])
                if call["status"] == "pending":
                    if not is_held:
                        await self._tell_pending(call)
                    is_held = True
                    call = await self._decided(call, wait_end)
                if check and call["status"] == "approved":
                    check(self._unmasked(call) or call["args"])
                # A person's approval should outlast a restart of the server, as the wait for it did.
                until = min(_expiry(call), wait_end) if is_held else 0
                step = await self._start(call, step.get("session_id"), until)
        except ABORTS:
            # Shielded, since some frameworks go on cancelling a task until it ends.
            await self._driver.shield(self._abandon(step), _nothing)
            raise
        return step

    def _unmasked(self, call: Call) -> JsonObject | None:
        """An observed agent's call may be stored masked, and still runs as it was submitted."""
        return self._submitted if call.get("masked") else None

    async def _tell_pending(self, call: Call) -> None:
        try:
            if on_pending := self._options.get("on_pending"):
                await self._driver.resolve(on_pending(deepcopy(call)))
        except Exception:
            logger.warning("`on_pending` failed for call %s.", call["id"], exc_info=True)

    async def _decided(self, call: Call, wait_end: float) -> Call:
        while call["status"] == "pending":
            left = wait_end - time.time()
            if left <= 0:
                raise StillPending(call)
            # The server holds a request for whole seconds.
            hold = int(min(_POLL_SECONDS, left))
            if hold == 0:
                await self._driver.sleep(min(left, 0.1))
            path, until = f"{call_path(call['id'])}?wait={hold}", min(_expiry(call), wait_end)
            try:
                call = await self._transport.request(
                    self._driver, "GET", path, expect="status", hold=hold, until=until
                )
            except Unreachable as error:
                if wait_end > _expiry(call):
                    raise
                raise StillPending(call) from error
        return call

    async def _start(self, call: Call, session_id: str | None, until: float) -> Step:
        is_approved = call["status"] == "approved"
        if is_approved and "facts" in call and not self._options.get("facts"):
            message = "This call was submitted with facts, so taking it up needs the same `facts` function."
            raise CountersignError("bad_facts", message)

        # Loaded for each attempt: a retry that outlasts an outage must not vouch for how things were before it.
        async def body() -> JsonObject:
            fields = present(redeem=self.redeem, args_digest=call["args_digest"], session_id=session_id)
            if is_approved:
                args = self._unmasked(call)
                fields |= present(args=args)
                fields |= await load(self._driver, self._options, "facts", args or call["args"])
                fields |= await load(self._driver, self._options, "resource", args or call["args"])
            self._facts = fields.get("facts")
            return fields

        path = f"{call_path(call['id'])}/start"
        step: Step = await self._transport.request(
            self._driver, "POST", path, body, expect="next", until=until
        )
        return step

    async def run(self, step: Step, tool: Callable[[], Any]) -> Any:
        """Runs the tool of a redeemed call. Its error is reported here, and its result by `report`."""
        call, fields = step["call"], step["redemption"].get("fields")
        context = ToolContext(
            call["id"],
            call["tool"],
            call["edited"],
            fields,
            self._facts,
            call.get("waived_by"),
            call.get("would"),
        )
        token = _running.set(context)
        try:
            return await self._driver.resolve(tool())
        except Exception as error:
            message = message_of(error)
            # A result that is withheld is no failure, which would invite a second run.
            ran = isinstance(error, CountersignError) and error.code == "unfilterable"
            pieces = [tool_piece(call["tool"], message)]
            await self._outbox.now(self._driver, self._report(step, ran, pieces, message, is_error=ran))
            raise
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
            logger.warning("Call %s was interrupted as it ran, so its outcome is unknown.", call["id"])
            raise
        finally:
            _running.reset(token)

    async def report(
        self,
        step: Step,
        describe: Callable[[], tuple[list[Piece], bool]],
        parts: list[Part] | None = None,
    ) -> list[Piece]:
        """Reports a tool that has returned. `describe` gives its result's pieces, and whether that is an error."""
        try:
            pieces, is_error = describe()
        except Exception:
            logger.warning("The result of call %s could not be read.", step["call"]["id"], exc_info=True)
            unread = "(a result that could not be read)"
            pieces, is_error = (
                [{"content": unread, "source": step["call"]["tool"], "media_type": OPAQUE}],
                True,
            )
        unsent = self._report(step, True, pieces, is_error=is_error)
        unsent.parts = parts or []
        if step.get("report") == "soon":
            self._outbox.soon(unsent)
        else:
            await self._outbox.now(self._driver, unsent)
        return pieces

    def _report(
        self, step: Step, ok: bool, pieces: list[Piece], summary: str | None = None, *, is_error: bool = False
    ) -> Unsent:
        call = step["call"]
        return Unsent(
            present(
                call_id=call["id"],
                session_id=step.get("session_id", call["session_id"]),
                ok=ok,
                summary=summary and summary[:SUMMARY_LENGTH],
                pieces=sliced(pieces),
                is_error=is_error or None,
            )
        )


def _expiry(call: Call) -> float:
    return datetime.fromisoformat(call["expires_at"]).timestamp()


async def _nothing(_: object) -> None:
    pass
