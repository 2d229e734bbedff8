import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import { Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { type Column, Table } from "@/components/ui/table";
import { BUILT_IN } from "@/lib/core/dlp/detectors";
import type { DataExemption, Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { useEditPolicy, useRemoval } from "./editing";

interface Exemption {
  tool: string;
  detector: string;
}

function Choice({ label, name, options }: { label: string; name: string; options: string[] }): ReactNode {
  return (
    <Field label={label}>
      <Select name={name} required defaultValue="">
        <option value="">Choose…</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </Select>
    </Field>
  );
}

function without(policy: Policy, { tool, detector }: Exemption): DataExemption[] {
  return (policy.data?.allow ?? [])
    .map((entry) => ({
      ...entry,
      tools: entry.tools.filter((name) => name !== tool || entry.detector !== detector),
    }))
    .filter((entry) => entry.tools.length > 0);
}

function withExemptions(policy: Policy, allow: DataExemption[]): Policy {
  return { ...policy, data: { ...policy.data, allow } };
}

export function Exemptions(current: PolicyVersion): ReactNode {
  const { tools, data: { patterns = [], allow = [] } = {} } = current.policy;
  const save = useEditPolicy();
  const removal = useRemoval();
  const rows = allow.flatMap((entry) => entry.tools.map((tool) => ({ tool, detector: entry.detector })));

  const add = (row: Exemption, form: HTMLFormElement): void =>
    save.mutate(
      (policy) =>
        withExemptions(policy, [...without(policy, row), { detector: row.detector, tools: [row.tool] }]),
      { onSuccess: () => form.reset() },
    );

  const columns: Column<Exemption>[] = [
    { title: "Tool", cell: ({ tool }) => <code className="text-[0.8125rem]">{tool}</code> },
    { title: "May carry", cell: ({ detector }) => <code className="text-[0.8125rem]">{detector}</code> },
    {
      title: "Actions",
      kind: "actions",
      cell: (row) =>
        removal.button(`${row.detector} for ${row.tool}`, (policy) =>
          withExemptions(policy, without(policy, row)),
        ),
    },
  ];

  return (
    <Section title="Exemptions">
      {rows.length > 0 && (
        <Table label="Exemptions" columns={columns} rows={rows} rowKey={(_, index) => String(index)} />
      )}
      {removal.outcome}
      <Card className="flex flex-col gap-3 p-4">
        <p className="text-muted">
          Let one tool past one detector, such as a payment tool that must take a card.
        </p>
        <Form onSubmit={add} className="grid items-end gap-3 sm:grid-cols-[1fr_1fr_10rem]">
          <Choice
            label="Tool"
            name="tool"
            options={Object.keys(tools).filter((name) => !tools[name]?.internal)}
          />
          <Choice
            label="May carry"
            name="detector"
            options={[...Object.keys(BUILT_IN), ...patterns.map(({ id }) => id)]}
          />
          <SubmitButton busy={save.isPending}>Add exemption</SubmitButton>
          <ErrorNotice error={save.error} />
        </Form>
      </Card>
    </Section>
  );
}
