// Writes a sample backup in today's format: npx tsx scripts/make-backup-fixture.ts test/fixtures/NAME.jsonl.gz
// Keep the earlier ones, since restoring them is what tests an upgrade.
import { backup } from "@/lib/server/commands/admin-backup";
import { freshEmbedded } from "@/test/support/database";
import { environmentOf, fillSampleStore, serveStore } from "@/test/support/sample-store";

const [file] = process.argv.slice(2);
if (!file) throw new Error("Name the file to write.");
const storage = await freshEmbedded();
try {
  const server = await serveStore(storage);
  await fillSampleStore(server).finally(() => server.stop());
  await backup(file, environmentOf(storage));
} finally {
  await storage.dispose();
}
