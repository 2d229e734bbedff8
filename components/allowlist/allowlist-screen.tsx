"use client";

import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { usePolicy } from "@/components/data/queries";
import { savePolicy } from "@/components/data/save-policy";
import { useChange } from "@/components/data/use-change";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Select } from "@/components/ui/controls";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import type { EgressEntry, Policy, PolicyVersion } from "@/lib/schema/policy";
import { AddEntryForm } from "./add-entry-form";
import { DESTINATION_KINDS } from "./destination-kinds";

type Egress = NonNullable<Policy["egress"]>;

function Allowlist({ policy, version }: PolicyVersion): ReactNode {
  const { allow = [], unlisted = "deny" } = policy.egress ?? {};
  const saveEgress = (changes: Egress): Promise<PolicyVersion> =>
    savePolicy({ ...policy, egress: { ...policy.egress, ...changes } }, version);
  const edit = useChange("control", saveEgress);

  const add = (entry: EgressEntry): Promise<unknown> =>
    api("/policy/egress", { method: "POST", body: entry });

  const columns: Column<EgressEntry>[] = [
    {
      title: "Destination",
      cell: ({ match }) => (
        <code className="text-[0.8125rem]">
          <OutsideText>{match}</OutsideText>
        </code>
      ),
    },
    { title: "Kind", cell: ({ kind }) => <Badge>{DESTINATION_KINDS[kind].label}</Badge> },
    { title: "Note", kind: "wide", cell: ({ note }) => <span className="text-muted">{note}</span> },
    {
      title: "Actions",
      kind: "actions",
      cell: (entry) => (
        <Button
          variant="ghost"
          size="small"
          className="-mr-2"
          aria-label={`Remove ${entry.match}`}
          disabled={edit.isPending}
          onClick={() => edit.mutate({ allow: allow.filter((other) => other !== entry) })}
        >
          Remove
        </Button>
      ),
    },
  ];

  return (
    <>
      <Card className="flex flex-wrap items-center justify-between gap-3 p-4">
        <div>
          <label htmlFor="unlisted" className="font-medium">
            Unlisted destinations
          </label>
          <p className="text-muted">What happens to a call that sends anywhere else.</p>
        </div>
        <Select
          id="unlisted"
          className="w-full sm:w-44"
          value={(edit.isPending && edit.variables.unlisted) || unlisted}
          disabled={edit.isPending}
          onChange={(event) => edit.mutate({ unlisted: event.target.value as Egress["unlisted"] })}
        >
          <option value="deny">Deny the call</option>
          <option value="ask">Ask a person</option>
        </Select>
      </Card>
      <AddEntryForm onAdd={add} />
      <ErrorNotice error={edit.error} />
      {allow.length > 0 ? (
        <Table
          label="Allowlist"
          columns={columns}
          rows={allow}
          rowKey={({ match }, index) => `${index} ${match}`}
        />
      ) : (
        <Card>
          <EmptyState icon={Globe} title="Nothing is listed yet">
            Add the domains, hosts and accounts that your agents work with.
          </EmptyState>
        </Card>
      )}
    </>
  );
}

export function AllowlistScreen(): ReactNode {
  return (
    <Page title="Allowlist" description="Where agents may send things. Each change takes effect at once.">
      <Loaded query={usePolicy()}>{(current) => <Allowlist {...current} />}</Loaded>
    </Page>
  );
}
