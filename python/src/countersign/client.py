import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack, cast

from .approval import SUMMARY_LENGTH, Loaders, assert_known, load, message_of
from .drivers import Awaiting, Blocking, Driver, finish
from .errors import logger
from .fields import pick_fields
from .outbox import Outbox
from .session import Channel, RunOptions, Session, assert_trigger, resume_call
from .transport import Transport
from .values import id_text, json_object
from .wire import JsonObject, Part, Principal, Redemption, Trigger, present

Result = TypeVar("Result")


class SessionOptions(TypedDict, total=False):
    """The other fields of `POST /sessions`."""

    #: Your id for the thread. Opening it again finds the same session, also from another process.
    external_id: str
    #: Your id for the message. A session opens one turn for each.
    intent_id: str
    replying_to: str
    stated_by: Literal["user", "operator"]
    provenance: Sequence[Part]
    tools: Sequence[str]
    parent_id: str
    continues: str
    refresh_tools: bool
    ttl_seconds: int


class RedeemOptions(Loaders, total=False):
    #: One line about the result, for the audit log.
    summary: Callable[[Any], str]


class Countersign:
    """A client for one server and key, which threads and event loops can share. Each method that waits has an
    async twin, whose name starts with `a`.

    `url` and `key` default to `COUNTERSIGN_URL` and `COUNTERSIGN_KEY`. `timeout` is the seconds for one request with
    its retries, apart from waiting for a person.
    """

    def __init__(self, *, url: str | None = None, key: str | None = None, timeout: float = 10) -> None:
        transport, blocking = Transport(url, key, timeout), Blocking()
        self._channel = Channel(transport, Outbox(transport, blocking), blocking, Awaiting())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open_session(
        self, principal: Principal, intent: str, *, trigger: Trigger, **options: Unpack[SessionOptions]
    ) -> Session:
        """`trigger` says whose words `intent` is: `user` only for the principal's own, `external` for anyone else's."""
        return finish(self._open(self._channel.blocking, principal, intent, trigger, options))

    async def aopen_session(
        self, principal: Principal, intent: str, *, trigger: Trigger, **options: Unpack[SessionOptions]
    ) -> Session:
        return await self._open(self._channel.awaiting, principal, intent, trigger, options)

    def resume(self, call_id: str, function: Callable[..., Result], **options: Unpack[RunOptions]) -> Result:
        """Takes up a call that was submitted earlier, by any process: waits, redeems, runs and reports."""
        return cast(
            Result, finish(resume_call(self._channel, self._channel.blocking, call_id, function, options))
        )

    async def aresume(
        self, call_id: str, function: Callable[..., Awaitable[Result] | Result], **options: Unpack[RunOptions]
    ) -> Result:
        return cast(
            Result, await resume_call(self._channel, self._channel.awaiting, call_id, function, options)
        )

    def redeem(
        self,
        confirmation_id: str,
        tool: str,
        args: Mapping[str, Any],
        act: Callable[[Redemption], Result],
        **options: Unpack[RedeemOptions],
    ) -> Result:
        """For the service that owns a tool: spends the confirmation, and only then acts and reports."""
        return cast(
            Result, finish(self._redeem(self._channel.blocking, confirmation_id, tool, args, act, options))
        )

    async def aredeem(
        self,
        confirmation_id: str,
        tool: str,
        args: Mapping[str, Any],
        act: Callable[[Redemption], Awaitable[Result] | Result],
        **options: Unpack[RedeemOptions],
    ) -> Result:
        return cast(
            Result, await self._redeem(self._channel.awaiting, confirmation_id, tool, args, act, options)
        )

    def flush(self) -> None:
        """Returns once the queued reports are stored."""
        finish(self._channel.outbox.flush(self._channel.blocking))

    async def aflush(self) -> None:
        await self._channel.outbox.flush(self._channel.awaiting)

    def close(self) -> None:
        """Flushes, and closes the blocking connections. An event loop closes its own as it shuts down."""
        try:
            self.flush()
        finally:
            self._channel.blocking.close()

    async def _open(
        self, driver: Driver, principal: Principal, intent: str, trigger: Trigger, options: SessionOptions
    ) -> Session:
        assert_trigger(trigger)
        await self._channel.outbox.flush(driver, (options.get("parent_id"),))
        body = present(principal=principal, intent=intent, trigger=trigger, **options)
        body |= {name: id_text(body[name]) for name in ("external_id", "intent_id") if name in body}
        if isinstance(principal, Mapping) and "id" in principal:
            body["principal"] = {**principal, "id": id_text(principal["id"])}
        opened = await self._channel.transport.request(driver, "POST", "/sessions", body, expect="token")
        # What did not fit into a full session goes to the one that continues it.
        for unsent in self._channel.outbox.unsent((options.get("continues"),)):
            unsent.report["session_id"] = opened["id"]
        return Session(self._channel, opened, options.get("parent_id"))

    async def _redeem(
        self,
        driver: Driver,
        confirmation_id: str,
        tool: str,
        args: Mapping[str, Any],
        act: Callable[[Redemption], Any],
        options: RedeemOptions,
    ) -> Any:
        assert_known(options, RedeemOptions)
        request, claimed = self._channel.transport.request, json_object(args, "args")

        async def body() -> JsonObject:
            state = await load(driver, options, "facts", claimed) | await load(
                driver, options, "resource", claimed
            )
            return {"confirmation_id": confirmation_id, "tool": tool, "args": claimed, **state}

        async def report(ok: bool, summary: Callable[[], str | None]) -> None:
            # The tool has run by now, and a lost report must not say otherwise.
            try:
                text = summary()
            except Exception:
                logger.warning("`summary` failed for call %s.", call_id, exc_info=True)
                text = None
            try:
                outcome = present(call_id=call_id, ok=ok, summary=text and text[:SUMMARY_LENGTH])
                await request(driver, "POST", "/outcomes", {"outcomes": [outcome]})
            except Exception as error:
                logger.warning("The outcome of call %s was not reported. %s", call_id, error)

        redemption = await request(
            driver, "POST", "/confirmations/redeem", body, expect="call_id", key=str(uuid.uuid4())
        )
        call_id, fields = redemption["call_id"], redemption.get("fields")
        has_run = False
        try:
            result = await driver.resolve(act(redemption))
            has_run = True
            result = pick_fields(result, fields)
        except Exception as error:
            message = message_of(error)
            await report(has_run, lambda: message)
            raise
        await report(True, lambda: options["summary"](result) if "summary" in options else None)
        return result
