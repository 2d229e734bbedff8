"""The REST API's bodies, as docs/api.md describes them."""

from typing import Any, Literal, NotRequired, Required, TypedDict

JsonObject = dict[str, Any]
Trigger = Literal["user", "schedule", "external"]


class Principal(TypedDict, total=False):
    id: Required[str]
    tenant: str
    email: str
    roles: list[str]
    attributes: JsonObject


class Part(TypedDict, total=False):
    """One piece of the agent's context. Its `authority` is `untrusted_data` by default."""

    id: Required[str]
    content: Required[str]
    authority: Literal["system", "developer", "user", "tool_output", "untrusted_data"]
    source: str
    type: str
    uri: str
    media_type: str
    classification: Literal["public", "internal", "confidential", "restricted"]
    owner: str
    derived_from: list[str]
    call_id: str


class Reason(TypedDict):
    code: str
    message: str
    rule: NotRequired[str]


class Call(TypedDict):
    id: str
    session_id: str
    agent: str
    principal_id: str
    tool: str
    effect: str | None
    args: JsonObject
    args_digest: str
    edited: bool
    masked: NotRequired[bool]
    rationale: str | None
    facts: NotRequired[JsonObject]
    decision: str
    would: NotRequired[str]
    waived_by: NotRequired[str]
    status: Literal["pending", "approved", "denied", "expired", "cancelled", "redeemed"]
    unused: NotRequired[bool]
    cancel_cause: str | None
    reasons: list[Reason]
    policy_version: int
    review_url: str
    created_at: str
    expires_at: str
    decided_at: str | None
    redeemed_at: str | None
    confirmation_id: str | None
    comment: str | None
    outcome: JsonObject | None


class Redemption(TypedDict):
    call_id: str
    principal: Principal
    args: JsonObject
    fields: NotRequired[list[str]]


class Refusal(TypedDict):
    code: str
    message: str


class Step(TypedDict, total=False):
    """What the server tells a client to do next with a call."""

    next: Required[Literal["run", "wait", "start", "refuse"]]
    call: Required[Call]
    session_id: str
    cursor: str
    redemption: Redemption
    note: str
    report: Literal["now", "soon"]
    refusal: Refusal


def present(**fields: object) -> JsonObject:
    """The API takes a missing field, and refuses a null one."""
    return {name: value for name, value in fields.items() if value is not None}
