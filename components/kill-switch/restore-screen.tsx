"use client";

import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useLiveList, useLiveQuery, usePolicy } from "@/components/data/queries";
import { isLive } from "@/components/keys/key-actions";
import { KeysTable } from "@/components/keys/keys-screen";
import { WebhooksSection } from "@/components/notifications/webhooks-section";
import { EveryonesPasskeys } from "@/components/passkeys/passkey-sections";
import { PeopleTable } from "@/components/people/people-screen";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { EmptyState } from "@/components/ui/empty-state";
import { formatMoment } from "@/components/ui/format-time";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { RelativeTime } from "@/components/ui/time";
import { counted } from "@/lib/core/schema/counted";
import type { Key } from "@/lib/core/schema/key";
import type { Notifications } from "@/lib/core/schema/notify";
import type { Account } from "@/lib/core/schema/person";
import type { Retention } from "@/lib/core/schema/retention";
import { setKillSwitch, useRestore } from "./kill-switches";

function People(): ReactNode {
  return (
    <Section title="People who can sign in">
      <p className="text-muted">
        Disable anyone who has left, and correct roles and groups. Reset the sign-in of anyone whose password
        has changed: the old one works again.
      </p>
      <Loaded query={useLiveList<Account>("control", "/users")}>
        {(people) => <PeopleTable people={people.filter(({ status }) => status !== "disabled")} />}
      </Loaded>
    </Section>
  );
}

function Keys(): ReactNode {
  return (
    <Section title="Keys">
      <p className="text-muted">
        Revoke each key that was revoked or rotated after the backup. Keys that were made after it are gone.
      </p>
      <Loaded query={useLiveList<Key>("control", "/keys")}>
        {(keys) => {
          const live = keys.filter(isLive);
          return live.length > 0 ? (
            <KeysTable keys={live} />
          ) : (
            <Card className="px-4 py-3">No key is in use.</Card>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Item({ title, href, children }: { title: string; href?: string; children: ReactNode }): ReactNode {
  return (
    <li className="flex items-center gap-4 px-4 py-3">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{title}</p>
        <p className="text-muted">{children}</p>
      </div>
      {href && (
        <ButtonLink size="small" href={href} aria-label={`Open ${title}`}>
          Open
        </ButtonLink>
      )}
    </li>
  );
}

function Settings({ slack }: Pick<Notifications, "slack">): ReactNode {
  const policy = usePolicy().data;
  const days = useLiveQuery<Retention>("control", "/retention").data?.days;
  return (
    <Section title="Everything else">
      <Card>
        <ul className="divide-y">
          <Item title="Policy" href="/policy/versions">
            {policy?.created_at &&
              `Version ${policy.version}, saved ${formatMoment(policy.created_at)} by ${policy.author}. `}
            Later changes to rules, limits and the allowlist are gone, and limits have forgotten the later
            calls.
          </Item>
          <Item title="Cancelled calls" href="/history?status=cancelled">
            The restore cancelled every open call. One may have run after the backup, so check before it is
            submitted again.
          </Item>
          {slack.source === "console" && (
            <Item title="Slack" href="/notifications">
              Held calls are posted with the credential and to the channels that the backup holds.
            </Item>
          )}
          {typeof days === "number" && (
            <Item title="Retention" href="/retention">
              Content is erased after {counted(days, "day")}. Nothing is erased until you release the switch.
            </Item>
          )}
          <Item title="Other kill switches">
            One that was engaged after the backup is gone. Engage it again before you release this one.
          </Item>
          <Item title="The secret">
            If it was replaced after the backup, the old one is in use again. Run{" "}
            <code className="text-xs">countersign admin replace-secret</code> once more.
          </Item>
        </ul>
      </Card>
    </Section>
  );
}

function Checklist({ madeAt }: { madeAt: string }): ReactNode {
  return (
    <>
      <Notice tone="warning" title={`The backup was made ${formatMoment(madeAt)}`}>
        That was <RelativeTime at={madeAt} />. Whatever was revoked, disabled or tightened since is back as it
        was. Until you release the kill switch, no call runs, and admin keys can only read and stop things.
      </Notice>
      <People />
      <EveryonesPasskeys />
      <Keys />
      <Loaded steady query={useLiveQuery<Notifications>("control", "/notifications")}>
        {({ slack, webhooks }) => (
          <>
            {webhooks.length > 0 && <WebhooksSection webhooks={webhooks} />}
            <Settings slack={slack} />
          </>
        )}
      </Loaded>
      <ConfirmDialog
        trigger={
          <Button variant="primary" className="sm:self-end">
            Release the kill switch
          </Button>
        }
        title="Have you checked everything?"
        description="Calls go through the policy again, and every key and person on this page has their full rights."
        confirm="Release"
        variant="primary"
        topic="control"
        onConfirm={() => setKillSwitch({ engaged: false, reason: "The restore was checked" })}
      />
    </>
  );
}

export function RestoreScreen(): ReactNode {
  return (
    <Page title="After a restore" description="What to check before agents run again.">
      <Loaded query={useRestore()}>
        {({ backup_made_at }) =>
          backup_made_at ? (
            <Checklist madeAt={backup_made_at} />
          ) : (
            <Card>
              <EmptyState
                icon={CircleCheck}
                title="Nothing to check"
                action={<ButtonLink href="/">Go to the inbox</ButtonLink>}
              >
                No restore is holding agents back.
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
