import type { Settings } from "@/lib/server/config/settings";
import type { Database } from "./database";

/** Opens and migrates the store. Each driver is loaded only when it is used: the embedded one is large. */
export async function openDatabase(settings: Pick<Settings, "dataDir" | "databaseUrl">): Promise<Database> {
  if (settings.databaseUrl) {
    const { openPostgres } = await import("./postgres/open-postgres");
    return openPostgres(settings.databaseUrl);
  }
  const { openEmbedded } = await import("./embedded/open-embedded");
  return openEmbedded(settings.dataDir);
}
