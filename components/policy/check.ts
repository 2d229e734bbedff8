import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { api } from "@/components/data/api";
import type { PolicyCheck, PolicyRemark } from "@/lib/core/schema/simulation";

const TYPING_PAUSE_MS = 300;

export const NO_REMARKS: PolicyCheck = { problems: [], warnings: [] };

export function checkPolicy(json: string): Promise<PolicyCheck> {
  return api("/policy/check", { method: "POST", json });
}

/** The text as it was when typing last paused. */
export function useSettled(json: string): string {
  const [settled, setSettled] = useState(json);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(json), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [json]);
  return settled;
}

/** The server's remarks on a policy, asked for once typing pauses. */
export function usePolicyCheck(policy: unknown): PolicyCheck {
  const settled = useSettled(useMemo(() => JSON.stringify(policy), [policy]));
  const { data } = useQuery({
    queryKey: ["policy-check", settled],
    queryFn: () => checkPolicy(settled),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  return data ?? NO_REMARKS;
}

export function isUnder({ path }: PolicyRemark, pointer: string): boolean {
  return path === pointer || path.startsWith(`${pointer}/`);
}

export function filterRemarks(check: PolicyCheck, keep: (remark: PolicyRemark) => boolean): PolicyCheck {
  return { problems: check.problems.filter(keep), warnings: check.warnings.filter(keep) };
}

export function remarksUnder(check: PolicyCheck, pointer: string): PolicyCheck {
  return filterRemarks(check, (remark) => isUnder(remark, pointer));
}
