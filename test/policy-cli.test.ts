import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { packageRoot } from "@/lib/shared/package-root";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { MAIL, POLICY } from "./support/world";

const { world } = await serveWorld();
const { admin } = world;
const { key } = await world.newKey({ kind: "admin" });
const folder = await mkdtemp(path.join(tmpdir(), "countersign-policy-"));
const file = path.join(folder, "policy.yaml");
afterAll(() => rm(folder, { recursive: true }));

const run = (...args: string[]) =>
  new Promise<{ code: unknown; output: string }>((resolve) => {
    const env = { NODE_ENV: "production", COUNTERSIGN_URL: admin.url, COUNTERSIGN_KEY: key } as const;
    const main = path.join(packageRoot(), "dist", "countersign.js");
    execFile(process.execPath, [main, "policy", ...args], { cwd: folder, env }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, output: out + err }),
    );
  });
const inForce = () => ok(admin.get("/policy"));
const text = () => readFile(file, "utf8");
const edit = async (change: (text: string) => string) => writeFile(file, change(await text()));

test("git and the console take turns, and neither overwrites the other", { timeout: 60_000 }, async () => {
  await (await world.openSession()).submit("send_email", MAIL);
  await run("pull");
  expect(parse(await text())).toEqual(POLICY);

  await edit(
    (old) => `${old}rules:\n  # Until the audit\n  - { id: no-mail, when: effect == "send", then: deny }\n`,
  );
  const diff = await run("diff", "--exit-code");
  expect(diff).toEqual({
    code: 4,
    output: expect.stringMatching(/\+ {2}- id: no-mail.*1 of 1 recent call.*-> DENY_POLICY/s),
  });
  expect((await run("push")).code).toBe(0);
  expect((await run("push")).code).toBe(0);
  const pushed = await inForce();
  expect([pushed.version, pushed.policy.rules[0].id]).toEqual([2, "no-mail"]);

  const fromConsole = { ...pushed.policy, tools: { ...POLICY.tools, archive: { effect: "write" } } };
  await ok(admin.put("/policy", fromConsole));
  const unedited = await text();
  await edit((old) => old.replace("then: deny", "then: ask"));
  const edited = await text();
  expect([(await run("push")).code, (await run("pull")).code]).toEqual([2, 2]);
  expect([(await inForce()).policy, await text()]).toEqual([fromConsole, edited]);

  await writeFile(file, unedited);
  await run("pull");
  expect(parse(await text())).toEqual(fromConsole);
  expect(await text()).toMatch(/^# countersign-version: 3 .*# Until the audit/s);

  await writeFile(file, edited);
  await run("push", "--force");
  expect((await inForce()).policy).toEqual(parse(edited));
});

test("a faulty file or key saves nothing, and no control character reaches the terminal", async () => {
  const { version } = await inForce();
  await writeFile(file, 'tools: {}\nagents: {}\n"\\e[2J": 1\n');
  expect(await run("push", "--force")).toEqual({
    code: 1,
    output: expect.stringContaining("policy.yaml:3:1: error: Unknown field (/\\u{1b}[2J)"),
  });
  await writeFile(file, "tools: { post: { effect: send } }\nagents: {}\n");
  expect((await run("check", "--strict")).code).toBe(1);
  expect((await run("push", "--force", "--key", world.app.key)).code).toBe(3);
  expect((await inForce()).version).toBe(version);
});

test("explain says what each waiver makes of a call, and that its agent is observed", async () => {
  const observe_until = new Date(Date.now() + 3_600_000).toISOString();
  const policy = {
    tools: { "shop_*": { effect: "write" } },
    agents: { bot: { tools: ["shop_*"], observe_until } },
    waivers: [
      { id: "small", tools: ["shop_refund"], when: "args.amount > 0 && args.amount <= facts.total" },
      { id: "broken", tools: ["shop_*"], when: "facts.absent == 1" },
    ],
  };
  await writeFile(path.join(folder, "shop.json"), JSON.stringify(policy));
  const call = "{ agent: bot, tool: shop_refund, args: { amount: 90 }, facts: { total: 80 } }";
  await writeFile(path.join(folder, "call.yaml"), call);
  expect(await run("explain", "call.yaml", "shop.json")).toEqual({
    code: 0,
    output: expect.stringMatching(
      /Nothing is enforced.*REQUIRE_HUMAN.*small: does not match.*at most the fact total.*broken: fails.*absent/s,
    ),
  });
});
