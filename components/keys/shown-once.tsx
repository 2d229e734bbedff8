import type { ReactNode } from "react";
import { CopyBlock } from "@/components/ui/copy-block";
import { Notice } from "@/components/ui/notice";

export function ShownOnce({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      <CopyBlock label={label} text={text} />
      <Notice tone="warning">This key is shown only once. Countersign keeps just its hash.</Notice>
    </div>
  );
}
