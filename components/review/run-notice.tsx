import type { ReactNode } from "react";
import { QuotedValue } from "@/components/calls/call-title";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import type { Call } from "@/lib/core/schema/call";
import type { Json } from "@/lib/core/schema/common";
import { objectIn } from "./workspace-facts";

const LONGEST_VALUE = 200;

/** The two ways through the sandbox's boundary. */
const CROSSINGS = new Map([
  [
    "network.connect",
    {
      tone: "accent",
      title: "One answer serves this destination for the rest of the run",
      body: "Countersign sees the host and port, and not what is sent.",
    } as const,
  ],
  [
    "command.outside",
    {
      tone: "warning",
      title: "This command runs outside the sandbox, with the user's credentials",
      body: "The sandbox's limits on files and the network do not hold for it.",
    } as const,
  ],
]);

function short(value: Json | undefined): string {
  const text = isString(value) ? value : stringifyExact(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE).toWellFormed()}…` : text;
}

/** What crossing the sandbox's boundary means, and which run asked for it, as its supervisor states. */
export function RunNotice({ tool, facts }: Call): ReactNode {
  const crossing = CROSSINGS.get(tool);
  if (!crossing) return null;
  const run = objectIn(facts?.run);
  return (
    <Notice tone={crossing.tone} title={crossing.title}>
      {crossing.body}
      {run && (
        <p className="mt-1 leading-6">
          Wanted by <QuotedValue>{short(run.command)}</QuotedValue> in{" "}
          <QuotedValue>{short(run.workspace)}</QuotedValue>{" "}
          <span className="text-xs text-muted">
            run <OutsideText>{short(run.id)}</OutsideText>
          </span>
        </p>
      )}
    </Notice>
  );
}
