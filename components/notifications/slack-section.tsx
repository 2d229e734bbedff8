import { MessagesSquare } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { CopyBlock } from "@/components/ui/copy-block";
import { EmptyState } from "@/components/ui/empty-state";
import { Delivery } from "./delivery";
import { SlackDialog, type SlackProps } from "./slack-dialog";

function settingsOf({ mode, default_channel, group_channels }: SlackProps["slack"]): [string, ReactNode][] {
  if (mode === "webhook")
    return [
      [
        "Posts through",
        "An incoming webhook, to its own channel. It sends no direct messages, and updates none.",
      ],
    ];
  return [
    ["Posts through", "A bot token. Each message is updated once its call is decided."],
    ["Direct messages", "To the principal who must decide a call, and to whoever is passed one."],
    ["Default channel", default_channel ?? "None"],
    ...Object.entries(group_channels).map(([group, channel]): [string, string] => [
      `Group ${group}`,
      channel,
    ]),
  ];
}

function Disconnect(): ReactNode {
  return (
    <ConfirmDialog
      trigger={
        <Button variant="ghost" size="small">
          Disconnect
        </Button>
      }
      title="Disconnect Slack?"
      description="The stored credential is deleted. Held calls still wait in the inbox, but nobody is told in Slack."
      confirm="Disconnect"
      topic="control"
      onConfirm={() => api("/notifications/slack", { method: "DELETE" })}
    />
  );
}

export function SlackSection(props: SlackProps): ReactNode {
  const { slack } = props;
  if (slack.source === null) {
    return (
      <Section title="Slack">
        <Card>
          <EmptyState
            icon={MessagesSquare}
            title="Slack is not connected"
            action={<SlackDialog {...props} />}
          >
            Each held call posts a link to its review page, in the channel of the people who can decide it.
          </EmptyState>
        </Card>
      </Section>
    );
  }
  const isEditable = slack.source === "console";
  return (
    <Section title="Slack" aside={!isEditable && <Badge>Set by the environment</Badge>}>
      <Card>
        <dl className="flex flex-col gap-2 px-4 py-3 wrap-anywhere">
          {settingsOf(slack).map(([name, value]) => (
            <div key={name} className="grid gap-x-4 sm:grid-cols-[10rem_1fr]">
              <dt className="text-muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {slack.mode === "bot" && (
          <details className="px-4 pb-3">
            <summary className="cursor-pointer text-muted">App manifest</summary>
            <p className="my-2 text-muted">
              If Slack reports a missing scope, paste this into the app's settings and reinstall it.
            </p>
            <CopyBlock label="Current manifest" text={props.manifest} />
          </details>
        )}
        <Delivery key={JSON.stringify(settingsOf(slack))} state={slack} testPath="/notifications/slack/test">
          {isEditable && <SlackDialog {...props} />}
          {isEditable && <Disconnect />}
        </Delivery>
      </Card>
      {!isEditable && (
        <p className="text-xs text-muted">To change this, edit the server's environment and restart it.</p>
      )}
    </Section>
  );
}
