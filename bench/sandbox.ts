import { spawn } from "node:child_process";
import { once } from "node:events";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { ok } from "@/test/support/client";
import { CAN_SANDBOX, CLI, CURL, NETWORK_POLICY, sandboxUser, startSite } from "@/test/support/sandbox";
import { median, timed } from "./measure";
import { type Bench, withServer } from "./server";
import { printTable } from "./table";

const WARM_UP = 3;
const STARTS = 15;
const DOWNLOADS = 5;
const MEGABYTE = Buffer.alloc(1_000_000, "x");
const DOWNLOAD_MEGABYTES = 500;
const PROJECT_FOLDERS = 5000;

type User = ReturnType<typeof sandboxUser>;

async function outputOf({ workspace, env }: User, [command = "", ...args]: string[]): Promise<string> {
  const child = spawn(command, args, { cwd: workspace, env, stdio: ["ignore", "pipe", "inherit"] });
  const [output, [status]] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${status}.`);
  return output.join("");
}

function inSandbox(...command: string[]): string[] {
  return [process.execPath, CLI, "run", "--", ...command];
}

/** The kinds take turns, so that a busy machine slows them alike. */
async function medians(rounds: number, warmUp: number, kinds: (() => Promise<number>)[]): Promise<number[]> {
  const samples = kinds.map((): number[] => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, kind] of kinds.entries()) samples[index]?.push(await kind());
  }
  return samples.map((all) => median(all.slice(warmUp)));
}

async function measureStart(user: User, name: string): Promise<Record<string, string>> {
  await outputOf(user, ["git", "init", "--quiet"]);
  const commands = [[process.execPath, "-e", "0"], inSandbox("true")];
  const kinds = commands.map((command) => () => timed(() => outputOf(user, command)));
  const [node = 0, run = 0] = await medians(STARTS, WARM_UP, kinds);
  const ms = (time: number): string => `${time.toFixed(0)} ms`;
  return { "": name, "node -e 0": ms(node), "run -- true": ms(run), added: ms(run - node) };
}

const sendDownload: RequestListener = (_request, response) => {
  response.setHeader("content-length", DOWNLOAD_MEGABYTES * MEGABYTE.length);
  Readable.from(Array(DOWNLOAD_MEGABYTES).fill(MEGABYTE)).pipe(response);
};

async function measureDownload(user: User, { world }: Bench): Promise<Record<string, string>[]> {
  const selfSigned = "req -x509 -newkey ed25519 -nodes -subj /CN=bench -keyout - -out -";
  const pem = await outputOf(user, ["openssl", ...selfSigned.split(" ")]);
  await using secure = createServer({ key: pem, cert: pem }, sendDownload).listen(0, "127.0.0.1");
  await once(secure, "listening");
  using plain = await startSite(sendDownload);
  const urls = {
    HTTPS: `https://127.0.0.1:${(secure.address() as AddressInfo).port}`,
    "plain HTTP": plain.url,
  };
  const allow = Object.values(urls).map((match) => ({ kind: "url", match }));
  await ok(world.admin.put("/policy", { ...NETWORK_POLICY, egress: { allow } }));
  const rows: Record<string, string>[] = [];
  for (const [name, url] of Object.entries(urls)) {
    const curl = [
      "sh",
      "-c",
      `${CURL} --insecure --fail --output /dev/null --write-out '%{speed_download}' ${url}`,
    ];
    const kinds = [curl, inSandbox(...curl)].map(
      (command) => async () => Number(await outputOf(user, command)) / 1e6,
    );
    const [direct = 0, through = 0] = await medians(DOWNLOADS, 1, kinds);
    const rate = (value: number): string => `${value.toFixed(0)} MB/s`;
    rows.push({
      "": name,
      direct: rate(direct),
      "in the sandbox": rate(through),
      "÷ direct": (through / direct).toFixed(2),
    });
  }
  return rows;
}

async function measure(bench: Bench): Promise<void> {
  using user = sandboxUser({ url: bench.url, key: bench.world.app.key });
  const rows = [await measureStart(user, "an empty repository")];
  for (let index = 0; index < PROJECT_FOLDERS; index++) user.write(`project/${index % 50}/${index}/file`, "");
  for (let index = 0; index < 60; index++) user.write(`.tool-${index}/settings`, "");
  for (const name of [".ssh/key", ".aws/credentials", ".npmrc", ".bash_history"]) user.write(name, "made up");
  rows.push(await measureStart(user, `${PROJECT_FOLDERS} folders, and a home in use`));
  printTable("Starting and ending a command in the sandbox", rows);
  printTable(`A download of ${DOWNLOAD_MEGABYTES} MB over loopback`, await measureDownload(user, bench));
}

export async function run(): Promise<void> {
  if (CAN_SANDBOX) await withServer(measure, NETWORK_POLICY);
}
