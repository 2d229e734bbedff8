import Link from "next/link";
import type { ReactNode } from "react";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { type Draft, useDraftPolicy } from "./draft";

/** Forms stay shut while the YAML is unfinished, because an edit in one would replace that text. */
export function FormTab({ children }: { children: (draft: Draft) => ReactNode }): ReactNode {
  return (
    <Loaded query={useDraftPolicy()}>
      {(draft) =>
        draft.yaml?.unreadable ? (
          <Notice tone="warning" title="The draft's YAML has an error">
            <Link href="/policy/yaml" className="link">
              Fix it
            </Link>{" "}
            or discard the draft to use the forms again.
          </Notice>
        ) : (
          children(draft)
        )
      }
    </Loaded>
  );
}
