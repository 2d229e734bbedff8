import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ApiError, api } from "@/components/data/api";
import { useSettled } from "@/components/policy/check";
import { Textarea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { OutsideText } from "@/components/ui/outside-text";
import { type PatternMatches, SAMPLE_LENGTH } from "@/lib/core/schema/data-protection";
import type { DataPattern } from "@/lib/core/schema/policy";

/** Has the server try these patterns on a sample, as the gate would on an argument. */
export function SampleTrial({ patterns }: { patterns: Pick<DataPattern, "id" | "pattern">[] }): ReactNode {
  const [sample, setSample] = useState("");
  const json = JSON.stringify({ patterns: patterns.map(({ pattern }) => pattern), sample });
  const settled = useSettled(json);
  const { data, error } = useQuery({
    queryKey: ["pattern-trial", json],
    queryFn: () => api<PatternMatches>("/data-protection/try", { method: "POST", json }),
    enabled: sample !== "" && settled === json,
    retry: false,
    gcTime: 0,
  });

  function describeResult(): string {
    if (!sample) return "It is checked as an argument would be, also decoded, and is not stored.";
    if (error) return (error instanceof ApiError && error.problem.errors?.[0]?.message) || error.message;
    if (!data) return "Checking…";
    const found = data.matches.flatMap((texts, index) =>
      texts.length > 0 ? `${patterns[index]?.id} matches ${texts.join(", ")}` : [],
    );
    return found.join("; ") || "No match.";
  }

  return (
    <>
      <Field label="Try it on a sample">
        <Textarea
          rows={2}
          maxLength={SAMPLE_LENGTH}
          spellCheck={false}
          value={sample}
          onChange={(event) => setSample(event.target.value)}
        />
      </Field>
      <p role="status" className="-mt-1.5 break-words text-xs text-muted">
        <OutsideText>{describeResult()}</OutsideText>
      </p>
    </>
  );
}
