import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { OutsideText } from "@/components/ui/outside-text";
import { isPattern, toolsNamed } from "@/lib/core/policy/tool-patterns";
import { counted } from "@/lib/core/schema/counted";
import type { Policy } from "@/lib/core/schema/policy";
import { type FieldProps, NamesField } from "./fields";

const MOST_NAMED = 3;

function describeReach(policy: Policy, pattern: string): string {
  const names = toolsNamed(policy, [pattern]).map(([name]) => name);
  if (names.length === 0) return "Matches no tool of the policy";
  return `Matches ${names.length > MOST_NAMED ? counted(names.length, "tool") : names.join(", ")}`;
}

/** Some of the policy's tools, and any pattern or name that is typed. */
export function ToolsField({ policy, ...field }: FieldProps<string[]> & { policy: Policy }): ReactNode {
  const { value: chosen = [], onChange } = field;
  const [text, setText] = useState("");
  const typed = text.split(/[,;]/).flatMap((name) => name.trim() || []);
  const reachOf = (name: string): ReactNode => <OutsideText>{describeReach(policy, name)}</OutsideText>;

  function add(): void {
    if (typed.length > 0) onChange([...new Set([...chosen, ...typed])]);
    setText("");
  }

  return (
    <NamesField
      {...field}
      names={Object.keys(policy.tools)}
      hintFor={(name) => isPattern(name) && !Object.hasOwn(policy.tools, name) && reachOf(name)}
    >
      <div className="mt-1.5 flex flex-wrap items-center gap-x-2 gap-y-1">
        <Input
          aria-label="Tool pattern"
          placeholder="Or a pattern, as in get_*"
          autoCapitalize="none"
          autoComplete="off"
          spellCheck={false}
          className="flex-1 sm:max-w-72"
          ref={(input) => input?.setCustomValidity(typed.length > 0 ? "Add this pattern, or clear it." : "")}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || typed.length === 0) return;
            event.preventDefault();
            add();
          }}
        />
        <Button aria-label="Add pattern" disabled={typed.length === 0} onClick={add}>
          Add
        </Button>
        {typed[0] && (
          <p className="text-xs text-muted wrap-anywhere max-sm:w-full">{reachOf(typed.at(-1) ?? "")}</p>
        )}
      </div>
    </NamesField>
  );
}
