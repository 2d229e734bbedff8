import { type ReactNode, useState } from "react";
import { refusal } from "@/components/data/api";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { NameChoices } from "@/components/ui/name-choices";
import { foldName, spellTool } from "@/lib/core/policy/spelling";
import type { Policy } from "@/lib/core/schema/policy";

export interface ToolsValues {
  tools: string;
  /** Set if tools that the policy lacks are meant. */
  undeclared?: string;
}

/** In the policy's spelling. Spaces part two names, unless they stand in one, as in "send email". */
function namesIn(typed: string, policy: Policy): string[] {
  const names = typed.split(/[,;]/).flatMap((piece) => {
    const [whole, words] = [piece.trim(), piece.trim().split(/\s+/)];
    const spelt = words.map((word) => spellTool(word, policy));
    return spelt.every((name) => name !== undefined) ? spelt : [spellTool(whole, policy) ?? whole];
  });
  return [...new Set(names.filter(Boolean))];
}

function unknownAmong(names: string[], policy: Policy): string[] {
  return names.filter((name) => !spellTool(name, policy));
}

export function chosenTools({ tools, undeclared }: ToolsValues, policy: Policy): string[] {
  const names = namesIn(tools, policy);
  const unknown = unknownAmong(names, policy);
  if (unknown.length === 0 || undeclared) return names;
  throw refusal(
    "/tools",
    `The policy has no tool “${unknown.join("” or “")}”, so the key would do nothing for it`,
  );
}

export function ToolsField({ policy }: { policy: Policy }): ReactNode {
  const [typed, setTyped] = useState("");
  const names = namesIn(typed, policy);
  const unknown = unknownAmong(names, policy);
  const begun = unknown.at(-1) ?? "";
  const others = Object.keys(policy.tools).filter((tool) => !names.includes(tool));
  const alike = others.filter((tool) => foldName(tool).includes(foldName(begun)));
  return (
    <div className="flex flex-col gap-2">
      <Field label="Tools" hint="Their names in the policy, with commas between.">
        <Input
          name="tools"
          required
          autoComplete="off"
          autoCapitalize="none"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </Field>
      <NameChoices
        names={alike.length > 0 ? alike : others}
        onChoose={(tool) => setTyped([...names.filter((name) => name !== begun), tool].join(", "))}
      />
      {unknown.length > 0 && (
        <label key={unknown.join()} className="flex items-start gap-2 text-xs wrap-anywhere">
          <input type="checkbox" name="undeclared" className="size-4 shrink-0 accent-accent-solid" />
          Include “{unknown.join("” and “")}”, which the policy does not have yet
        </label>
      )}
    </div>
  );
}
