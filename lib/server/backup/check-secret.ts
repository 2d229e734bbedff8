import { HOW_TO_GIVE_SECRET } from "@/lib/server/config/secret";
import { derivesFrom } from "@/lib/server/signing/signing-keys";
import { StartupError } from "@/lib/shared/startup-error";
import type { Header } from "./format";

export function checkSecret(secret: string, signingKey: Header["signing_key"]): void {
  if (signingKey && !derivesFrom(secret, signingKey))
    throw new StartupError(`This data was made under another secret. ${HOW_TO_GIVE_SECRET}`);
}
