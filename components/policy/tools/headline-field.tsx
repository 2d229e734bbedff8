import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { OutsideText } from "@/components/ui/outside-text";
import { fillHeadline, parseHeadline } from "@/lib/core/policy/headline";
import type { CallsPage } from "@/lib/core/schema/call";
import { TextField } from "../form/fields";

interface HeadlineFieldProps {
  /** The tool's name in past calls. */
  tool: string | undefined;
  value: string | undefined;
  onChange: (headline: string | undefined) => void;
}

/** Filled from the tool's latest call. Without one, each argument's name stands for its value. */
function Preview({ tool, headline }: { tool: string | undefined; headline: string }): ReactNode {
  const { data } = useQuery({
    queryKey: ["latest-call", tool],
    queryFn: () => api<CallsPage>(`/calls?${new URLSearchParams({ tool: tool ?? "", limit: "1" })}`),
    enabled: Boolean(tool),
  });
  const call = data?.data.find(({ erased }) => !erased);
  return (
    <p role="status" className="rounded-md bg-sunken px-3 py-2 wrap-anywhere">
      <span className="block text-xs text-muted">
        {call ? "Its latest call would read" : "A call would read"}
      </span>
      {fillHeadline(headline, call?.args ?? {}).map(({ kind, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: pieces repeat, and hold no state
        <span key={index} className={kind === "words" ? "font-medium" : "rounded border bg-surface px-1"}>
          <OutsideText>{kind === "missing" && call ? `no ${text}` : text}</OutsideText>
        </span>
      ))}
    </p>
  );
}

export function HeadlineField({ tool, value, onChange }: HeadlineFieldProps): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <TextField
        label="Headline"
        at="headline"
        placeholder="Refund {amount} on {order_id}"
        hint="How a call reads in the inbox and on its review page. Put arguments in braces."
        value={value}
        onChange={onChange}
      />
      {value && !parseHeadline(value).problem && <Preview tool={tool} headline={value} />}
    </div>
  );
}
