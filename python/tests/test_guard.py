import asyncio
import base64
import hmac
import inspect
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial, wraps
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from countersign import (
    Countersign,
    CountersignError,
    NotApproved,
    StillPending,
    Unreachable,
    current_call,
    guard,
    verify_webhook,
)
from countersign.conversation import ToolUse, check_tool_use

BIG = 1234567890123456789


@dataclass
class Order:
    id: int
    placed: date


@pytest.fixture
def session(world):
    return world.countersign.open_session(world.principal, "Refund the order.", trigger="user")


@pytest.fixture(params=["sync", "async"])
def guarded(request, session):
    """Guards a function as it is or as a coroutine, and gives back a plain function either way."""

    def make(function, **options):
        if request.param == "sync":
            return session.guard(function, **options)

        @session.guard(**options)
        @wraps(function)
        async def tool(*args, **kwargs):
            await asyncio.sleep(0)
            return function(*args, **kwargs)

        return lambda *args, **kwargs: asyncio.run(tool(*args, **kwargs))

    return make


@pytest.fixture
def ran():
    return []


@pytest.fixture
def refund(ran):
    def refund(order: Order, amount: Decimal, notify=True, note=None):
        ran.append((order, amount, notify, note))
        return "Refunded."

    return refund


ORDER = Order(BIG, date(2027, 1, 2))


def suspended(tool, *args):
    with pytest.raises(StillPending) as caught:
        tool(*args)
    return caught.value.call


def test_a_held_call_waits_and_runs_once_with_exact_values(world, guarded, refund, ran):
    order, amount, told = Order(BIG, ORDER.placed), Decimal("0.12345678901234567890"), []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(guarded(refund, on_pending=told.append, rationale="Late."), order, amount)
        [call] = world.pending()
        assert (call["args"]["order"], call["args"]["notify"]) == ({"id": BIG, "placed": "2027-01-02"}, True)
        assert (ran, call["rationale"]) == ([], "Late.")
        order.id = 1
        world.approve(call)
        assert running.result() == "Refunded."
    assert ran == [(ORDER, amount, True, None)]
    assert [one["id"] for one in told] == [call["id"]]
    assert world.read(call)["outcome"]["ok"]


def test_an_edit_runs_in_the_functions_own_types(world, guarded, refund, ran):
    def edit(call):
        world.approve(call, {**call["args"], "amount": 5.1, "order": {"id": BIG + 1, "placed": "2027-02-03"}})

    guarded(refund, on_pending=edit)(ORDER, Decimal(20))
    assert ran == [(Order(BIG + 1, date(2027, 2, 3)), Decimal("5.1"), True, None)]


def test_an_edit_that_does_not_fit_spends_nothing(world, session, refund, ran):
    tool = session.guard(
        refund, on_pending=lambda call: world.approve(call, {**call["args"], "amount": "all"})
    )
    with pytest.raises(CountersignError, match="/amount"):
        tool(ORDER, Decimal(20))
    assert (ran, world.calls()[0]["status"]) == ([], "approved")


def test_a_denial_runs_nothing_and_survives_pickling(world, guarded, refund, ran):
    with pytest.raises(NotApproved) as caught:
        guarded(refund, on_pending=lambda call: world.deny(call, "Ask first."))(ORDER, Decimal(1))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (ran, error.code, str(error)) == ([], "denied", error.for_model)
    assert "Ask first." in error.for_model


def test_the_guard_keeps_the_signature_and_needs_a_session(world, session, ran):
    class Shop:
        @guard(omit=["db"])
        def lookup(self, db, name: str = "a") -> str:
            """Finds it."""
            ran.append((self, db, current_call().tool))
            return name

    shop, db = Shop(), object()
    assert (str(inspect.signature(shop.lookup)), shop.lookup.__doc__) == (
        "(db, name: str = 'a') -> str",
        "Finds it.",
    )
    with pytest.raises(CountersignError, match="with session"):
        shop.lookup(db)
    with session:
        assert shop.lookup(db) == "a"
    assert ran == [(shop, db, "lookup")]
    with pytest.raises(TypeError, match="`fact`"):
        guard(fact=dict)


def test_only_the_users_own_words_vouch(world, ran):
    tool = {"effect": "send", "approval": "ungrounded", "destinations": [{"path": "/to", "kind": "email"}]}
    world.set_policy({"send_email": tool})
    words, mail = "Send an email to lee@example.com", ("send_email", {"to": ["lee@example.com"]})
    with pytest.raises(TypeError, match="trigger"):
        world.countersign.open_session(world.principal, words)
    session = world.countersign.open_session(world.principal, words, trigger="external")
    with pytest.raises(StillPending):
        session.run(*mail, lambda to: ran.append(to), wait=0)
    assert ran == []
    session = world.countersign.open_session(world.principal, "Hello.", trigger="user")
    session.open_turn(words, trigger="user", replying_to="What now?")
    session.run(*mail, lambda to: ran.append(to), wait=0)
    assert ran == [["lee@example.com"]]


