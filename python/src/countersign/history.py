"""A framework's messages, in the neutral form that the server takes."""

import base64
import hashlib
import json
import re
from collections.abc import AsyncIterable, Awaitable, Iterator, Sequence, Set
from decimal import Decimal
from enum import Enum
from typing import Any, Literal, Required, TypedDict
from urllib.parse import unquote_to_bytes

from .values import Inexact, members_of, to_json

OPAQUE = "application/octet-stream"

#: The system prompts that the developer vouches for.
System = str | Sequence[str] | None


class Piece(TypedDict, total=False):
    """Text that came from elsewhere, such as a tool's result or a file."""

    content: Required[str]
    source: Required[str]
    media_type: str
    uri: str
    #: Set if `content` was written here from a value.
    json: Literal[True]
    #: Set on a slice of a long text. A cut can make a new value, so it is never trusted.
    sliced: bool
    #: The whole length, if `content` is only the start.
    length: int


class ToolCall(TypedDict, total=False):
    id: str | None
    tool: Required[str]
    args: Required[Any]
    #: If the history does not show the call yet: how many with the same tool and arguments came before it in its step.
    twin: int
    #: Above 0 for a deliberate new start of the same tool call.
    attempt: int


class Message(TypedDict, total=False):
    role: Required[Literal["system", "user", "assistant", "tool"]]
    id: str | None
    #: What its author wrote.
    text: str | None
    pieces: list[Piece]
    calls: list[ToolCall]


def _piece(content: str, source: str) -> Piece:
    return {"content": content, "source": source[:256]}


def tool_piece(tool: str | None, value: object) -> Piece:
    """A tool's result as text. It has a `media_type` if some of it could only be described."""
    is_whole = True

    def readable(item: object) -> object:
        nonlocal is_whole
        if isinstance(item, bytearray | memoryview):
            item = bytes(item)
        if isinstance(item, Decimal):
            return str(item)
        if isinstance(item, Enum):
            return item.value
        if isinstance(item, BaseException):
            return str(item) or type(item).__name__
        if isinstance(item, Set):
            return list(item)
        if (members := members_of(item)) is not None:
            return dict(members)
        try:
            return to_json(item)
        except Inexact:
            pass
        if isinstance(item, bytes):
            is_whole = False
            return f"{OPAQUE}, {len(item)} bytes, SHA-256 {hashlib.sha256(item).hexdigest()}"
        if isinstance(item, Iterator | AsyncIterable | Awaitable):
            # Reading it would use it up.
            is_whole = False
            return f"({type(item).__name__}, which was not read)"
        # An object's own text may leave out what the model will be shown of it.
        is_whole = False
        return str(item)

    source = tool or "tool"
    try:
        top = value if isinstance(value, str | int | float | list | tuple | dict | None) else readable(value)
        if isinstance(top, str):
            piece = _piece(top, source)
        else:
            text = json.dumps(
                top, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=readable
            )
            piece = {**_piece(text, source), "json": True}
    except (ValueError, TypeError):
        # A cycle, a NaN, or a key that JSON cannot have.
        piece = _piece(repr(value), source)
    if not is_whole:
        piece["media_type"] = OPAQUE
    return piece


def file_piece(data: bytes | str | None, media_type: str | None = None, name: str | None = None) -> Piece:
    """A text file is sent as its text, and any other as a description. `data` is bytes, base64 or a URL."""
    source, media_type = (name or "attachment")[:256], (media_type or OPAQUE)[:256]
    if isinstance(data, str):
        if re.match(r"(?!data:)[a-z][a-z\d+.-]*:", data, re.IGNORECASE):
            return {"content": data, "source": source, "media_type": media_type, "uri": data[:8192]}
        header = match[0] if (match := re.match(r"data:[^,]*,", data, re.IGNORECASE)) else ""
        body = data[len(header) :]
        try:
            is_base64 = not header or header.lower().endswith(";base64,")
            data = base64.urlsafe_b64decode(body + "==") if is_base64 else unquote_to_bytes(body)
        except ValueError:
            return {**_piece(body, source), "media_type": OPAQUE}
    data = data or b""
    if re.search(r"^text(/|$)|[/+](json|xml|yaml)\b", media_type, re.IGNORECASE):
        return _piece(data.decode(errors="replace"), source)
    return {
        "content": f"{source} ({media_type}, {len(data)} bytes)",
        "source": source,
        "media_type": media_type,
    }


def prompts_of(system: System) -> list[str]:
    return [prompt for prompt in ([system] if isinstance(system, str) else system or []) if prompt.strip()]


def unvouched(found: str | None, system: System) -> list[Piece]:
    """Applications put retrieved documents into prompts, so one that was only found is outside text."""
    if not found or found.strip() in ("", *(prompt.strip() for prompt in prompts_of(system))):
        return []
    return [_piece(found, "system prompt")]
