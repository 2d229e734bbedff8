import type { UseQueryResult } from "@tanstack/react-query";
import { useLiveQuery } from "@/components/data/queries";
import type { OwnPasskeys } from "@/lib/core/schema/passkey";

export function useOwnPasskeys(): UseQueryResult<OwnPasskeys> {
  return useLiveQuery("control", "/me/passkeys");
}
