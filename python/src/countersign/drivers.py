"""The two ways of waiting.

The package's logic is written once, as coroutines that wait only through a `Driver`. The blocking driver never
suspends, so `finish` runs such a coroutine to its end without an event loop.
"""

import asyncio
import inspect
import os
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from functools import cache
from typing import Any, Protocol, TypeVar, cast

import httpx

T = TypeVar("T")

#: How a caller gives up on a call.
ABORTS = (asyncio.CancelledError, KeyboardInterrupt)

# Each call that waits for a person holds a connection, and must not keep other calls from getting one.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)
_tls = cache(httpx.create_ssl_context)


class Driver(Protocol):
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    async def sleep(self, seconds: float) -> None: ...

    async def resolve(self, value: T | Awaitable[T]) -> T:
        """What an application's function returned, awaited if need be."""

    async def shield(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        """Does `work`. If the caller is cancelled meanwhile, it is finished all the same, and then undone."""


def finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    work.close()
    raise RuntimeError("Blocking code tried to suspend.")


class Blocking:
    def __init__(self) -> None:
        # By process, since a forked worker must not share its parent's connections.
        self._clients: dict[int, httpx.Client] = {}

    async def send(self, request: httpx.Request) -> httpx.Response:
        pid = os.getpid()
        client = self._clients.get(pid) or self._clients.setdefault(
            pid, httpx.Client(verify=_tls(), limits=_LIMITS)
        )
        return client.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def resolve(self, value: T | Awaitable[T]) -> T:
        if inspect.iscoroutine(value):
            value.close()
            raise TypeError(f"{value.__qualname__} is async, so it needs an async tool or method.")
        return cast(T, value)

    async def shield(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        return await work

    def close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            client.close()


class Awaiting:
    def __init__(self) -> None:
        # By loop, since a connection belongs to the loop that opened it.
        self._clients: dict[object, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]] = {}

    async def _hold(self, loop: object, client: httpx.AsyncClient) -> AsyncGenerator[None, None]:
        """A loop closes its unfinished generators as it shuts down, and so this one's client."""
        try:
            yield
        finally:
            del self._clients[loop]
            await client.aclose()

    async def send(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            client = httpx.AsyncClient(verify=_tls(), limits=_LIMITS)
            holder = self._hold(loop, client)
            self._clients[loop] = client, holder
            await anext(holder)
        return await self._clients[loop][0].send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def resolve(self, value: T | Awaitable[T]) -> T:
        return cast(T, await value if inspect.isawaitable(value) else value)

    async def shield(self, work: Coroutine[Any, Any, T], undo: Callable[[T], Awaitable[None]]) -> T:
        task = asyncio.create_task(work)

        async def finish_and_undo() -> None:
            await undo(await task)

        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            await asyncio.shield(asyncio.gather(finish_and_undo(), return_exceptions=True))
            raise
