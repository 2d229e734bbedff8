import { writeFileSync } from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import { packageRoot } from "@/lib/shared/package-root";
import { emptyFolder } from "@/test/support/database";
import { median } from "./measure";
import { type Bench, onEachDatabase } from "./server";
import { printTable } from "./table";
import { makeText } from "./texts";

const WARM_UP = 100;
const ROUNDS = 301;
const TOOL = "read_text_file";
const POLICY = { tools: { [TOOL]: { effect: "read" } }, agents: { mcp: { tools: [TOOL] } } };
const CLI = path.join(packageRoot(), "dist", "countersign.js");
const FILESYSTEM = path.join(
  packageRoot(),
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);

/** Each round reads new text, so each gated read has a part to store. */
async function measure({ url, world }: Bench, bytes: number): Promise<Record<string, string>> {
  const { dataDir: folder, dispose } = await emptyFolder();
  const [file, config] = [path.join(folder, "notes.txt"), path.join(folder, "servers.json")];
  const clients: Client[] = [];
  const reader = async (command: StdioServerParameters): Promise<() => Promise<void>> => {
    const client = new Client({ name: "bench", version: "1" });
    clients.push(client);
    await client.connect(new StdioClientTransport({ ...command, stderr: "ignore" }));
    return async () => {
      const result = await client.callTool({ name: TOOL, arguments: { path: file } });
      if (result.isError) throw new Error(JSON.stringify(result));
    };
  };
  try {
    const session = await world.openSession();
    const files = { command: process.execPath, args: [FILESYSTEM, folder] };
    writeFileSync(config, JSON.stringify({ mcpServers: { files } }));
    const kinds = [
      (): Promise<unknown> => session.submit(TOOL, { path: file }),
      await reader(files),
      await reader({
        command: process.execPath,
        args: [CLI, "mcp", "--config", config, "--intent", "Read the notes."],
        env: { COUNTERSIGN_URL: url, COUNTERSIGN_KEY: world.app.key },
      }),
    ].map((work) => ({ work, samples: [] as number[] }));
    const text = makeText("English prose", bytes, 1);
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      writeFileSync(file, `Version ${round}. ${text}`);
      for (const { work, samples } of kinds) {
        const start = performance.now();
        await work();
        samples.push(performance.now() - start);
      }
    }
    const [submit = 0, direct = 0, gated = 0] = kinds.map(({ samples }) => median(samples.slice(WARM_UP)));
    return {
      "bare submit": `${submit.toFixed(2)} ms`,
      "direct read": `${direct.toFixed(2)} ms`,
      "through the gateway": `${gated.toFixed(2)} ms`,
      "added ÷ submit": ((gated - direct) / submit).toFixed(2),
    };
  } finally {
    await Promise.all(clients.map((client) => client.close()));
    await dispose();
  }
}

export async function run(): Promise<void> {
  printTable("An allowed read through the MCP gateway", await onEachDatabase(measure, POLICY));
}
