"""A guard on Countersign's REST API, with the standard library only. Copy it into your project."""

import json
import os
import uuid
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class NotRun(Exception):
    """The tool did not run. The message says why, and is fit to hand to the model."""


def request(method, path, body=None):
    url = os.environ.get("COUNTERSIGN_URL", "http://localhost:3000").rstrip("/") + "/api/v1" + path
    data = None if body is None else json.dumps(body, allow_nan=False).encode()
    outgoing = Request(url, data, {"Content-Type": "application/json"}, method=method)
    outgoing.add_unredirected_header("Authorization", "Bearer " + os.environ["COUNTERSIGN_KEY"])
    try:
        with urlopen(outgoing, timeout=75) as response:
            return json.load(response)
    except HTTPError as error:
        raise NotRun(f"Countersign answered {error.code}: {error.read().decode(errors='replace')}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise NotRun(f"Countersign could not be reached: {error}") from error


class Session:
    """One user's request. `intent` is what they typed, never the model's words."""

    def __init__(self, principal, intent):
        self.path = "/sessions/" + request("POST", "/sessions", {"principal": principal, "intent": intent})["id"]
        self.unsent = {}

    def open_turn(self, intent, replying_to=None):
        """Start the turn of a new user message. `replying_to` is the agent's message that it answers."""
        request("POST", self.path + "/turns", {"intent": intent, **({"replying_to": replying_to} if replying_to else {})})

    def add_untrusted(self, source, content):
        """Record outside text that the model reads. It goes with the next call."""
        part_id = str(uuid.uuid4())
        self.unsent[part_id] = {"id": part_id, "source": source, "content": content}

    def run(self, tool, args, function, facts=None):
        """Submit, wait, redeem, run `function` with the approved arguments, and report.

        `facts` takes the same arguments and returns a dict from your own records. It is called to submit and to redeem.
        """

        def with_facts(body):
            return {**body, "facts": facts(**body["args"])} if facts else body

        parts = list(self.unsent.values())
        call = request("POST", self.path + "/calls", with_facts({"tool": tool, "args": args, "provenance": parts}))
        for part in parts:
            self.unsent.pop(part["id"], None)

        while call["status"] == "pending":
            call = request("GET", f"/calls/{call['id']}?wait=60")
        if call["status"] != "approved":
            why = [call["comment"]] if call["comment"] else [reason["message"] for reason in call["reasons"]]
            raise NotRun(" ".join([f"The call to {tool} was {call['status']}.", *why]))

        # A reviewer may have edited the arguments, so only the redeemed ones run.
        claim = {"confirmation_id": call["confirmation_id"], "tool": tool, "args": call["args"]}
        approved = request("POST", "/confirmations/redeem", with_facts(claim))["args"]
        succeeded = False
        try:
            result = function(**approved)
            succeeded = True
            self.add_untrusted(tool, result if isinstance(result, str) else json.dumps(result, default=str))
            return result
        except Exception as error:
            self.add_untrusted(tool, str(error))
            raise
        finally:
            # The tool has run by now, and a lost report must not say otherwise.
            with suppress(NotRun):
                request("POST", f"/calls/{call['id']}/outcome", {"ok": succeeded})
