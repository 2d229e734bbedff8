import { once } from "node:events";
import { connect } from "node:net";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { isPublic } from "@/lib/clients/sandbox/network/addresses";
import { Destinations, MOST_UNDECIDED } from "@/lib/clients/sandbox/network/destinations";
import { createProxy, tunnelTarget } from "@/lib/clients/sandbox/network/proxy";
import { Run } from "@/lib/clients/sandbox/run-session";
import { ok } from "./support/client";
import { CAN_SANDBOX, CURL, NETWORK_POLICY, sandboxUser, startSite } from "./support/sandbox";
import { serveWorld } from "./support/serve-world";

// Runs on both databases
vi.mock("@/lib/clients/hook/announce", () => ({ announce: () => {} }));

const { server, world } = await serveWorld(NETWORK_POLICY);
const login = { url: server.url, key: world.app.key, principal: { id: "dev" } };
const WAIT = { timeout: 30_000, interval: 20 };
const NEVER = new AbortController().signal;

function list(matches: string[], unlisted = "ask") {
  const allow = matches.map((match) => ({ kind: "url", match }));
  return ok(world.admin.put("/policy", { ...NETWORK_POLICY, egress: { unlisted, allow } }));
}

async function callsTo(port: number | string) {
  const rows = await server.runtime.db.prisma.call.findMany({ select: { id: true } });
  const calls = await Promise.all(rows.map((row) => world.read(row)));
  return calls.filter(({ args }) => args.url.endsWith(`:${port}`));
}

function heldCall(port: number) {
  return vi.waitUntil(async () => (await callsTo(port)).find(({ status }) => status === "pending"), WAIT);
}

/** The supervisor's side alone, with a resolver that asks nobody. */
function supervise(as = login) {
  const run = new Run(as, "/work", "job");
  const resolve = vi.fn(async () => [{ address: "127.0.0.1", family: 4 }]);
  const destinations = new Destinations(run, resolve);
  const reach = async (url: string) => {
    const connection = await destinations.connect(new URL(url), NEVER);
    connection.socket.destroy();
    return connection;
  };
  return { run, resolve, destinations, reach, [Symbol.asyncDispose]: () => run.end() };
}

beforeEach(() => list([]));

describe.skipIf(!CAN_SANDBOX)("from inside the sandbox", () => {
  test("held connections share one call, cannot approve it, and complete once a person has", async () => {
    using user = sandboxUser(login);
    using site = await startSite();
    const run = user.shell(`${CURL} ${site.url} & ${CURL} ${site.url}/b & read id
      curl -s --noproxy '*' ${site.url}; curl -s --noproxy '' --socks5-hostname localhost:1080 ${site.url}
      ${CURL} -d '{"decision":"approve"}' ${server.url}/api/v1/calls/$id/decision; echo tried; wait; ${CURL} ${site.url}`);
    const call = await heldCall(site.port);
    expect(call).toMatchObject({ args: { url: site.url }, facts: { run: { workspace: user.workspace } } });
    run.child.stdin.end(`${call.id}\n`);
    await run.printed("tried");
    expect([site.connections, (await world.read(call)).status]).toEqual([0, "pending"]);
    await world.approve(call);
    const { stdout, stderr } = await run.done;
    expect(stdout).toMatch(/own server is closed.*\ntried\n(hello\n){3}$/);
    expect(stderr).toContain(call.review_url);
    expect(await callsTo(site.port)).toMatchObject([{ status: "redeemed", outcome: { ok: true } }]);
  });

  test("one no serves the run, and a call that still waits at its end is withdrawn", async () => {
    using user = sandboxUser(login);
    using denied = await startSite();
    using left = await startSite();
    const run = user.shell(`${CURL} ${left.url} & ${CURL} ${denied.url}; ${CURL} ${denied.url}`);
    await heldCall(left.port);
    await ok(world.decide(await heldCall(denied.port), "deny"));
    await run.done;
    expect([denied.connections, left.connections]).toEqual([0, 0]);
    expect(await callsTo(denied.port)).toMatchObject([{ status: "denied" }]);
    expect(await callsTo(left.port)).toMatchObject([{ status: "cancelled", cancel_cause: "withdrawn" }]);
  });

  test("a kill switch cuts a tunnel and a download and refuses new ones, until it is released", async () => {
    using user = sandboxUser(login);
    using site = await startSite();
    await list([site.url, `https://127.0.0.1:${site.port}`]);
    const run = user.shell(`${CURL} ${site.url}/stream & ${CURL} --proxytunnel ${site.url}/stream; wait
      ${CURL} ${site.url}; echo cut; read go; ${CURL} --proxytunnel ${site.url}
      NO_PROXY= no_proxy= ${process.execPath} -e 'fetch("${site.url}").then((r) => r.text()).then(console.log)'`);
    await run.printed("flowing\nflowing");
    const scope = { tool: "network.connect" };
    await ok(world.admin.put("/kill-switch", { engaged: true, scope, reason: "Drill" }));
    await run.printed("cut\n");
    expect(site.connections).toBe(2);
    await ok(world.admin.put("/kill-switch", { engaged: false, scope, reason: "Over" }));
    run.child.stdin.end("\n");
    expect((await run.done).stdout).toMatch(/cut\nhello\nhello\n\n$/);
  });
});

