"""Runs an AI agent's tools only once Countersign has approved the call."""

from .approval import ToolContext, current_call
from .client import Countersign
from .errors import CountersignError, NotApproved, RequestRefused, StillPending, Unreachable
from .session import Session, guard
from .webhook import verify_webhook
from .wire import Call, Part, Principal, Redemption, Trigger

__all__ = [
    "Call",
    "Countersign",
    "CountersignError",
    "NotApproved",
    "Part",
    "Principal",
    "Redemption",
    "RequestRefused",
    "Session",
    "StillPending",
    "ToolContext",
    "Trigger",
    "Unreachable",
    "current_call",
    "guard",
    "verify_webhook",
]
