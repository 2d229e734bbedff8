import { loadSecret, secretFile, wouldGenerateSecret } from "@/lib/server/config/secret";
import type { Settings } from "@/lib/server/config/settings";
import type { Database } from "@/lib/server/db/database";
import { openDatabase } from "@/lib/server/db/open-database";
import { settleSecretFile } from "@/lib/server/signing/secret-file";
import { StartupError } from "@/lib/shared/startup-error";

/** A secret is generated only for a database that has none yet: a wrong one beside it would be kept as the right one. */
export async function openWithSecret(settings: Settings): Promise<{ db: Database; secret: string }> {
  const isMissing = wouldGenerateSecret(settings);
  // A bad one is refused before the database is made or migrated.
  if (!isMissing) await loadSecret(settings);
  const db = await openDatabase(settings);
  try {
    if (isMissing && (await db.prisma.signingKey.count()) > 0) {
      throw new StartupError(
        `This database was set up with a secret that is not here. Set COUNTERSIGN_SECRET to it, or put it in ${secretFile(settings)}.`,
      );
    }
    await settleSecretFile(settings, db.pool);
    return { db, secret: await loadSecret(settings) };
  } catch (error) {
    await db.close();
    throw error;
  }
}
