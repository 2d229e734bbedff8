import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import { Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { type Column, Table } from "@/components/ui/table";
import { BUILT_IN } from "@/lib/core/dlp/detectors";
import type { PolicyVersion } from "@/lib/core/schema/policy";
import { RemoveButton, useSaveData } from "./editing";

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

export function Exemptions(current: PolicyVersion): ReactNode {
  const { tools, data: { patterns = [], allow = [] } = {} } = current.policy;
  const save = useSaveData(current);
  const rows = allow.flatMap((entry) => entry.tools.map((tool) => ({ tool, detector: entry.detector })));

  const without = ({ tool, detector }: Exemption): typeof allow =>
    allow
      .map((entry) => ({
        ...entry,
        tools: entry.tools.filter((name) => name !== tool || entry.detector !== detector),
      }))
      .filter((entry) => entry.tools.length > 0);
  const add = (row: Exemption, form: HTMLFormElement): void =>
    save.mutate(
      { allow: [...without(row), { detector: row.detector, tools: [row.tool] }] },
      { onSuccess: () => form.reset() },
    );

  const columns: Column<Exemption>[] = [
    { title: "Tool", cell: ({ tool }) => <code className="text-[0.8125rem]">{tool}</code> },
    { title: "May carry", cell: ({ detector }) => <code className="text-[0.8125rem]">{detector}</code> },
    {
      title: "Actions",
      kind: "actions",
      cell: (row) => (
        <RemoveButton
          name={`${row.detector} for ${row.tool}`}
          disabled={save.isPending}
          onClick={() => save.mutate({ allow: without(row) })}
        />
      ),
    },
  ];

  return (
    <Section title="Exemptions">
      {rows.length > 0 && (
        <Table label="Exemptions" columns={columns} rows={rows} rowKey={(_, index) => String(index)} />
      )}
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
        </Form>
        <ErrorNotice error={save.error} />
      </Card>
    </Section>
  );
}
