"""Runs a model's tool calls side by side, each behind the gate.

    python3 agent.py "Mail the customer" '[{"name": "send_email", "args": {"to": ["customer@example.com"]}}]'
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from countersign import NotRun, Session


def send_email(**mail):
    sys.stdout.write(json.dumps({"sent": mail}) + "\n")  # Your side effect goes here.
    return "Sent."


TOOLS = {"send_email": send_email}


def answer(session, tool_call):
    """What the model gets as the tool's result."""
    try:
        return session.run(tool_call["name"], tool_call["args"], TOOLS[tool_call["name"]])
    except NotRun as refusal:
        return str(refusal)


def main(intent, tool_calls):
    session = Session({"id": "user-1"}, intent)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda tool_call: answer(session, tool_call), json.loads(tool_calls)))
    print(json.dumps({"results": results}))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except NotRun as refusal:
        print(json.dumps({"results": [str(refusal)]}))
        sys.exit(1)
