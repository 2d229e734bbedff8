import type { ReactNode } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { Part } from "@/lib/core/schema/part";
import { partFacts } from "./describe-part";

export function PartFacts({
  part,
  first,
  named,
}: {
  part: Omit<Part, "content">;
  first?: [name: string, value: string];
  /** The tool that a title has named already as the one whose output this is. */
  named?: string;
}): ReactNode {
  const facts = partFacts(part).filter(
    ([name, value]) => !named || !(name === "Authority" || (name === "From" && value === named)),
  );
  return (
    <span className="flex flex-wrap gap-x-3 text-xs empty:hidden">
      {[...(first ? [first] : []), ...facts].map(([name, value]) => (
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
