import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { PrismaPg } from "@prisma/adapter-pg";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { DiffTarget } from "@prisma/schema-engine-wasm";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import { startEngine } from "@/lib/server/db/embedded/engine";

/** The package's entry imports its .wasm file as a module, which is experimental in Node.js. */
async function loadEngine(): Promise<void> {
  const script = createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm/schema_engine_bg");
  const { instance } = await WebAssembly.instantiate(readFileSync(script.replace(/\.js$/, ".wasm")), {
    "./schema_engine_bg.js": bindings as unknown as WebAssembly.ModuleImports,
  });
  (bindings as unknown as { __wbg_set_wasm(exports: unknown): void }).__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
}

let loaded: Promise<void> | undefined;

/** The SQL that takes a database from one Prisma schema (or from nothing) to another; empty if they agree. */
export async function diffSchemas(from: string | undefined, to: string): Promise<string> {
  loaded ??= loadEngine();
  await loaded;
  // The engine insists on a connection, though comparing two schemas reads nothing from it.
  const folder = mkdtempSync(path.join(tmpdir(), "countersign-schema-"));
  const database = await startEngine(folder);
  const driver = bindMigrationAwareSqlAdapterFactory(new PrismaPg(database.pool));
  const engine = await bindings.SchemaEngine.new({ datamodels: [["schema.prisma", to]] }, () => {}, driver);
  const { exitCode, stdout } = await engine.diff({
    from: target(from),
    to: target(to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  await database.close();
  rmSync(folder, { recursive: true });
  return exitCode === 0 ? "" : `${stdout?.trim()}\n`;
}

function target(content: string | undefined): DiffTarget {
  return content ? { tag: "schemaDatamodel", files: [{ path: "schema.prisma", content }] } : { tag: "empty" };
}
