import type { ReactNode } from "react";
import { Button } from "./button";
import { OutsideText } from "./outside-text";

const MOST_SHOWN = 8;

/** Real names to pick from, under a field into which one could be mistyped. */
export function NameChoices({
  names,
  onChoose,
}: {
  names: string[];
  onChoose: (name: string) => void;
}): ReactNode {
  if (names.length === 0) return null;
  return (
    <div className="flex flex-wrap items-center gap-1.5 text-xs">
      {names.slice(0, MOST_SHOWN).map((name) => (
        <Button key={name} size="small" className="max-w-full font-mono" onClick={() => onChoose(name)}>
          <span className="truncate">
            <OutsideText>{name}</OutsideText>
          </span>
        </Button>
      ))}
      {names.length > MOST_SHOWN && <span className="text-muted">Type to find others.</span>}
    </div>
  );
}
