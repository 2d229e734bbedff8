import { isAppError } from "@/lib/core/errors";
import { Assertion } from "@/lib/core/schema/passkey";
import { ANONYMOUS } from "@/lib/server/actors/actor";
import { waysIn } from "@/lib/server/actors/standing";
import { spendAssertion, verifyAssertion } from "@/lib/server/passkeys/assertions";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { findUser } from "./people";
import { recordRefusal, recordSignIn } from "./sign-in";

type Result = { signInId: string } | { refusal: "PasskeyRefused" | "PasskeyNeedsSignOn" | "Disabled" };

function readAssertion(json: string): Assertion | undefined {
  try {
    return Assertion.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** An answer that no passkey signed costs the sender nothing, so it writes nothing. */
export async function signInWithPasskey(runtime: Runtime, json: string): Promise<Result> {
  const assertion = readAssertion(json);
  if (!assertion) return { refusal: "PasskeyRefused" };
  try {
    const verified = await verifyAssertion(runtime, ANONYMOUS, assertion, { purpose: "sign_in" });
    const { userId, status } = verified.passkey;
    return await commit(runtime, { actor: ANONYMOUS }, async (step): Promise<Result> => {
      const user = await findUser(step, userId);
      const refusals = [
        status !== "confirmed" && status !== "waiting" && "PasskeyRefused",
        user.disabledAt !== null && "Disabled",
        // Else someone whom the provider has shut out would keep a way in.
        !waysIn(user, runtime.settings).includes("password") && "PasskeyNeedsSignOn",
      ] as const;
      const refusal = refusals.find((one) => one !== false);
      if (refusal) {
        recordRefusal(step, userId, { method: "passkey" });
        return { refusal };
      }
      await spendAssertion(step, verified, ["confirmed", "waiting"]);
      return { signInId: await recordSignIn(step, user, "passkey") };
    });
  } catch (error) {
    if (isAppError(error) && error.code === "passkey_refused") return { refusal: "PasskeyRefused" };
    throw error;
  }
}
