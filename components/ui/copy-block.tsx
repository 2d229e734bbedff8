"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button";

export function CopyBlock({ label, text }: { label: string; text: string }): ReactNode {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 2000);
    } catch {
      // Plain HTTP has no clipboard, so leave the text selected for the keyboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
    }
  }

  return (
    <figure aria-label={label} className="min-w-0 rounded-lg border bg-canvas">
      <div className="flex items-center justify-between gap-2 border-b py-0.5 pr-0.5 pl-3 text-xs font-medium">
        {label}
        <Button variant="ghost" size="small" onClick={copy}>
          {copied ? <Check className="size-3.5 text-success" /> : <Copy className="size-3.5" />}
          <span aria-live="polite">{copied ? "Copied" : "Copy"}</span>
        </Button>
      </div>
      <pre ref={block} className="p-3 text-xs leading-5 whitespace-pre-wrap wrap-anywhere">
        {text}
      </pre>
    </figure>
  );
}
