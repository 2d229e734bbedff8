import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import type { Part } from "@/lib/core/schema/part";
import type { Trigger } from "@/lib/core/schema/session";
import { PartText } from "./part-text";

const TITLES: Record<Trigger, string> = {
  user: "What the user asked",
  schedule: "What the schedule asked",
  external: "What someone outside asked",
};

export function Intent({ part, trigger }: { part: Part; trigger: Trigger }): ReactNode {
  const isOperators = part.source === "operator";
  const badges = (
    <span className="flex gap-1.5">
      {part.turn !== 1 && <Badge>Turn {part.turn}</Badge>}
      {!part.trusted && (
        <Badge tone="warning" icon={TriangleAlert}>
          Untrusted
        </Badge>
      )}
    </span>
  );
  return (
    <Section title={isOperators ? "What the operator set this agent to do" : TITLES[trigger]} aside={badges}>
      <Card className="scroll-mt-28 scroll-mb-32 sm:text-[0.9375rem]">
        <PartText part={part} />
      </Card>
      {isOperators && (
        <p className="text-muted text-sm">
          A standing purpose from the configuration. Countersign did not see what the user typed.
        </p>
      )}
    </Section>
  );
}
