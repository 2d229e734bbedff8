"""Pieces of any size and number, in requests that the server takes."""

import json
from collections.abc import Iterable

from .history import Piece

_MEBI = 1024 * 1024
#: What one request may carry in pieces, beside a call's arguments.
_BATCH_BYTES = 6.5 * _MEBI
#: Half of a session's quota.
_RECORDED_BYTES = 16 * _MEBI
#: A value that lies across a cut is whole in the next slice.
_OVERLAP = 8192


def _most_bytes(piece: Piece) -> int:
    # JSON takes at most six bytes for a character, which spares measuring a small piece.
    if len(piece["content"]) <= _MEBI // 4:
        return len(piece["content"]) * 6 + 1024
    return len(json.dumps(piece, ensure_ascii=False).encode(errors="backslashreplace"))


def sliced(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces, with each that no request can carry in slices, or cut to its start if no session could hold it."""
    result: list[Piece] = []
    for piece in pieces:
        if _most_bytes(piece) <= _BATCH_BYTES:
            result.append(piece)
            continue
        content = piece["content"]
        length = len(content.encode(errors="backslashreplace"))
        for start in range(0, len(content) - _OVERLAP, _MEBI):
            result.append({**piece, "content": content[start : start + _MEBI + _OVERLAP], "sliced": True})
            result[-1].pop("json", None)
            if length > _RECORDED_BYTES:
                result[-1]["length"] = length
                break
    return result


def in_batches(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """As many batches as it takes, and at least one."""
    batches: list[list[Piece]] = [[]]
    total = 0
    for piece in pieces:
        size = _most_bytes(piece)
        total += size
        if batches[-1] and total > _BATCH_BYTES:
            batches.append([])
            total = size
        batches[-1].append(piece)
    return batches
