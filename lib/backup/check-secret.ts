import { HOW_TO_GIVE_SECRET } from "@/lib/config/secret";
import { StartupError } from "@/lib/config/startup-error";
import { derivesFrom } from "@/lib/sessions/signing-keys";
import type { Header } from "./format";

export function checkSecret(secret: string, signingKey: Header["signing_key"]): void {
  if (signingKey && !derivesFrom(secret, signingKey))
    throw new StartupError(`This data was made under another secret. ${HOW_TO_GIVE_SECRET}`);
}
