import { execFile } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { UnauthorizedError } from "@modelcontextprotocol/client";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { readConfig } from "@/lib/clients/mcp/config";
import { signIn } from "@/lib/clients/mcp/sign-in";
import { forgetSignIn, saveSignIn } from "@/lib/clients/mcp/sign-ins";
import { Upstream } from "@/lib/clients/mcp/upstream";
import { ownFolders } from "@/lib/clients/sandbox/files/secrets";
import { packageRoot } from "@/lib/shared/package-root";
import { browse, GIVEN_CLIENT, startProtectedServer } from "./support/mcp-oauth";
import { startOldServer } from "./support/mcp-sse";
import { startUpstream } from "./support/mcp-upstream";

const folder = mkdtempSync(path.join(tmpdir(), "mcp-login-"));
const home = { HOME: folder, XDG_CONFIG_HOME: folder };
beforeEach(() => {
  for (const [name, value] of Object.entries(home)) vi.stubEnv(name, value);
});

const [notes, desk] = [await startProtectedServer(), await startUpstream()];
afterAll(() => {
  vi.unstubAllEnvs();
  notes.stop();
  desk.stop();
  rmSync(folder, { recursive: true });
});

const config = path.join(folder, "servers.json");
const mcpServers = {
  notes: { url: notes.url, headers: { "x-tenant": "t" }, disabledTools: ["wipe"] },
  given: { url: notes.url, oauth: GIVEN_CLIENT },
  desk: { url: desk.url },
  gone: { command: path.join(folder, "missing") },
};
writeFileSync(config, JSON.stringify({ mcpServers }));
const [server, given] = readConfig(config);
const CLI = path.join(packageRoot(), "dist", "countersign.js");
const run = (...words: string[]) =>
  promisify(execFile)(process.execPath, [CLI, "mcp", ...words, "--config", config], {
    env: { NODE_ENV: "test", ...home },
  });

async function toolsOf(own: typeof server) {
  const upstream = new Upstream(own);
  onTestFinished(() => upstream.close());
  return [...(await upstream.offers()).keys()];
}

test("an import names a server that needs a sign-in and one that is dead, and takes the rest", async () => {
  const { stdout, stderr } = await run("import", "--read", "look,list_*");
  expect(stderr).toMatch(/"notes".*needs a sign-in.*mcp login notes/);
  expect(stderr).toMatch(/"gone": its command, .*, was not found/);
  expect(parse(stdout).tools.desk__look).toMatchObject({
    effect: "read",
    description: "Looks.",
    described_by: "server",
  });
});

test.each(["/sse", "/events"])("an older server at %s needs no type", async (place) => {
  const old = await startOldServer(place);
  onTestFinished(old.stop);
  const file = path.join(folder, "old.json");
  writeFileSync(file, JSON.stringify({ mcpServers: { old: { url: old.url } } }));
  expect(await toolsOf(readConfig(file)[0])).toEqual(["look"]);
});

test("a sign-in is kept for its owner and its address, renewed once for all, and ends with its grant", async () => {
  const login = run("login", "notes");
  const address = String((await once(login.child.stdout, "data"))[0]).trim();
  const callback = new URL(address).searchParams.get("redirect_uri");
  expect((await fetch(`${callback}?code=stray&state=other`)).status).toBe(400);
  await browse(address);
  expect((await login).stderr).toContain('Signed in to "notes"');
  expect(await toolsOf(server)).toEqual(["notes__read_note"]);

  const [file] = globSync(path.join(ownFolders({} as never)[0], "**/*.json"));
  expect(readFileSync(file, "utf8")).toContain(notes.seen.tokens[0]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await toolsOf({ ...server, connection: { ...server.connection, url: desk.url } });
  expect([...desk.headers]).toEqual([undefined]);

  await notes.expire();
  expect((await Promise.all([server, server, server].map(toolsOf))).flat()).toHaveLength(3);
  expect(notes.seen.grants).toEqual(["authorization_code", "refresh_token"]);
  expect(notes.seen.issuerHeaders).not.toContain("x-tenant");

  const upstream = new Upstream(server);
  onTestFinished(() => upstream.close());
  const client = await upstream.client();
  await notes.revoke();
  await expect(client.send({ method: "tools/call", params: { name: "read_note" } })).rejects.toThrow(
    UnauthorizedError,
  );
  await expect(toolsOf(server)).rejects.toThrow(/revoked.*mcp login notes/);
});

test("a given client signs in and renews, its secret is not stored, and a sign-out counts at once", async () => {
  const signed = await signIn(given.connection as never, (url) => void browse(url.href));
  expect(JSON.stringify(signed)).not.toContain(GIVEN_CLIENT.clientSecret);
  saveSignIn(given.id, notes.url, signed);
  await toolsOf(given);
  await notes.expire();
  expect(await toolsOf(given)).toHaveLength(2);
  forgetSignIn(given.id, notes.url);
  await expect(toolsOf(given)).rejects.toThrow(/needs a sign-in/);
});
