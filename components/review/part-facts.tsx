import type { ReactNode } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { Part } from "@/lib/core/schema/part";
import { partFacts } from "./describe-part";

export function PartFacts({
  part,
  first,
}: {
  part: Omit<Part, "content">;
  first?: [name: string, value: string];
}): ReactNode {
  return (
    <span className="flex flex-wrap gap-x-3 text-xs">
      {[...(first ? [first] : []), ...partFacts(part)].map(([name, value]) => (
        <span key={name}>
          <span className="text-muted">{name}</span>{" "}
          <bdi>
            <OutsideText>{value}</OutsideText>
          </bdi>
        </span>
      ))}
    </span>
  );
}
