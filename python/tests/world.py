"""One test's view of the real server: an application's key, and the moves of an admin who reviews."""

import os
import time
import uuid
from pathlib import Path

from countersign import Countersign

ROOT = Path(__file__).parents[2]
TOOLS = {
    "read_email": {"effect": "read"},
    "lookup": {"effect": "read", "output": "trusted"},
    "write_note": {"effect": "write"},
    "refund": {"effect": "write", "approval": "always"},
    "send_email": {"effect": "send", "destinations": [{"path": "/to", "kind": "email"}]},
}


class World:
    def __init__(self, url, http):
        self.url = url
        self.http = http
        self.policy = None
        self.reset()
        self.key = self.new_key(kind="app", agent="support-bot")
        self.countersign = Countersign(url=url, key=self.key)
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.pathsep.join(str(ROOT / "python" / name) for name in ("src", "tests")),
            "COUNTERSIGN_URL": url,
            "COUNTERSIGN_KEY": self.key,
        }

    def reset(self):
        self.principal = {"id": str(uuid.uuid4())}
        self.set_policy()

    def admin(self, method, path, body=None):
        response = self.http.request(method, path, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def new_key(self, **fields):
        return self.admin("POST", "/keys", {"name": "test", **fields})["key"]

    def set_policy(self, tools=None, **sections):
        tools = {**TOOLS, **(tools or {})}
        policy = {
            "tools": tools,
            "agents": {"support-bot": {"tools": list(tools)}},
            "egress": {"allow": [{"kind": "email", "match": "*@example.com"}]},
            **sections,
        }
        if policy != self.policy:
            self.admin("PUT", "/policy", policy)
            self.policy = policy

    def calls(self, query=""):
        """This test's calls, newest first."""
        listed = self.admin("GET", f"/calls?{query}")["data"]
        return [call for call in listed if call["principal_id"] == self.principal["id"]]

    def pending(self, count=1):
        deadline = time.monotonic() + 20
        while len(held := self.calls("status=pending")) != count:
            assert time.monotonic() < deadline, f"{len(held)} calls are pending, not {count}"
            time.sleep(0.01)
        return held

    def decide(self, call, decision, **more):
        given = {name: value for name, value in more.items() if value is not None}
        body = {"decision": decision, "args_digest": call["args_digest"], **given}
        return self.admin("POST", f"/calls/{call['id']}/decision", body)

    def approve(self, call, args=None):
        return self.decide(call, "approve", args=args)

    def deny(self, call, comment=None):
        return self.decide(call, "deny", comment=comment)

    def read(self, call):
        return self.admin("GET", f"/calls/{call['id']}")

    def parts(self, call):
        """The parts that the call was judged on."""
        return self.admin("GET", f"/calls/{call['id']}/context")["parts"]
