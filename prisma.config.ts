import { defineConfig } from "prisma/config";

// `generate` and `format` never run the schema engine, but would download it if no binary were named.
if (process.argv.includes("generate") || process.argv.includes("format")) {
  process.env.PRISMA_SCHEMA_ENGINE_BINARY ??= process.execPath;
}

export default defineConfig({ schema: "prisma/schema.prisma", migrations: { path: "prisma/migrations" } });
