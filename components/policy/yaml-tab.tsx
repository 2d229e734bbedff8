"use client";

import { type ReactNode, useMemo } from "react";
import { Loaded } from "@/components/ui/loaded";
import { positionsIn } from "@/lib/core/json/locate-in-yaml";
import { toYaml } from "@/lib/core/json/to-yaml";
import { Policy } from "@/lib/core/schema/policy";
import { usePolicyCheck } from "./check";
import { type Draft, useDraftPolicy } from "./draft";
import { CodeArea } from "./form/code-area";
import { Remarks } from "./remarks";
import { readYaml } from "./yaml-text";

function YamlEditor({ draft }: { draft: Draft }): ReactNode {
  const typed = draft.yaml?.text;
  const text = useMemo(() => typed ?? toYaml(draft.policy), [typed, draft.policy]);
  const { document, error, positionOf } = useMemo(
    () => ({ ...readYaml(text), positionOf: positionsIn(text) }),
    [text],
  );
  const remarks = usePolicyCheck(error ? draft.policy : document);
  const check = error ? { problems: [{ path: "", message: error }], warnings: [] } : remarks;
  const [problem] = check.problems;

  return (
    <>
      <p className="text-muted">
        The whole draft, allowlist included. Paste YAML or JSON; comments are not saved.
      </p>
      <div
        role="status"
        className="sticky top-15 z-10 max-h-32 overflow-y-auto rounded-lg border bg-surface px-3 pt-1 pb-2 shadow-xs"
      >
        <Remarks check={check} place={(remark) => `Line ${positionOf(remark).line}`} />
        {!problem && check.warnings.length === 0 && (
          <p className="mt-1 text-xs text-muted">No problems found.</p>
        )}
      </div>
      <CodeArea
        aria-label="Policy as YAML"
        aria-invalid={Boolean(problem)}
        className="min-h-80"
        value={text}
        errorAt={problem && positionOf(problem).offset}
        onChange={({ target: { value } }) =>
          draft.setYaml(value, Policy.safeParse(readYaml(value).document).data)
        }
      />
    </>
  );
}

export function YamlTab(): ReactNode {
  return <Loaded query={useDraftPolicy()}>{(draft) => <YamlEditor draft={draft} />}</Loaded>;
}
