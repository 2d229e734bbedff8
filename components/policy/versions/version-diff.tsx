import type { ReactNode } from "react";
import { Loaded } from "@/components/ui/loaded";
import { PolicyDiff } from "./policy-diff";
import { useVersion } from "./use-version";

export function VersionDiff({ from, to }: { from: number; to: number }): ReactNode {
  const [before, after] = [useVersion(from), useVersion(to)];
  return (
    <Loaded query={before}>
      {(old) => <Loaded query={after}>{(fresh) => <PolicyDiff before={old} after={fresh} />}</Loaded>}
    </Loaded>
  );
}
