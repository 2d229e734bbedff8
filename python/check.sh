#!/usr/bin/env bash
# Lints, type-checks and tests the Python package, and runs the loop from its wheel.
# With `environments`, it only makes the two that it needs: the frameworks cannot be installed together.
set -euo pipefail
cd "$(dirname "$0")"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/countersign
common=(python=3.11 httpx pytest mypy)

# environment PACKAGE...: prints the interpreter of an environment with these packages, which it makes if need be.
environment() {
  local prefix
  prefix=$cache/python-$(cksum <<<"${common[*]} $*" | cut -d' ' -f1)
  if [[ ! -e $prefix/.complete ]]; then
    command -v micromamba >/dev/null || {
      echo "Install micromamba, or name two interpreters in PYTHON_LANGGRAPH and PYTHON_OPENAI_AGENTS." >&2
      return 1
    }
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${common[@]}" "$@" >&2 || return
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin/python"
}

graph=${PYTHON_LANGGRAPH:-$(environment 'langgraph>=1.1' 'langchain>=1.2' ruff hatchling python-build pip)}
agents=${PYTHON_OPENAI_AGENTS:-$(environment 'openai-agents>=0.10')}
[[ ${1:-} != environments ]] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

with_langgraph() {
  "$graph" -m ruff check .
  "$graph" -m ruff format --check .
  "$graph" -m build --wheel --no-isolation --outdir "$scratch" >"$scratch/build" 2>&1 || { cat "$scratch/build"; return 1; }
  "$graph" -m pip install -q --no-index --no-deps --no-compile --root-user-action ignore --target "$scratch/site" "$scratch"/*.whl
  TEST_INSTALLED_WHEEL=$scratch/site "$graph" -m pytest -q --ignore-glob '*openai_agents*'
}

with_openai_agents() {
  "$agents" -m pytest -q -p no:cacheprovider tests/test_openai_agents*.py
  "$agents" -m mypy --cache-dir .mypy_cache/agents src/countersign/openai_agents*.py
  "$graph" -m mypy --cache-dir .mypy_cache/graph src --exclude openai_agents
}

with_openai_agents >"$scratch/agents" 2>&1 &
beside=$!
with_langgraph &
status=0
wait $! || status=$?
wait "$beside" || status=$?
cat "$scratch/agents"
exit "$status"
