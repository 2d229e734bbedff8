import json
import os
import random
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from decimal import Decimal
from itertools import count
from typing import Any

import httpx

from .drivers import Driver
from .errors import CountersignError, RequestRefused, Unreachable
from .values import exact_number
from .wire import JsonObject

_RETRIES = 4


def _base_url(text: str) -> str:
    match = re.fullmatch(r"(https?://[^\s/@?#]+[^\s?#]*?)(/api/v1)?/*", text.strip(), re.IGNORECASE)
    try:
        if match and not httpx.URL(match[1]).userinfo:
            return match[1]
    except httpx.InvalidURL:
        pass
    message = "Countersign's URL must start with http:// or https:// and hold no user name or password."
    raise CountersignError("bad_setting", message)


def _encode(body: object) -> bytes:
    mark = ""

    # The encoder cannot write a long decimal as a number, so it goes as a marked string whose quotes are then removed.
    def marked(number: Decimal) -> str:
        nonlocal mark
        if not isinstance(number, Decimal):
            raise TypeError(f"A {type(number).__name__} has no JSON form.")
        mark = mark or uuid.uuid4().hex
        return f"{mark}{number}"

    text = json.dumps(body, ensure_ascii=False, allow_nan=False, default=marked)
    if mark:
        text = re.sub(f'"{mark}([^"]+)"', r"\1", text)
    # Half a surrogate pair, as in a badly decoded file name, becomes its JSON escape.
    return text.encode(errors="backslashreplace")


class _Passing(Exception):
    """A failure that is worth a retry, after the pause that the server asked for."""

    def __init__(self, error: CountersignError, pause: float = 0) -> None:
        self.error = error
        self.pause = pause


class Transport:
    """Sends requests to one server. Every request that the package makes is safe to repeat."""

    def __init__(self, url: str | None, key: str | None, timeout: float) -> None:
        self.url = _base_url(url or os.environ.get("COUNTERSIGN_URL", "").strip() or "http://localhost:3000")
        key = (os.environ.get("COUNTERSIGN_KEY", "") if key is None else key).strip()
        if not key:
            raise CountersignError(
                "bad_setting", "Countersign needs a key: pass `key`, or set COUNTERSIGN_KEY."
            )
        if not re.fullmatch(r"[!-~]+", key):
            raise CountersignError("bad_setting", "Countersign's key holds a space or a stray character.")
        if not timeout > 0:
            raise CountersignError("bad_setting", "`timeout` must be a positive number of seconds.")
        self._headers = {
            "authorization": f"Bearer {key}",
            "content-type": "application/json",
            "countersign-numbers": "exact",
        }
        self._timeout = timeout

    async def request(
        self,
        driver: Driver,
        method: str,
        path: str,
        body: JsonObject | Callable[[], Awaitable[JsonObject]] | None = None,
        *,
        expect: str | None = None,
        key: str | None = None,
        hold: float = 0,
        until: float = 0,
    ) -> Any:
        """Returns the answer, which must have the field `expect`: something else that answers 200 is no approval.

        A `body` that is a function is made anew for each attempt. The server may `hold` the request for so many
        seconds, and failures are retried `until` that time, however many there are.
        """
        headers = {**self._headers, "idempotency-key": key} if key else self._headers
        deadline = 0.0
        for attempt in count():
            content = None if body is None else _encode(await body() if callable(body) else body)
            deadline = deadline or max(time.time() + self._timeout + hold, until)
            timeout = httpx.Timeout(max(0.001, min(self._timeout + hold, deadline - time.time())))
            url = f"{self.url}/api/v1{path}"
            extensions = {"timeout": timeout.as_dict()}
            try:
                request = httpx.Request(method, url, headers=headers, content=content, extensions=extensions)
                return await self._attempt(driver, request, expect)
            except _Passing as failure:
                pause = max(failure.pause, min(2, 0.05 * 2 ** min(attempt, 6) * random.uniform(1, 2)))
                if time.time() + pause >= (deadline if attempt < _RETRIES else until):
                    raise failure.error from failure.__cause__
            await driver.sleep(pause)

    async def _attempt(self, driver: Driver, request: httpx.Request, expect: str | None) -> JsonObject:
        try:
            response = await driver.send(request)
        except httpx.HTTPError as cause:
            raise _Passing(Unreachable(self.url, str(cause) or type(cause).__name__)) from cause
        status = response.status_code
        if 300 <= status < 400:
            raise Unreachable(self.url, "it redirects, and the key is sent nowhere else. Use the final URL.")
        try:
            answer = {} if status == 204 else response.json(parse_float=exact_number)
        except ValueError:
            answer = None
        error: CountersignError = Unreachable(self.url, f"the answer (HTTP {status}) is not from its API")
        if isinstance(answer, dict):
            if status < 300 and (expect is None or expect in answer):
                return answer
            if status >= 400 and "code" in answer and "detail" in answer:
                error = Unreachable(self.url, answer["detail"]) if status >= 500 else RequestRefused(answer)
        if status >= 500 or status in (408, 429):
            pause = response.headers.get("retry-after", "")
            raise _Passing(error, int(pause) if pause.isdecimal() else 0)
        raise error
