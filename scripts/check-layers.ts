// Part of `npm run lint`: each folder imports only from the folders before it. Biome finds cycles among files.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/shared/package-root";

const within = (area: string, names: string): string[] => names.split(" ").map((name) => `${area}/${name}`);

/** A name alone stands for a file. */
const CORE = within(
  "lib/core",
  "once limits errors schema json search policy/tool-patterns audit egress provenance dlp gate policy calls suggestions",
);
const SERVER = within(
  "lib/server",
  "log config db actors store signing sessions tasks limits passkeys policy calls threads suggestions auth audit stats notify retention backup api start commands",
);
const SDK = ["sdk/src"];
const CLIENTS = within("lib/clients", "hook/read-text sandbox/supervisor hook sandbox mcp commands");

/** The folders of an area in order, and what all of them may import besides. */
const AREAS: { folders: string[]; beneath: string[] }[] = [
  { folders: CORE, beneath: [] },
  { folders: ["lib/shared"], beneath: CORE },
  { folders: SERVER, beneath: [...CORE, "lib/shared"] },
  { folders: SDK, beneath: ["lib/core/schema"] },
  { folders: CLIENTS, beneath: [...CORE, "lib/shared", ...SDK] },
  { folders: ["lib/cli"], beneath: ["lib/shared", ...SERVER, ...CLIENTS] },
  { folders: ["components"], beneath: CORE },
];

const isIn = (file: string, folder: string): boolean => file === folder || file.startsWith(`${folder}/`);

function faultsOf(file: string): string[] {
  const name = file.replace(/\.tsx?$/, "");
  const area = AREAS.find(({ folders }) => folders.some((folder) => isIn(name, folder)));
  if (!area) return [`${file} is in no layer. Add its folder to scripts/check-layers.ts.`];
  const own = area.folders.findIndex((folder) => isIn(name, folder));
  const allowed = [...area.beneath, ...area.folders.slice(0, own + 1), "package.json"];
  return [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(@\/|\.)([^"]*)"/g)]
    .map(([, start, rest = ""]) =>
      start === "." ? path.posix.join(path.posix.dirname(file), start + rest) : rest,
    )
    .filter((target) => !allowed.some((folder) => isIn(target, folder)))
    .map((target) => `${file} may not import ${target}.`);
}

process.chdir(packageRoot());
const faults = ["lib", "sdk/src", "components"]
  .flatMap((top) =>
    readdirSync(top, { recursive: true, encoding: "utf8" }).map(
      (name) => `${top}/${name.replaceAll(path.sep, "/")}`,
    ),
  )
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file) && !file.includes("/generated/"))
  .flatMap(faultsOf);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
