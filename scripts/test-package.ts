// Installs the package in an empty folder and uses it as a new user would: npm run test:package -- [--git] [--frameworks]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { packageRoot } from "@/lib/shared/package-root";
import { Client } from "@/test/support/client";
import { signInWithPassword, spawnServer } from "@/test/support/process";
import { CAN_SANDBOX, sandboxUser } from "@/test/support/sandbox";
import { createWorld } from "@/test/support/world";

const root = packageRoot();
const { values } = parseArgs({ options: { git: { type: "boolean" }, frameworks: { type: "boolean" } } });
const scratch = mkdtempSync(path.join(tmpdir(), "countersign-install-"));

function run(cwd: string, command: string, ...args: string[]): void {
  execFileSync(command, args, { cwd, stdio: "inherit" });
}

function pack(folder: string): string {
  const destination = mkdtempSync(path.join(scratch, "tarball-"));
  run(folder, "npm", "pack", "--loglevel=warn", "--pack-destination", destination);
  return path.join(destination, String(readdirSync(destination)[0]));
}

function installInEmptyFolder(name: string, ...sources: string[]): string {
  const folder = path.join(scratch, name);
  mkdirSync(folder);
  writeFileSync(path.join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...sources);
  return folder;
}

function checkContents(installed: string): void {
  for (const name of readdirSync(installed, { recursive: true, encoding: "utf8" })) {
    const file = path.join(installed, name);
    if (name.startsWith("node_modules") || !statSync(file).isFile()) continue;
    assert.doesNotMatch(name, /^\.next\/(cache|dev)\/|\.map$|\.test\.|\.env/);
    const text = readFileSync(file, "utf8");
    for (const trace of [`${root}/`, encodeURIComponent(`${root}/`), "git-clone"]) {
      assert(!text.includes(trace), `${name} holds the path of the build`);
    }
  }
}

async function checkPage(url: string, cookie: string, expected: string): Promise<void> {
  const page = await fetch(url, { headers: { cookie }, redirect: "manual" });
  assert.equal(page.status, 200);
  const html = await page.text();
  assert(html.includes(expected), `${url} does not show ${expected}`);
  // React streams a component that it could not render as an error row, under a 200.
  assert.doesNotMatch(html, /:E\{\\"digest/);
  const assets = new Set(html.match(/\/_next\/static\/[^"\\]+\.(?:js|css)/g));
  for (const kind of [".js", ".css"]) assert([...assets].some((asset) => asset.endsWith(kind)));
  for (const asset of assets) assert.equal((await fetch(new URL(asset, url))).status, 200, asset);
}

async function checkServer(folder: string): Promise<void> {
  const command = path.join(folder, "node_modules", ".bin", "countersign");
  const server = await spawnServer(
    { dataDir: path.join(folder, "data"), databaseUrl: undefined },
    {},
    command,
  );
  try {
    await server.ready();
    const cookie = await signInWithPassword(server.url);
    const world = await createWorld(Client.cookie(server.url, cookie));
    const call = await (await world.openSession()).submit();
    assert.equal(call.status, "pending");
    await checkPage(call.review_url, cookie, "admin@example.com");
    const approved = await world.approve(call);
    assert.equal((await world.redeem(approved)).status, 200);
    assert.equal((await world.redeem(approved)).status, 403);
  } catch (error) {
    console.error(server.output());
    throw error;
  } finally {
    await server.stop();
  }
}

/** The helper that closes Unix sockets is a file of the runtime's, which the bundle has to find. */
async function checkSandbox(folder: string): Promise<void> {
  if (!CAN_SANDBOX) return;
  const command = path.join(folder, "node_modules", ".bin", "countersign");
  using user = sandboxUser({ url: "http://127.0.0.1:1", key: "unused" }, command);
  const script = "echo >inside; echo >../outside; timeout 5 socat -u UNIX-RECV:socket -";
  assert.match((await user.shell(script).done).stderr, /socket\(.*not permitted/);
  assert.deepEqual(readdirSync(user.workspace), ["inside"]);
  assert(!readdirSync(user.home).includes("outside"));
}

function checkSdk(folder: string, specifier: string): void {
  const program = `import { Countersign, CountersignError } from "${specifier}";
const client = new Countersign({ key: "unused" });
if (typeof client.openSession !== "function" || !CountersignError) throw new Error("An export is missing.");
`;
  writeFileSync(path.join(folder, "plain.js"), program);
  run(folder, process.execPath, "plain.js");
  writeFileSync(path.join(folder, "typed.ts"), `${program}// @ts-expect-error\nclient.openSession(1);\n`);
  const tsc = path.join(root, "node_modules/typescript/bin/tsc");
  run(folder, process.execPath, tsc, "--strict", "--module", "nodenext", "--noEmit", "typed.ts");
}

/** npm refuses a framework that is outside the SDK's peer range, and an import fails on a name that it lacks. */
function checkAdapter(tarball: string, framework: string, adapter: string): void {
  const folder = installInEmptyFolder(encodeURIComponent(framework).replaceAll("%", "-"), tarball, framework);
  run(folder, process.execPath, "--input-type=module", "--eval", `import "countersign-sdk/${adapter}";`);
}

try {
  const folder = installInEmptyFolder("server", values.git ? `git+${pathToFileURL(root)}` : pack(root));
  checkContents(path.join(folder, "node_modules", "countersign"));
  await checkServer(folder);
  await checkSandbox(folder);
  checkSdk(folder, "countersign/sdk");
  const sdk = pack(path.join(root, "sdk"));
  checkSdk(installInEmptyFolder("sdk", sdk), "countersign-sdk");
  if (values.frameworks) {
    for (const framework of ["ai@6", "ai@7"]) checkAdapter(sdk, framework, "ai-sdk");
    checkAdapter(sdk, "@openai/agents", "openai-agents");
  }
  console.log("The installed package works.");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
