import { type ReactNode, useState } from "react";
import { withoutPattern } from "@/components/policy/edits";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { type Column, Table } from "@/components/ui/table";
import { describeSlip, mendPattern } from "@/lib/core/dlp/pattern-slips";
import type { DataPattern, Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { ActionBadge } from "./built-in-detectors";
import { useEditPolicy, useRemoval } from "./editing";
import { SampleTrial } from "./sample-trial";

function withPatterns(policy: Policy, edit: (patterns: DataPattern[]) => DataPattern[]): Policy {
  return { ...policy, data: { ...policy.data, patterns: edit(policy.data?.patterns ?? []) } };
}

/** A stored version can hold a pattern that a save would refuse. */
function SavedSlip({ id, pattern }: DataPattern): ReactNode {
  const save = useEditPolicy();
  const slip = describeSlip(pattern);
  const mend = (one: DataPattern): DataPattern =>
    one.id === id ? { ...one, pattern: mendPattern(one.pattern) } : one;
  if (!slip) return null;
  return (
    <div className="mt-1 flex flex-col items-start gap-1 text-xs text-warning">
      <p>
        <OutsideText>{slip}</OutsideText>.
      </p>
      <Button
        size="small"
        busy={save.isPending}
        onClick={() => save.mutate((policy) => withPatterns(policy, (all) => all.map(mend)))}
      >
        Correct it
      </Button>
      <ErrorNotice error={save.error} />
    </div>
  );
}

export function OwnPatterns(current: PolicyVersion): ReactNode {
  const { patterns = [] } = current.policy.data ?? {};
  const save = useEditPolicy();
  const removal = useRemoval();
  const [typed, setTyped] = useState("");
  const pattern = mendPattern(typed);

  function add(values: DataPattern, form: HTMLFormElement): void {
    const added = {
      ...values,
      pattern,
      id: values.id.trim(),
      description: values.description?.trim() || undefined,
    };
    const onSuccess = (): void => {
      form.reset();
      setTyped("");
    };
    save.mutate((policy) => withPatterns(policy, (all) => [...all, added]), { onSuccess });
  }

  const columns: Column<DataPattern>[] = [
    {
      title: "Pattern",
      cell: (row) => (
        <>
          <p className="font-medium">{row.id}</p>
          <code className="break-all text-[0.8125rem]">
            <OutsideText>{row.pattern}</OutsideText>
          </code>
          <SavedSlip {...row} />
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
      cell: ({ id }) => removal.button(id, (policy) => withoutPattern(policy, id)),
    },
  ];

  return (
    <Section title="Your patterns">
      {patterns.length > 0 && (
        <Table label="Your patterns" columns={columns} rows={patterns} rowKey={({ id }) => id} />
      )}
      {removal.outcome}
      <Card className="flex flex-col gap-3 p-4">
        <Form onSubmit={add} className="grid items-start gap-3 sm:grid-cols-[1fr_2fr_10rem]">
          <Field label="Name">
            <Input name="id" required placeholder="employee-id" />
          </Field>
          <Field
            label="Pattern (RE2)"
            hint={
              pattern !== typed &&
              pattern !== "" && (
                <>
                  It is saved as{" "}
                  <code>
                    <OutsideText>{pattern}</OutsideText>
                  </code>
                </>
              )
            }
          >
            <Input
              name="pattern"
              required
              autoCapitalize="none"
              spellCheck={false}
              className="font-mono"
              placeholder="EMP-\d{6}"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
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
          <SubmitButton className="self-end" busy={save.isPending}>
            Add pattern
          </SubmitButton>
          <ErrorNotice error={save.error} />
        </Form>
        <SampleTrial patterns={pattern ? [{ id: "The new pattern", pattern }] : patterns} />
      </Card>
    </Section>
  );
}
