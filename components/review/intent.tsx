import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import type { Call } from "@/lib/schema/call";
import type { Part } from "@/lib/schema/part";
import type { Trigger } from "@/lib/schema/session";
import { highlightsIn, PartText } from "./part-text";

const TITLES: Record<Trigger, string> = {
  user: "What the user asked",
  schedule: "What the schedule asked",
  external: "What someone outside asked",
};

export function Intent({ part, trigger, call }: { part: Part; trigger: Trigger; call: Call }): ReactNode {
  return (
    <Section title={TITLES[trigger]} aside={!part.trusted && <Badge tone="warning">Untrusted</Badge>}>
      <Card className="text-[0.9375rem]">
        <PartText part={part} {...highlightsIn(part, call)} />
      </Card>
    </Section>
  );
}