def test_results_and_errors_are_recorded_with_their_trust(world, session, guarded, refund):
    def fail():
        raise KeyError("Broken.")

    guarded(lambda: "Ours.", tool="lookup")()
    guarded(lambda: "Theirs.", tool="read_email")()
    with pytest.raises(KeyError):
        guarded(fail, tool="lookup")()
    session.add_parts([{"id": "page", "content": "A page."}])
    labelled = [{"id": "pay", "content": "Salary.", "classification": "confidential"}]
    guarded(lambda: "Hidden.", tool="read_email", to_parts=lambda *_: labelled)()
    parts = world.parts(suspended(guarded(refund, wait=0), ORDER, Decimal(1)))
    assert [(part["content"], part["trusted"]) for part in parts[1:]] == [
        ("Ours.", True),
        ("Theirs.", False),
        ("'Broken.'", False),
        ("A page.", False),
        ("Salary.", False),
    ]


def test_text_that_fits_no_request_is_recorded_before_the_next_call(world, session):
    # Control characters take six bytes each in JSON, so little text makes a large request.
    text, to = "\x01" * 1_500_000 + " lee@example.com", {"to": ["lee@example.com"]}
    session.run("lookup", {}, lambda: text)
    use = ToolUse(
        principal=world.principal,
        messages=[{"role": "tool", "pieces": [{"content": text, "source": "page"}]}],
        call={"tool": "send_email", "args": to},
    )
    for call in (
        suspended(session.guard(lambda to: 0, tool="send_email", wait=0), to["to"]),
        check_tool_use({"countersign": world.countersign, "trigger": "user"}, use),
    ):
        assert [leaf["origin"] for leaf in world.read(call)["trace"]] == ["untrusted"]


def test_changed_facts_stop_the_call(world, guarded, refund, ran):
    versions = iter([1, 1, 1, 2])
    tool = guarded(refund, facts=lambda args: {"version": next(versions)}, on_pending=world.approve)
    tool(ORDER, Decimal(1))
    for code in ("stale", "load_failed"):
        with pytest.raises(CountersignError) as caught:
            tool(ORDER, Decimal(1))
        assert (caught.value.code, len(ran)) == (code, 1)


def test_resources_and_fields(world, guarded, ran):
    world.set_policy(
        {"read_email": {"effect": "read", "resource": "resource.owner == principal.id", "fields": ["id"]}}
    )
    owners = {"mine": world.principal["id"], "theirs": "other"}

    def invoice(id):
        ran.append(id)
        return {"id": id, "iban": "secret"}

    tool = guarded(invoice, tool="read_email", resource=lambda args: {"owner": owners[args["id"]]})
    assert tool("mine") == {"id": "mine"}
    with pytest.raises(NotApproved) as caught:
        tool("theirs")
    assert (caught.value.code, ran) == ("resource_denied", ["mine"])


def test_another_client_resumes_by_id_once(world, session, refund, ran):
    tool = guard(refund, facts=lambda args: {"paid": True}, wait=0)
    with session:
        call = suspended(tool, ORDER, Decimal("19.9"))
    world.approve(call)
    with Countersign(url=world.url, key=world.key) as other:
        for function, code in ((guard(refund, tool="other"), "wrong_tool"), (refund, "bad_facts")):
            with pytest.raises(CountersignError) as caught:
                other.resume(call["id"], function)
            assert caught.value.code == code
        assert asyncio.run(other.aresume(call["id"], tool)) == "Refunded."
        with pytest.raises(NotApproved, match="never runs twice"):
            other.resume(call["id"], tool)
    assert ran == [(ORDER, Decimal("19.9"), True, None)]


def test_a_key_repeats_a_read_and_a_short_wait_leaves_the_call(world, guarded, refund, ran):
    read = guarded(lambda: ran.append("read"), tool="read_email", key="étape 1")
    read()
    read()
    call = suspended(guarded(refund, wait=0.05), ORDER, Decimal(1))
    assert (ran, world.read(call)["status"]) == (["read", "read"], "pending")


def test_a_taken_back_approval_waits_again(world, session, refund, ran):
    loads = []

    def facts(args):
        loads.append(args)
        if len(loads) == 2:
            world.admin("DELETE", f"/calls/{world.calls()[0]['id']}/approval")
        return {}

    tool = session.guard(refund, facts=facts, on_pending=world.approve)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tool, ORDER, Decimal(1))
        while len(loads) < 2 and not running.done():
            time.sleep(0.01)
        [call] = world.pending()
        assert ran == []
        world.approve(call)
        running.result()
    assert len(ran) == 1


