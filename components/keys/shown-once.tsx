import type { ReactNode } from "react";
import { CopyBlock } from "@/components/ui/copy-block";
import { Notice } from "@/components/ui/notice";

const KEY_WARNING = "This key is shown only once. Countersign keeps just its hash.";

export function ShownOnce({
  label,
  text,
  warning = KEY_WARNING,
}: {
  label: string;
  text: string;
  warning?: string;
}): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      <CopyBlock label={label} text={text} />
      <Notice tone="warning">{warning}</Notice>
    </div>
  );
}
