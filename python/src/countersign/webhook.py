import base64
import hmac
import json
import time
from collections.abc import Mapping

from .errors import CountersignError
from .wire import JsonObject

_TOLERANCE_SECONDS = 300


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> JsonObject:
    """The event in a request that follows Standard Webhooks. `body` is the request's own, not JSON written anew."""
    key = base64.b64decode(secret.strip().removeprefix("whsec_"))
    if not key:
        raise CountersignError("bad_setting", "The webhook's secret is empty.")
    found = {name.lower(): value for name, value in headers.items()}
    id_, sent, signatures = (found.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    content = body.encode() if isinstance(body, str) else body
    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{id_}.{sent}.".encode() + content, "sha256"))
    if not any(hmac.compare_digest(expected, signature) for signature in signatures.encode().split()):
        raise CountersignError("bad_signature", "The webhook's signature is missing or wrong.")
    if abs(time.time() - int(sent)) > _TOLERANCE_SECONDS:
        raise CountersignError("bad_signature", "The webhook's time is more than five minutes from now.")
    event: JsonObject = json.loads(content)
    return event