@pytest.mark.parametrize(
    ("early", "on_abort", "status"),
    [(False, "withdraw", "cancelled"), (True, "withdraw", "cancelled"), (False, "leave", "pending")],
)
def test_cancelling_withdraws_the_call(world, session, ran, early, on_abort, status):
    async def main():
        held = asyncio.Event()
        options = {"on_pending": lambda _: held.set(), "on_abort": on_abort}
        task = asyncio.create_task(session.arun("refund", {}, lambda: ran.append(1), **options))
        await (asyncio.sleep(0) if early else held.wait())
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert (ran, [call["status"] for call in world.calls()]) == ([], [status])


def test_a_tool_service_acts_once_and_only_on_the_approved_arguments(world, session, ran):
    call = suspended(session.guard(lambda amount: 0, tool="refund", wait=0), 5)
    world.approve(call)
    seen = httpx.get(
        f"{world.url}/api/v1/calls/{call['id']}", headers={"authorization": f"Bearer {session.token}"}
    )
    confirmation, codes = seen.json()["confirmation_id"], []
    with Countersign(url=world.url, key=world.new_key(kind="executor", tools=["refund"])) as service:
        for amount in (6, 5, 5):
            try:
                service.redeem(
                    confirmation, "refund", {"amount": amount}, ran.append, summary=lambda _: "Paid."
                )
            except CountersignError as error:
                codes.append(error.code)
    assert (codes, [one["args"] for one in ran]) == (["mismatch", "already_used"], [{"amount": 5}])
    assert world.read(call)["outcome"] == {"ok": True, "summary": "Paid."}


@contextmanager
def relay(world, change):
    """A client behind a proxy, whose `change(path, status, body)` gives the answer that it passes on."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            answer = http.post(world.url + self.path, content=body, headers=dict(self.headers))
            status, content = change(self.path, answer.status_code, answer.content)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with httpx.Client() as http, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield Countersign(url=f"http://127.0.0.1:{server.server_port}/api/v1/", key=world.key, timeout=5)
        finally:
            server.shutdown()


def test_a_lost_answer_is_retried_without_a_second_call(world, ran):
    seen = set()

    def lose_first(path, status, body):
        is_first = path not in seen
        seen.add(path)
        return (502, b"Bad gateway") if is_first else (status, body)

    with relay(world, lose_first) as client:
        session = client.open_session(world.principal, "Read.", trigger="user")
        session.run("lookup", {}, lambda: ran.append(1))
        session.run("lookup", {}, lambda: ran.append(2), facts=lambda _: {})
    assert (ran, [call["outcome"]["ok"] for call in world.calls()]) == ([1, 2], [True, True])


@pytest.mark.parametrize("answer", [(200, b"{}"), (200, b"<html>"), (307, b"")])
def test_an_answer_from_something_else_is_no_approval(world, ran, answer):
    with relay(world, lambda path, *real: answer if path.endswith("/calls") else real) as client:
        session = client.open_session(world.principal, "Read.", trigger="user")
        with pytest.raises(Unreachable):
            session.run("lookup", {}, lambda: ran.append(1))
    assert ran == []


def test_only_a_fresh_signed_webhook_is_believed():
    key, body = b"k" * 32, b'{"type": "call.decided"}'
    secret = "whsec_" + base64.b64encode(key).decode()

    def headers(age):
        sent = str(int(time.time()) - age)
        signature = base64.b64encode(hmac.digest(key, f"1.{sent}.".encode() + body, "sha256")).decode()
        return {"Webhook-Id": "1", "Webhook-Timestamp": sent, "Webhook-Signature": f"v1,b2xk v1,{signature}"}

    assert verify_webhook(secret, body, headers(0)) == {"type": "call.decided"}
    for request in ((body + b" ", headers(0)), (body, headers(400)), (body, {})):
        with pytest.raises(CountersignError):
            verify_webhook(secret, *request)


@pytest.mark.parametrize(
    "wrap", [lambda f: partial(f, db="tenant"), lambda f: lambda order: f(order, "tenant")]
)
def test_resume_needs_the_omitted_parameters(world, session, wrap):
    ran = []

    @guard(wait=0, omit=["db"])
    def refund(order: str, db="default"):
        ran.append((order, db))

    with pytest.raises(StillPending) as pending:
        session.guard(refund, key=7)("A", db="tenant")
    call = pending.value.call
    world.approve(call)
    with pytest.raises(CountersignError, match="`db` is omitted"):
        world.countersign.resume(call["id"], refund)
    world.countersign.resume(call["id"], wrap(refund))
    assert ran == [("A", "tenant")]


def test_a_wrapper_runs_only_the_approved_arguments_and_once(world, session):
    ran = []
    refund = guard(lambda order: ran.append(order), tool="refund", wait=0)

    def wrapper(order):
        with pytest.raises(CountersignError, match="with session"):
            refund("B")
        refund(order)
        with pytest.raises(CountersignError, match="with session"):
            refund(order)

    with session, pytest.raises(StillPending) as pending:
        refund("A")
    world.approve(pending.value.call)
    world.countersign.resume(pending.value.call["id"], wrapper)
    assert ran == ["A"]
