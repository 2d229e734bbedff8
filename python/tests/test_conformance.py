"""Runs the cases that every SDK must pass. conformance/README.md describes their format."""

import asyncio
import json
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from world import ROOT

from countersign import Countersign, CountersignError, NotApproved
from countersign.conversation import ToolUse, arun_tool_use, run_tool_use
from countersign.fields import pick_fields
from countersign.history import tool_piece

SPEC = json.loads((ROOT / "conformance" / "cases.json").read_text())
RUNNERS = {"sync": run_tool_use, "async": lambda *given: asyncio.run(arun_tool_use(*given))}


class Crash(BaseException):
    """Passes every handler, as the end of a process does."""


class Worker:
    """One case's worker, with the history that outlives its processes."""

    def __init__(self, world, key, away, case, run):
        self.world, self.key, self.away, self.case, self.run = world, key, away, case, run
        self.principal = {"id": str(uuid.uuid4())}
        self.messages = [{"role": "user", "text": "Please help."}]
        self.held = []
        self.restart("resume")

    def restart(self, how):
        url, timeout = (self.away, 0.2) if how == "away" else (self.world.url, 30)
        self.countersign = Countersign(url=url, key=self.key, timeout=timeout)
        self.messages = deepcopy(self.messages[:1] if how == "retry" else self.messages)
        self.run_id = str(uuid.uuid4())

    def review(self, review, **more):
        if review == "take_back":
            self.world.admin("DELETE", f"/calls/{self.held[-1]['id']}/approval")
        else:
            self.world.decide(self.held[-1], review, **more)

    def call(self, step):
        call, seen, loads = step["call"], {"runs": [], "says": ""}, []
        tool = call["tool"]
        if not any(one["id"] == call["id"] for message in self.messages for one in message.get("calls", [])):
            self.messages.append({"role": "assistant", "calls": [call]})

        def facts(args, principal):
            loads.append(args)
            if len(loads) == 2 and (event := step.get("while_loading")):
                if event == "crash":
                    raise Crash
                self.review(**event)
            return step["facts"][: len(loads)][-1]

        def on_pending(held):
            self.held.append(held)
            if "meanwhile" in step:
                self.review(**step["meanwhile"])

        def execute(args, note, fields):
            seen["runs"].append(args)
            seen["says"] = note or ""
            if step["ends"] == "crash":
                raise Crash
            if "throws" in step:
                raise RuntimeError(step["throws"])
            return pick_fields(step.get("result", "done"), fields)

        options = {
            "countersign": self.countersign,
            "trigger": self.case.get("trigger", "user"),
            "facts": {tool: facts} if "facts" in step else {},
            "resource": {tool: lambda *_: step["resource"]} if "resource" in step else {},
            "on_pending": on_pending,
        }
        use = ToolUse(
            principal=self.principal,
            thread="thread" if self.case.get("thread", True) else None,
            run=self.run_id,
            messages=list(self.messages),
            call=call,
            wait=0 if step.get("suspends") else 30,
            execute=execute,
            to_pieces=lambda result: [tool_piece(tool, result)],
        )
        try:
            answer = self.run(options, use)
            seen |= {"ends": "ran", "returns": answer}
        except (NotApproved, RuntimeError) as error:
            answer = str(error)
            seen |= {"ends": getattr(error, "code", "threw"), "says": answer}
        except CountersignError as error:
            return seen | {"ends": error.code.removeprefix("still_"), "says": str(error)}
        except Crash:
            return seen | {"ends": "crash"}
        self.messages.append({"role": "tool", "pieces": [tool_piece(tool, answer)]})
        return seen

    def take(self, step):
        match step:
            case {"user": text}:
                self.messages.append({"role": "user", "text": text})
            case {"restart": how}:
                self.restart(how)
            case {"review": _}:
                self.review(**step)
            case {"kill": True}:
                scope = {"principal": self.principal["id"]}
                self.world.admin("PUT", "/kill-switch", {"engaged": True, "scope": scope})
            case {"await": status}:
                deadline = time.monotonic() + 10
                while self.world.read(self.held[-1])["status"] != status:
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
            case {"held": count}:
                assert len({call["id"] for call in self.held}) == count
            case _:
                seen = self.call(step)
                assert (seen["ends"], seen["runs"]) == (step["ends"], step.get("runs", [])), (step, seen)
                assert step.get("says", "") in seen["says"]
                if "returns" in step:
                    assert seen["returns"] == step["returns"]

    def play(self):
        for step in self.case["steps"]:
            self.take(step)
        self.countersign.flush()


@pytest.fixture(scope="module")
def played(server):
    """The cases run side by side, since some wait for a call to expire."""
    server.admin("PUT", "/policy", SPEC["policy"])
    server.policy = SPEC["policy"]
    key = server.new_key(kind="app", agent="conformance")
    # A port that is held and never listened on.
    with socket.socket() as unused, ThreadPoolExecutor(6) as pool:
        unused.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{unused.getsockname()[1]}"
        yield {
            (case["name"], mode): pool.submit(Worker(server, key, away, case, run).play)
            for case in SPEC["cases"]
            for mode, run in RUNNERS.items()
        }


@pytest.mark.parametrize("mode", RUNNERS)
@pytest.mark.parametrize("name", [case["name"] for case in SPEC["cases"]])
def test_case(played, name, mode):
    assert played[name, mode].result() is None
