import threading
from collections.abc import Collection
from dataclasses import dataclass, field

from .batches import in_batches
from .drivers import Driver, finish
from .errors import CountersignError, RequestRefused, logger
from .transport import Transport
from .wire import JsonObject, Part

_DELAY = 0.05


@dataclass(eq=False)
class Unsent:
    """A call's report, and the parts that the application records in place of its pieces."""

    report: JsonObject
    parts: list[Part] = field(default_factory=list)


class Outbox:
    """Reports that the server has not stored yet. Sending one twice is harmless, so senders need not take turns."""

    def __init__(self, transport: Transport, blocking: Driver) -> None:
        self._transport = transport
        self._blocking = blocking
        self._lock = threading.Lock()
        self._unsent: dict[Unsent, None] = {}
        self._timer: threading.Thread | None = None

    def unsent(self, sessions: Collection[str | None] | None = None) -> list[Unsent]:
        with self._lock:
            return [one for one in self._unsent if sessions is None or one.report["session_id"] in sessions]

    def stored(self, sent: list[Unsent]) -> None:
        with self._lock:
            for one in sent:
                self._unsent.pop(one, None)

    def soon(self, unsent: Unsent) -> None:
        with self._lock:
            self._unsent[unsent] = None
            if self._timer and self._timer.is_alive():
                return
            # Not a daemon, so a process that ends by itself sends its reports first.
            self._timer = threading.Timer(_DELAY, self._send_late)
            self._timer.daemon = False
            try:
                self._timer.start()
                return
            except RuntimeError:
                pass  # The interpreter is shutting down, and starts no more threads.
        self._send_late()

    async def now(self, driver: Driver, unsent: Unsent) -> None:
        """A failed report must not hide the tool's result: it stays queued, ahead of the session's next call."""
        with self._lock:
            self._unsent[unsent] = None
        try:
            await self._send(driver, unsent)
        except CountersignError as error:
            logger.warning("The outcome of call %s is not reported yet. %s", unsent.report["call_id"], error)
        except BaseException:
            self.soon(unsent)
            raise

    async def flush(self, driver: Driver, sessions: Collection[str | None] | None = None) -> None:
        for unsent in self.unsent(sessions):
            await self._send(driver, unsent)

    def _send_late(self) -> None:
        with self._lock:
            self._timer = None
        for unsent in self.unsent():
            try:
                finish(self._send(self._blocking, unsent))
            except CountersignError as error:
                logger.warning(
                    "The outcome of call %s is not reported yet. %s", unsent.report["call_id"], error
                )
                if not isinstance(error, RequestRefused):
                    return

    async def _send(self, driver: Driver, unsent: Unsent) -> None:
        refused = []
        for pieces in in_batches(unsent.report["pieces"]):
            body = {"reports": [{**unsent.report, "pieces": pieces}]}
            refused += (
                await self._transport.request(driver, "POST", "/threads/reports", body, expect="refused")
            )["refused"]
        for refusal in refused:
            if refusal["code"] == "too_large":
                # The session is full, and must not judge another call without this result.
                raise RequestRefused({**refusal, "reason": "full"})
            logger.warning("The outcome of call %s was refused: %s", refusal["call_id"], refusal["detail"])
        if unsent.parts:
            path = f"/sessions/{unsent.report['session_id']}/provenance"
            try:
                await self._transport.request(driver, "POST", path, {"parts": unsent.parts})
            except RequestRefused as error:
                if error.code != "session_ended":
                    raise
        self.stored([unsent])