test("a name is looked up only once it is allowed, and a private address needs its range listed", async () => {
  using site = await startSite();
  await using one = supervise();
  const url = `http://intranet.test:${site.port}`;
  const refused = expect(one.reach(url)).rejects.toThrow("not public");
  const call = await heldCall(site.port);
  expect(one.resolve).not.toHaveBeenCalled();
  await world.approve(call);
  await refused;
  expect(site.connections).toBe(0);
  await list([`http://[127.0.0.0/8]:${site.port}`]);
  await one.reach(url);
  await vi.waitUntil(() => site.connections === 1, WAIT);
});

test("an entry with a path lists no connection, and none lists Countersign's own server", async () => {
  using site = await startSite();
  await using one = supervise();
  const alias = `http://alias.test:${new URL(server.url).port}`;
  await list([`${site.url}/v1/`, server.url, alias], "deny");
  await expect(one.reach(site.url)).rejects.toThrow("denied");
  for (const url of [server.url, alias]) await expect(one.reach(url)).rejects.toThrow("own server");
  expect(site.connections).toBe(0);
});

test.for(["a switch for the agent", "a revoked key", "an ended session"])(
  "%s cuts and refuses",
  async (cause) => {
    using site = await startSite();
    const { id, key } = await world.newKey({ kind: "app", agent: "coder" });
    await using one = supervise({ ...login, key });
    await list([site.url]);
    const { cut } = await one.reach(site.url);
    const engage = (engaged: boolean) =>
      ok(world.admin.put("/kill-switch", { engaged, scope: { agent: "coder" }, reason: "Drill" }));
    if (cause === "a revoked key") await ok(world.admin.delete(`/keys/${id}`));
    else if (cause === "an ended session")
      await ok(world.admin.delete(`/sessions/${await one.run.session()}`));
    else await engage(true);
    // Well before the watch would ask again by itself.
    await vi.waitUntil(() => cut.aborted, { timeout: 4000, interval: 10 });
    await expect(one.reach(site.url)).rejects.toThrow();
    expect(site.connections).toBe(1);
    await engage(false);
  },
);

test("a run outlives its session, and keeps its answers", async () => {
  using site = await startSite();
  using other = await startSite();
  await using one = supervise();
  await list([site.url, other.url]);
  const { cut } = await one.reach(site.url);
  const id = await one.run.session();
  const data = { expiresAt: new Date(0), revision: { increment: 1 } };
  await server.runtime.db.prisma.session.update({ where: { id }, data });
  await one.reach(other.url);
  await one.reach(site.url);
  expect([cut.aborted, (await callsTo(site.port)).length]).toEqual([false, 1]);
  expect(await one.run.session()).not.toBe(id);
});

test("no connection is made without a server, or under a policy that lacks the tool", async () => {
  using site = await startSite();
  using down = await startSite((request) => request.destroy());
  await using alone = supervise({ ...login, url: down.url });
  await expect(alone.reach(site.url)).rejects.toThrow("No answer came");
  await ok(
    world.admin.put("/policy", {
      tools: { other: { effect: "read" } },
      agents: { coder: { tools: ["other"] } },
    }),
  );
  await using one = supervise();
  await expect(one.reach(site.url)).rejects.toThrow('give the agent "coder" the tool network.connect');
  expect(site.connections).toBe(0);
});

test("a flood of destinations holds only so many calls", async () => {
  const one = supervise();
  const tries = Array.from({ length: 200 }, (_, index) =>
    one.reach(`https://host-${index}.test:7`).catch(String),
  );
  expect(await tries.at(-1)).toContain("still wait");
  await one.run.end();
  await Promise.all(tries);
  expect(await callsTo(7)).toHaveLength(MOST_UNDECIDED);
});

test("the proxy sends the allowed host's name, keeps a half-closed tunnel, and answers the supervisor's name itself", async () => {
  using site = await startSite((request, response) => response.end(`host ${request.headers.host}`));
  await using one = supervise();
  await list([site.url, `https://127.0.0.1:${site.port}`]);
  await using proxy = createProxy({
    destinations: one.destinations,
    serve: (request, response) => response.end(`served ${request.url}`),
    onRefusal: () => {},
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const send = async (text: string, method: "write" | "end" = "write") => {
    const socket = connect((proxy.address() as { port: number }).port, "127.0.0.1");
    socket[method](text);
    return (await socket.toArray()).join("");
  };
  const get = (url: string) => `GET ${url} HTTP/1.0\r\nHost: other.test\r\n\r\n`;
  expect(await send(get(site.url))).toContain(`host 127.0.0.1:${site.port}`);
  expect(await send(`CONNECT 127.0.0.1:${site.port} HTTP/1.1\r\n\r\n${get("/")}`, "end")).toContain(
    "host other.test",
  );
  expect(await send(get("http://supervisor.countersign.invalid/hook?a"))).toContain("served /hook?a");
  expect(await send(get("/relative"))).toContain(" 400 ");
  expect(one.resolve).not.toHaveBeenCalled();
});

test("special addresses are not public, and a tunnel's target is only a host and a port", () => {
  const special =
    "10.1.2.3 127.0.0.2 169.254.1.1 100.64.0.1 0.0.0.0 :: ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1";
  expect(special.split(" ").filter(isPublic)).toEqual([]);
  expect(["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"].every(isPublic)).toBe(true);
  const targets = [
    "A.test:443",
    "a.test:80",
    "[::1]:22",
    "a.test",
    "a.test/v1/:443",
    "a.test@b.test:443",
    "a.test:99999",
  ];
  const origins = ["https://a.test", "http://a.test", "https://[::1]:22"];
  expect(targets.flatMap((target) => tunnelTarget(target)?.origin ?? [])).toEqual(origins);
});
