import { StartupError } from "@/lib/config/startup-error";
import { derivesFrom } from "@/lib/sessions/signing-keys";
import type { Header } from "./format";

export const HOW_TO_GIVE_SECRET =
  "Set COUNTERSIGN_SECRET to the secret of the server that it came from. If that server generated its own, it is in the file `secret` in its data folder.";

export function checkSecret(secret: string, signingKey: Header["signing_key"]): void {
  if (signingKey && !derivesFrom(secret, signingKey))
    throw new StartupError(`This data was made under another secret. ${HOW_TO_GIVE_SECRET}`);
}
