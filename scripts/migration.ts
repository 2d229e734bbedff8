// Writes the migration for what has changed in prisma/schema.prisma: npm run migration -- NAME
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/shared/package-root";
import { diffSchemas } from "./lib/schema-diff";

const name = process.argv
  .slice(2)
  .join(" ")
  .toLowerCase()
  .match(/[a-z0-9]+/g)
  ?.join("_");
if (!name) {
  console.error("Name the migration: npm run migration -- add_webhooks");
  process.exit(1);
}

const migrations = path.join(packageRoot(), "prisma", "migrations");
// The schema as the migrations so far leave it.
const snapshot = path.join(migrations, "schema.snapshot");
const schema = readFileSync(path.join(packageRoot(), "prisma", "schema.prisma"), "utf8");
const sql = await diffSchemas(existsSync(snapshot) ? readFileSync(snapshot, "utf8") : undefined, schema);

const timestamp = new Date().toISOString().replace(/\D/g, "").slice(0, 14);
const file = path.join(migrations, `${timestamp}_${name}`, "migration.sql");
mkdirSync(path.dirname(file));
writeFileSync(file, sql);
writeFileSync(snapshot, schema);
console.log(
  `Wrote ${path.relative(process.cwd(), file)}${sql ? "" : ", empty: the schema has not changed."}`,
);
