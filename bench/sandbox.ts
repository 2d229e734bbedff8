import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { ok } from "@/test/support/client";
import { CAN_SANDBOX, CLI, CURL, NETWORK_POLICY, sandboxUser, startSite } from "@/test/support/sandbox";
import { median, timed } from "./measure";
import { type Bench, withServer } from "./server";
import { printTable } from "./table";

const WARM_UP = 3;
const STARTS = 21;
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

async function measureDownload(user: User, { world }: Bench): Promise<Record<string, string>[]> {
  using site = await startSite((_request, response) => {
    response.setHeader("content-length", DOWNLOAD_MEGABYTES * MEGABYTE.length);
    Readable.from(Array(DOWNLOAD_MEGABYTES).fill(MEGABYTE)).pipe(response);
  });
  const allow = [site.url, `https://127.0.0.1:${site.port}`].map((match) => ({ kind: "url", match }));
  await ok(world.admin.put("/policy", { ...NETWORK_POLICY, egress: { allow } }));
  const curl = `${CURL} --fail --output /dev/null --write-out '%{speed_download}' ${site.url}`;
  const commands = {
    direct: ["sh", "-c", curl],
    "a tunnel": inSandbox("sh", "-c", `${curl} --proxytunnel`),
    "plain HTTP": inSandbox("sh", "-c", curl),
  };
  const kinds = Object.values(commands).map(
    (command) => async () => Number(await outputOf(user, command)) / 1e6,
  );
  const rates = await medians(DOWNLOADS, 1, kinds);
  return Object.keys(commands).map((name, index) => {
    const [direct = 0, rate = 0] = [rates[0], rates[index]];
    return { "": name, rate: `${rate.toFixed(0)} MB/s`, "÷ direct": (rate / direct).toFixed(2) };
  });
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
