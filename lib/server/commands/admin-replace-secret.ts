import { SYSTEM } from "@/lib/server/actors/actor";
import {
  generateSecret,
  HOW_TO_GIVE_SECRET,
  HOW_TO_MAKE,
  longEnough,
  secretFile,
} from "@/lib/server/config/secret";
import { readSettings, type Settings } from "@/lib/server/config/settings";
import { seal, unseal } from "@/lib/server/notify/seal";
import { publicAuditKey, retireAuditKey, retiredAuditKeys } from "@/lib/server/signing/audit-key";
import { settleSecretFile, stageSecret, usesSecretFile } from "@/lib/server/signing/secret-file";
import { derivesFrom, isSecretOf, replaceSigningKey } from "@/lib/server/signing/signing-keys";
import { commit, type Step } from "@/lib/server/store/commit";
import { StartupError } from "@/lib/shared/startup-error";
import { say } from "@/lib/shared/terminal";
import { existingSecret, withSteps } from "./admin-store";

interface Secrets {
  old: string;
  next: string;
}

/** An operator who keeps the secret makes the new one too, so that no crash of this command can lose it. */
function nextSecret(settings: Settings): string {
  if (settings.newSecret) return longEnough("COUNTERSIGN_NEW_SECRET", settings.newSecret);
  if (usesSecretFile(settings)) return generateSecret();
  throw new StartupError(
    `Make a new secret, store it safely, and run this again with it in COUNTERSIGN_NEW_SECRET and the old one in COUNTERSIGN_SECRET. ${HOW_TO_MAKE}`,
  );
}

async function checkSecrets(step: Step, { old, next }: Secrets): Promise<void> {
  if (!step.control.signingKeys.every((key) => derivesFrom(old, key))) {
    throw new StartupError(
      `This database has another secret, and nothing was changed. ${HOW_TO_GIVE_SECRET}`,
    );
  }
  const used = [publicAuditKey(old), ...(await retiredAuditKeys(step.tx, old))];
  if (used.some(({ x }) => x === publicAuditKey(next).x)) {
    throw new StartupError(`COUNTERSIGN_NEW_SECRET is a secret that this database has had. ${HOW_TO_MAKE}`);
  }
}

/** Returns what to tell the operator about each stored secret. */
async function sealAgain({ tx }: Step, { old, next }: Secrets): Promise<string[]> {
  const advice: string[] = [];
  for (const { id, url, sealedSecret } of await tx.notifyTarget.findMany({ orderBy: { id: "asc" } })) {
    if (!sealedSecret) continue;
    const name = url ? `The secret of the webhook to ${new URL(url).origin}` : "The Slack credential";
    const text = await unseal({ secret: old }, sealedSecret).catch(() => null);
    if (text === null) {
      advice.push(`${name} is damaged, and does not work. Replace it under Notifications.`);
      continue;
    }
    await tx.notifyTarget.update({
      where: { id },
      data: { sealedSecret: await seal({ secret: next }, text) },
    });
    advice.push(
      `${name} still works. Replace it under Notifications if the database or a backup leaked too.`,
    );
  }
  return advice;
}

async function replaceInStore(step: Step, secrets: Secrets): Promise<string[]> {
  await checkSecrets(step, secrets);
  await retireAuditKey(step, secrets);
  await replaceSigningKey(secrets.next, step, { retire_now: true });
  const { count: sign_ins } = await step.tx.signIn.deleteMany();
  step.audit({
    action: "secret.replaced",
    resource: { type: "secret", id: null },
    details: { sign_ins, audit_key: publicAuditKey(secrets.next).kid ?? null },
  });
  return sealAgain(step, secrets);
}

export async function replaceSecret(env: Record<string, string | undefined>): Promise<void> {
  const settings = readSettings(env);
  const next = nextSecret(settings);
  await withSteps(settings, async (store) => {
    const { pool } = store.db;
    await settleSecretFile(settings, pool);
    const old = await existingSecret(settings);
    if (old !== next && (await isSecretOf(pool, next))) {
      return say(
        "The secret has been replaced already. Start every replica with COUNTERSIGN_SECRET set to the new one.",
      );
    }
    const advice = await commit(store, { actor: SYSTEM, changesControl: true }, async (step) => {
      const lines = await replaceInStore(step, { old, next });
      if (usesSecretFile(settings)) await stageSecret(settings, next);
      return lines;
    });
    const kept = await settleSecretFile(settings, pool);
    say(
      kept
        ? `Replaced the secret in ${secretFile(settings)}. Keep a copy of it, and start the server.`
        : "Replaced the secret. Start every replica with COUNTERSIGN_SECRET set to the new one: with the old one they refuse to serve.",
    );
    say(
      "Everyone is signed out. Earlier confirmations are invalid, and reading an approved call gives a new one.",
    );
    for (const line of advice) say(line);
    say("Run `countersign audit keys` again, and verify with that file from now on: it bounds the old key.");
    say(
      `Make a new backup. Earlier ones need the old secret, ${kept ? `which is in ${kept}` : "so keep it"}.`,
    );
  });
}
