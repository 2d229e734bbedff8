// Runs on one database
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { CLAUDE_CODE } from "@/lib/core/policy/starters/claude-code";
import { ok } from "./support/client";
import { CAN_SANDBOX } from "./support/sandbox";
import { startServer } from "./support/server";
import { createWorkshop, GH_TOKEN, reviewDuring, writeFiles } from "./support/workshop";
import { createWorld } from "./support/world";

describe.skipIf(!CAN_SANDBOX)("stepping outside", () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let world: Awaited<ReturnType<typeof createWorld>>;
  let shop: ReturnType<typeof createWorkshop>;
  let mark: string;

  beforeAll(async () => {
    server = await startServer();
    world = await createWorld(server.admin, CLAUDE_CODE.policy);
  });
  afterAll(() => server.stop());
  beforeEach(() => {
    shop = createWorkshop();
    mark = path.join(shop.root, "ran-outside");
  });
  afterEach(() => shop.remove());

  const start = (script: string, env = {}) =>
    shop.countersign(["run", "--", "sh", "-c", script], {
      env: { COUNTERSIGN_URL: server.url, COUNTERSIGN_KEY: world.app.key, ...env },
    });
  const run = (script: string, review: Parameters<typeof reviewDuring>[2] = () => "approve", env = {}) =>
    reviewDuring(world, start(script, env), review);
  const COMMIT = "git checkout -qb fix && git commit -qm Fix --allow-empty";

  test("a push happens only once it is approved, and shows where it goes and what it sends", async () => {
    const answers = ["deny", "approve"] as const;
    let before: object = {};
    let turn = 0;
    const { asked, stdout, code } = await run(
      `${COMMIT}; git push -u origin fix; echo $?; git push -u origin fix`,
      () => {
        before = shop.pushed();
        return answers[turn++] ?? "deny";
      },
    );
    const commit = shop.git("rev-parse", "fix");
    expect(before).not.toHaveProperty("fix");
    expect([code, stdout.split("\n")[0]]).toEqual([0, "126"]);
    expect(shop.pushed().fix).toBe(commit);
    expect(shop.git("rev-parse", "origin/fix")).toBe(commit);
    expect(asked[1]).toMatchObject({
      tool: "command.outside",
      args: { command: "git push -u origin fix", cwd: shop.project },
      facts: { remotes: { origin: shop.remote }, commits: { fix: commit } },
    });
  });

  test("a commit that changes while its push waits is not pushed", async () => {
    const { code } = await run(`${COMMIT}; git push origin fix`, () => {
      shop.git("commit", "--allow-empty", "--message", "Unseen");
      return "approve";
    });
    expect(code).toBe(126);
    expect(shop.pushed()).not.toHaveProperty("fix");
  });

  test("approved git commands run none of the workspace's code, and follow none of its links", async () => {
    const hook = `#!/bin/sh\ntouch ${mark}\n`;
    writeFiles(shop.project, {
      "hooks/pre-push": hook,
      "hooks/reference-transaction": hook,
      "hooks/watch": hook,
    });
    writeFiles(shop.project, { "bin/git-receive-pack": hook, "bin/gh": hook });
    shop.git("config", "core.hooksPath", "hooks");
    shop.git("config", "core.fsmonitor", "hooks/watch");
    const victim = path.join(shop.home, ".gitconfig");
    const victimText = readFileSync(victim, "utf8");
    const { stdout, stderr, asked } = await run(
      `git -c core.hooksPath=none checkout -qb fix
       ln -s ~/.config/gh/hosts.yml .git/objects/info/alternates
       ln -s ${victim} .git/FETCH_HEAD
       git push origin fix; git fetch origin; gh pr create --fill`,
      () => "approve",
      { PATH: `${shop.project}/bin:${shop.env.PATH}` },
    );
    expect(asked).toHaveLength(3);
    expect(shop.pushed()).toHaveProperty("fix");
    expect(shop.ghRuns()).toHaveLength(1);
    expect(existsSync(mark)).toBe(false);
    expect(readFileSync(victim, "utf8")).toBe(victimText);
    expect(stdout + stderr).not.toContain(GH_TOKEN);
    // The same push, run plainly, does run the hook.
    shop.git("push", "origin", "fix:other");
    expect(existsSync(mark)).toBe(true);
  });

  test("what would run the agent's code or go where it chose is refused before anyone is asked", async () => {
    shop.git("init", "--bare", "own.git");
    shop.git("remote", "add", "own", "./own.git");
    writeFiles(shop.project, { "tool.sh": `#!/bin/sh\ntouch ${mark}\n` });
    symlinkSync(shop.root, path.join(shop.project, "out"));
    const tries = [
      "git push own main",
      "git push --receive-pack=./tool.sh origin main",
      "git push --receive=./tool.sh origin main",
      "countersign outside -- git push ./own.git main",
      "countersign outside -- git -c alias.x=!./tool.sh x",
      "countersign outside -- ./tool.sh",
      "countersign outside -- $PWD/tool.sh",
      "cd out && countersign outside -- true",
      "gh auth token",
      "gh gist create ./../../../../../$PWD/README.md",
      "touch HEAD; gh gist create HEAD",
      "gh gist create $PWD/README.md",
      `git clone -q . new && cd new && git remote set-url origin ${shop.remote} && countersign outside -- git push origin HEAD:new`,
    ];
    const { stdout, asked } = await run(tries.map((line) => `(${line}); echo $?`).join("\n"));
    expect(stdout.trim().split("\n")).toEqual(tries.map(() => "126"));
    expect(asked).toEqual([]);
    expect(existsSync(mark)).toBe(false);
    expect(Object.keys(shop.pushed())).toEqual(["main"]);
  });

  test("a pull fetches outside and merges inside", async () => {
    writeFiles(shop.project, { "news.txt": "News" });
    shop.git("add", "news.txt");
    shop.git("commit", "--message", "News");
    shop.git("push", shop.remote, "main");
    shop.git("reset", "--hard", "HEAD~");
    shop.git("reflog", "expire", "--expire=now", "--all");
    shop.git("gc", "--prune=now");
    const { code, asked, stderr } = await run("git pull --rebase");
    expect(code, stderr).toBe(0);
    expect(asked.map(({ args }) => args.command)).toEqual(["git fetch"]);
    expect(readFileSync(path.join(shop.project, "news.txt"), "utf8")).toBe("News");
    expect(shop.git("rev-parse", "origin/main")).toBe(shop.pushed().main);
  });

  test("named reads need nobody, unless an option makes them more than a read", async () => {
    const more = [
      "gh pr view 1 --web",
      "gh pr view 1 -w",
      "gh pr view 1 --json title --jq env",
      "gh pr view 1 -qenv",
      "gh pr view 1 -R elsewhere.example/a/b",
      "gh pr view https://elsewhere.example/a/b/pull/1",
      "gh pr merge 1",
      "echo Text | gh pr create --body-file -",
    ];
    const { stdout, asked } = await run(["gh pr view 913 --comments", ...more].join("\n"), () => "deny");
    expect(stdout).toBe("gh ran pr view 913 --comments\n");
    expect(asked).toHaveLength(more.length);
    expect(asked.at(-1)?.facts?.words).toEqual(["gh", "pr", "create", "--body", "Text\n"]);
    expect(shop.ghRuns()).toHaveLength(1);
    expect(JSON.stringify(shop.ghRuns())).not.toContain(world.app.key);
  });

  test("any other command gets its words as they are, and gives back its output and status", async () => {
    writeFiles(shop.bin, { deploy: `#!/bin/sh\nprintf '%s|' "$@"; echo problem >&2; exit 7\n` });
    const { stdout, stderr, code } = await run(
      `countersign outside -- deploy 'a b' '$(touch ${mark})' '' --help`,
    );
    expect([code, stdout]).toEqual([7, `a b|$(touch ${mark})||--help|`]);
    expect(stderr).toContain("problem");
    expect(existsSync(mark)).toBe(false);
  });

  test("npm publishes with the user's settings, and the package's scripts stay inside", async () => {
    const published: { url?: string; token?: string; name: string }[] = [];
    const registry = createServer(async (request, response) => {
      if (request.method !== "PUT") return void response.writeHead(404).end("{}");
      const { name } = (await json(request)) as { name: string };
      published.push({ url: request.url, token: request.headers.authorization, name });
      response.end("{}");
    });
    await once(registry.listen(0, "127.0.0.1"), "listening");
    await using _ = registry;
    const address = `//127.0.0.1:${(registry.address() as { port: number }).port}/`;
    writeFiles(shop.home, {
      ".npmrc": `registry=http:${address}\n${address}:_authToken=made-up\nupdate-notifier=false\n`,
    });
    const script = `touch built; touch ${mark}; true`;
    writeFiles(shop.project, {
      "package.json": JSON.stringify({ name: "shop", version: "1.0.0", scripts: { prepack: script } }),
      ".npmrc": `registry=http:${address}agents/\n`,
    });
    const { asked, code, stderr } = await run("npm publish");
    expect(code, stderr).toBe(0);
    expect(asked[0]?.facts?.package).toEqual({ name: "shop", version: "1.0.0", registry: `http:${address}` });
    expect(published).toEqual([{ url: "/shop", token: "Bearer made-up", name: "shop" }]);
    expect([existsSync(path.join(shop.project, "built")), existsSync(mark)]).toEqual([true, false]);
  });

  test.for(["the end of the run", "the kill switch"])("%s stops a command", async (cause) => {
    writeFiles(shop.bin, { slow: `#!/bin/sh\nsleep 30 & echo $! > ${mark}; wait\n` });
    const isKill = cause === "the kill switch";
    const running = run(
      `countersign outside -- slow ${isKill ? "" : `& until [ -s ${mark} ]; do sleep 0.1; done`}`,
    );
    await vi.waitFor(() => expect(readFileSync(mark, "utf8")).toMatch(/\d/), 20_000);
    if (isKill) await ok(server.admin.put("/kill-switch", { engaged: true, reason: "A drill" }));
    await running;
    const status = `/proc/${Number(readFileSync(mark, "utf8"))}/status`;
    await vi.waitFor(
      () => expect(existsSync(status) && !/zombie/.test(readFileSync(status, "utf8"))).toBe(false),
      3000,
    );
  });
});
