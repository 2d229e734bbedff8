import json
import os
import subprocess

import httpx
import pytest
from world import ROOT, World

# A developer's own settings would otherwise send these runs to a tracing service.
for name in [name for name in os.environ if name.startswith(("LANGCHAIN_", "LANGSMITH_", "OPENAI_"))]:
    del os.environ[name]


@pytest.fixture(scope="session")
def server():
    with subprocess.Popen(
        ["node", "--wasm-tiering-budget=500000000", "--import", "tsx", "test/support/serve-python.ts"],
        cwd=ROOT,
        env={**os.environ, "COUNTERSIGN_LOG_LEVEL": "error"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        started = json.loads(process.stdout.readline())
        url = started["url"]
        with httpx.Client(
            base_url=f"{url}/api/v1",
            headers={**started["headers"], "countersign-numbers": "exact"},
            timeout=30,
        ) as http:
            world = World(url, http)
            yield world
            world.countersign.close()


@pytest.fixture
def world(server):
    server.reset()
    return server
