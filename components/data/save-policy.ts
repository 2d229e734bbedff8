import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { api, hasStatus } from "./api";

/** Replaces the version that the admin was looking at, and never a newer one. */
export async function savePolicy(policy: Policy, replacesVersion: number): Promise<PolicyVersion> {
  try {
    return await api("/policy", {
      method: "PUT",
      body: policy,
      headers: { "If-Match": `"${replacesVersion}"` },
    });
  } catch (cause) {
    if (!hasStatus(cause, 412)) throw cause;
    throw new Error(
      "Someone else has just changed the policy, so nothing was saved. Check it and try again.",
      {
        cause,
      },
    );
  }
}
