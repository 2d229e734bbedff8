import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { CallTitle } from "@/components/calls/call-title";
import { api } from "@/components/data/api";
import { fillHeadline, type HeadlinePiece, parseHeadline } from "@/lib/core/policy/headline";
import type { CallsPage } from "@/lib/core/schema/call";
import { TextField } from "../form/fields";

interface HeadlineFieldProps {
  /** The tool's name in past calls. */
  tool: string | undefined;
  value: string | undefined;
  onChange: (headline: string | undefined) => void;
}

function withNamesAsValues(headline: string): HeadlinePiece[] {
  return parseHeadline(headline).pieces.map((piece) =>
    typeof piece === "string"
      ? { kind: "words", text: piece }
      : { kind: "value", text: piece.name, path: piece.pattern, isCut: false },
  );
}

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
      <CallTitle pieces={call ? fillHeadline(headline, call.args) : withNamesAsValues(headline)} />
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
