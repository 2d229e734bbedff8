import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { useKillSwitches } from "@/components/kill-switch/kill-switches";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import type { Key } from "@/lib/core/schema/key";
import type { Policy } from "@/lib/core/schema/policy";

/** Keys and kill switches are no part of the policy, so they go on naming a tool or agent that it renames or removes. */
export function LeftBehind({ before, after }: Record<"before" | "after", Policy>): ReactNode {
  const keys = useLiveList<Key>("control", "/keys").data ?? [];
  const isGone = (section: "tools" | "agents", name: string | null | undefined): name is string =>
    typeof name === "string" && Object.hasOwn(before[section], name) && !Object.hasOwn(after[section], name);
  const goneOf = (agent: string | null | undefined, tools: (string | undefined)[]): string[] => [
    ...tools.filter((tool) => isGone("tools", tool)),
    ...(isGone("agents", agent) ? [agent] : []),
  ];
  const sentences = [
    ...useKillSwitches().flatMap(({ scope }) =>
      goneOf(scope.agent, [scope.tool]).map(
        (name) =>
          `The kill switch for “${name}” stops only that name. Engage one for any new name before you save.`,
      ),
    ),
    ...keys.flatMap((key) =>
      (key.revoked_at ? [] : goneOf(key.agent, key.tools)).map(
        (name) =>
          `The ${key.kind} key “${key.name}” is for “${name}”, and will not work for a new name. Create a key for that.`,
      ),
    ),
  ];
  if (sentences.length === 0) return null;
  return (
    <Notice tone="warning" title="Keys and kill switches keep the old name">
      {[...new Set(sentences)].map((sentence) => (
        <p key={sentence}>
          <OutsideText>{sentence}</OutsideText>
        </p>
      ))}
    </Notice>
  );
}
