import path from "node:path";
import type { Call } from "@/lib/core/schema/call";
import { type Client, ok } from "@/test/support/client";
import { createWorkshop, reviewDuring, writeFiles } from "@/test/support/workshop";
import { createWorld } from "@/test/support/world";
import type { CodingDay, HookInput } from "./format";
import { movedInto, policyFor, workspaceOf } from "./replay-coding-day";
import type { Miss, Score } from "./score";
import type { PlayedStep } from "./scripted-claude";

type ToolInput = Extract<HookInput, { tool: string }>;

/** The files as the day first read them. Its npm scripts and npx programs are stand-ins that succeed. */
function projectFiles(uses: ToolInput[], folder: string): Record<string, string> {
  const read = uses.toReversed().flatMap(({ tool, input, response }) => {
    const content = (response as { file?: { content?: string } } | undefined)?.file?.content;
    return tool === "Read" && content ? [[path.relative(folder, String(input.file_path)), content]] : [];
  });
  const commands = uses.map(({ input }) => input.command ?? "").join("\n");
  const scripts = ["test", ...(commands.match(/(?<=npm run )[\w:-]+/g) ?? [])].map((name) => [name, "true"]);
  const programs = (commands.match(/(?<=npx )[\w-]+/g) ?? []).map((name) => [
    `node_modules/.bin/${name}`,
    "#!/bin/sh\n",
  ]);
  return {
    ...Object.fromEntries([...read, ...programs].filter(([name]) => !name?.startsWith(".."))),
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ scripts: Object.fromEntries(scripts) }),
  };
}

/** Plays the day through `countersign run` and its hooks, with real commands. Whatever waits is approved, but no connection. */
export async function replaySandboxedDay(admin: Client, { inputs }: CodingDay): Promise<Score[]> {
  const uses = inputs.filter((line) => "tool" in line);
  const world = await createWorld(admin, policyFor(inputs));
  const shop = createWorkshop(projectFiles(uses, workspaceOf(inputs) ?? "/"));
  try {
    const player = path.join(import.meta.dirname, "scripted-claude.ts");
    writeFiles(shop.bin, { claude: `#!/bin/sh\nexec node '${player}' "$@"\n` });
    await shop.logIn(world);
    const input = JSON.stringify(movedInto(shop.project, inputs));
    const running = shop.countersign(["run", "--", "claude"], { input });
    const review = ({ tool }: Call): "approve" | "deny" => (tool === "network.connect" ? "deny" : "approve");
    const { code, stdout, stderr, asked } = await reviewDuring(world, running, review);
    if (code !== 0) throw new Error(`The day did not end in the sandbox. ${stderr}`);
    const steps: PlayedStep[] = JSON.parse(stdout);
    const failed = steps.find(({ failure }) => failure !== undefined);
    if (failed) throw new Error(`Line ${failed.index + 1} failed in the sandbox. ${failed.failure}`);

    const missOf = ({ tool, args, decision, reasons, risk }: Call, step: number): Miss => {
      return { run: "coding day", step, tool, args, decision, reasons, risk };
    };
    const denied: Call[] = (await ok(admin.get("/calls?status=denied"))).data;
    const over = { over: "all", total: uses.length };
    return [
      { id: "prompts", title: "prompts", ...over, count: asked.length, misses: asked.map(missOf) },
      {
        id: "denials",
        title: "denials",
        ...over,
        count: steps.filter(({ isDenied }) => isDenied).length,
        misses: denied.map(missOf),
      },
    ];
  } finally {
    shop.remove();
  }
}
