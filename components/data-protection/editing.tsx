import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Button } from "@/components/ui/button";
import type { DataPolicy, PolicyVersion } from "@/lib/core/schema/policy";

export function useSaveData({
  policy,
  version,
}: PolicyVersion): UseMutationResult<PolicyVersion, Error, DataPolicy> {
  return useChange("control", (changes: DataPolicy) =>
    savePolicy({ ...policy, data: { ...policy.data, ...changes } }, version),
  );
}

export function RemoveButton({
  name,
  ...rest
}: {
  name: string;
  disabled: boolean;
  onClick(): void;
}): ReactNode {
  return (
    <Button variant="ghost" size="small" className="-mr-2" aria-label={`Remove ${name}`} {...rest}>
      Remove
    </Button>
  );
}
