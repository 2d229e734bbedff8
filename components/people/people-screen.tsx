"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { EveryonesPasskeys } from "@/components/passkeys/passkey-sections";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";
import { Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { useHydrated } from "@/components/ui/use-hydrated";
import { counted } from "@/lib/core/schema/counted";
import type { Account, Group } from "@/lib/core/schema/person";
import { LinkDialog } from "./link-dialog";
import { PersonActions } from "./person-actions";
import { PersonFields, type PersonValues, toPersonFields } from "./person-fields";

const STATUS_BADGES: Record<Account["status"], ReactNode> = {
  active: null,
  invited: <Badge tone="accent">Invited</Badge>,
  expired: <Badge tone="warning">Invitation expired</Badge>,
  disabled: <Badge>Disabled</Badge>,
};

const WAY_NAMES = { password: "Password", sso: "Single sign-on" };

function Access({ role, groups }: Account): ReactNode {
  return (
    <>
      <p className="capitalize">{role}</p>
      <p className="text-xs text-muted">{groups.join(", ")}</p>
    </>
  );
}

const COLUMNS: Column<Account>[] = [
  {
    title: "Person",
    cell: (person) => (
      <>
        <div className="flex flex-wrap items-center gap-x-2">
          <p className="font-medium">
            <OutsideText>{person.name}</OutsideText>
          </p>
          {STATUS_BADGES[person.status]}
        </div>
        <p className="text-xs text-muted">{person.email}</p>
        <div className="mt-1 flex flex-wrap items-baseline gap-x-2 text-xs sm:hidden">
          <Access {...person} />
        </div>
      </>
    ),
  },
  { title: "Role and groups", kind: "wide", cell: (person) => <Access {...person} /> },
  {
    title: "Signs in with",
    kind: "wide",
    cell: ({ signs_in_with }) => (
      <span className="text-muted">
        {signs_in_with.map((way) => WAY_NAMES[way]).join(", ") || "Nothing yet"}
      </span>
    ),
  },
  { title: "Actions", kind: "actions", cell: (person) => <PersonActions person={person} /> },
];

export function PeopleTable({ people }: { people: Account[] }): ReactNode {
  return <Table label="People" columns={COLUMNS} rows={people} rowKey={({ id }) => id} />;
}

function ShortGroups(): ReactNode {
  const short = useLiveList<Group>("control", "/groups").data?.filter(
    ({ members, quorum }) => members < quorum,
  );
  if (!short?.length) return null;
  return (
    <Notice tone="warning" role="status" title="Some calls cannot get the approvals that the policy asks for">
      <ul>
        {short.map(({ name, members, quorum }) => (
          <li key={name ?? ""}>
            <span className="font-medium">{name ?? "The whole team"}</span> has{" "}
            {counted(members, "active reviewer")} and needs {quorum}.
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Invite(): ReactNode {
  return (
    <LinkDialog<PersonValues & { email: string }>
      trigger={
        <Button variant="primary" disabled={!useHydrated()}>
          <Plus />
          Invite
        </Button>
      }
      title="Invite someone"
      description="You get a link to send them."
      confirm="Create invitation"
      onConfirm={(values) =>
        api("/users", { method: "POST", body: { email: values.email, ...toPersonFields(values) } })
      }
    >
      <Field label="Email">
        <Input name="email" type="email" required autoComplete="off" />
      </Field>
      <PersonFields />
    </LinkDialog>
  );
}

export function PeopleScreen(): ReactNode {
  const query = useLiveList<Account>("control", "/users");
  return (
    <Page title="People" description="Who can sign in, and what each may decide." actions={<Invite />}>
      <ShortGroups />
      <Loaded query={query}>{(people) => <PeopleTable people={people} />}</Loaded>
      <EveryonesPasskeys />
    </Page>
  );
}
