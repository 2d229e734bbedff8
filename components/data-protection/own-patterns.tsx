import { type ReactNode, useMemo, useState } from "react";
import { Card, Section } from "@/components/ui/card";
import { Input, Select, Textarea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { type Column, Table } from "@/components/ui/table";
import { compilePattern } from "@/lib/core/dlp/own-pattern";
import type { DataPattern, PolicyVersion } from "@/lib/core/schema/policy";
import { ActionBadge } from "./built-in-detectors";
import { RemoveButton, useSaveData } from "./editing";

/** Tries the pattern being written or, without one, those that are saved. */
function tryOut(draft: string, saved: DataPattern[], sample: string): string {
  try {
    const results = (draft ? [{ id: "The new pattern", pattern: draft }] : saved).flatMap(
      ({ id, pattern }) => {
        const matches = compilePattern(pattern)(sample).map(({ text }) => text);
        return matches.length > 0 ? [`${id} matches ${matches.join(", ")}`] : [];
      },
    );
    return sample ? results.join("; ") || "No match." : "The sample stays in your browser.";
  } catch (error) {
    return `Not a usable pattern: ${(error as Error).message}`;
  }
}

export function OwnPatterns(current: PolicyVersion): ReactNode {
  const { patterns = [], allow } = current.policy.data ?? {};
  const save = useSaveData(current);
  const [pattern, setPattern] = useState("");
  const [sample, setSample] = useState("");
  const result = useMemo(() => tryOut(pattern, patterns, sample), [pattern, patterns, sample]);

  function add(values: DataPattern, form: HTMLFormElement): void {
    const added = { ...values, id: values.id.trim(), description: values.description?.trim() || undefined };
    const onSuccess = (): void => {
      form.reset();
      setPattern("");
    };
    save.mutate({ patterns: [...patterns, added] }, { onSuccess });
  }

  const remove = (id: string): void =>
    save.mutate({
      patterns: patterns.filter((other) => other.id !== id),
      allow: allow?.filter(({ detector }) => detector !== id),
    });

  const columns: Column<DataPattern>[] = [
    {
      title: "Pattern",
      cell: (row) => (
        <>
          <p className="font-medium">{row.id}</p>
          <code className="break-all text-[0.8125rem]">
            <OutsideText>{row.pattern}</OutsideText>
          </code>
        </>
      ),
    },
    {
      title: "Description",
      kind: "wide",
      cell: (row) => <span className="text-muted">{row.description}</span>,
    },
    { title: "Then", cell: (row) => <ActionBadge action={row.then} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ id }) => <RemoveButton name={id} disabled={save.isPending} onClick={() => remove(id)} />,
    },
  ];

  return (
    <Section title="Your patterns">
      {patterns.length > 0 && (
        <Table label="Your patterns" columns={columns} rows={patterns} rowKey={({ id }) => id} />
      )}
      <Card className="flex flex-col gap-3 p-4">
        <Form onSubmit={add} className="grid items-end gap-3 sm:grid-cols-[1fr_2fr_10rem]">
          <Field label="Name">
            <Input name="id" required placeholder="employee-id" />
          </Field>
          <Field label="Pattern (RE2)">
            <Input
              name="pattern"
              required
              autoCapitalize="none"
              spellCheck={false}
              className="font-mono"
              placeholder="EMP-\d{6}"
              value={pattern}
              onChange={(event) => setPattern(event.target.value)}
            />
          </Field>
          <Field label="Then">
            <Select name="then">
              <option value="deny">Deny the call</option>
              <option value="ask">Ask a person</option>
            </Select>
          </Field>
          <div className="sm:col-span-2">
            <Field label="Description">
              <Input name="description" placeholder="Optional" />
            </Field>
          </div>
          <SubmitButton busy={save.isPending}>Add pattern</SubmitButton>
        </Form>
        <ErrorNotice error={save.error} />
        <Field label="Try it on a sample">
          <Textarea
            rows={2}
            spellCheck={false}
            value={sample}
            onChange={(event) => setSample(event.target.value)}
          />
        </Field>
        <p role="status" className="-mt-1.5 break-words text-xs text-muted">
          <OutsideText>{result}</OutsideText>
        </p>
      </Card>
    </Section>
  );
}
