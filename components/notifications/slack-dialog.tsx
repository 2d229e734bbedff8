import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Input, Select } from "@/components/ui/controls";
import { CopyBlock } from "@/components/ui/copy-block";
import { Field } from "@/components/ui/field";
import type { Notifications } from "@/lib/core/schema/notify";
import type { Group } from "@/lib/core/schema/person";

export interface SlackProps {
  slack: Notifications["slack"];
  manifest: Notifications["slack_manifest"];
}

const GROUP_PREFIX = "group:";
const PLAIN = { autoComplete: "off", autoCapitalize: "none", spellCheck: false };

/** Only what was changed in the form: a blank credential keeps the stored one, and another admin's channels stay. */
function toRequest(values: Record<string, string>, opened: SlackProps["slack"]): object {
  const typed = (name: string): string | undefined => values[name]?.trim() || undefined;
  if (values.mode === "webhook") return { webhook_url: typed("webhook_url") };
  const saved = new Map(Object.entries(opened.group_channels));
  const changes = Object.keys(values).flatMap((name) => {
    const group = name.slice(GROUP_PREFIX.length);
    return name.startsWith(GROUP_PREFIX) && typed(name) !== saved.get(group)
      ? [[group, typed(name) ?? null]]
      : [];
  });
  return {
    token: typed("token"),
    default_channel:
      typed("default_channel") === opened.default_channel ? undefined : typed("default_channel"),
    change_group_channels: Object.fromEntries(changes),
  };
}

function ChannelFields({ default_channel, group_channels }: SlackProps["slack"]): ReactNode {
  const asked = useLiveList<Group>("control", "/groups").data?.flatMap(({ name }) => name ?? []) ?? [];
  const saved = Object.entries(group_channels);
  const unsaved = asked.filter(
    (name) => !saved.some(([group]) => group.toLowerCase() === name.toLowerCase()),
  );
  return (
    <>
      <Field label="Default channel" hint="Its name, id or link. Invite the app to a private channel first.">
        <Input
          name="default_channel"
          required
          placeholder="#approvals"
          defaultValue={default_channel ?? ""}
          {...PLAIN}
        />
      </Field>
      {[...saved, ...unsaved.map((group) => [group, ""])].map(([group, channel]) => (
        <Field key={group} name={group} label={`Channel for ${group}`}>
          <Input
            name={GROUP_PREFIX + group}
            placeholder="The default channel, with a bare link"
            defaultValue={channel}
            {...PLAIN}
          />
        </Field>
      ))}
    </>
  );
}

function SlackFields({ slack, manifest }: SlackProps): ReactNode {
  const [mode, setMode] = useState<string>(slack.mode ?? "bot");
  const isStored = mode === slack.mode;
  const isBot = mode === "bot";
  return (
    <div className="grid items-start gap-4 sm:grid-cols-2">
      <Field label="Post through" hint={!isBot && "One channel only, and messages are not updated."}>
        <Select name="mode" value={mode} onChange={(event) => setMode(event.target.value)}>
          <option value="bot">A bot token</option>
          <option value="webhook">An incoming webhook</option>
        </Select>
      </Field>
      {isBot && (
        <div className="min-w-0 sm:col-span-2">
          <p className="text-muted">
            <a href="https://api.slack.com/apps" target="_blank" rel="noreferrer" className="link">
              Create a Slack app
            </a>{" "}
            from this manifest, install it, and copy its Bot User OAuth Token.
          </p>
          <div className="mt-2 [&_pre]:max-h-28 [&_pre]:overflow-y-auto">
            <CopyBlock label="App manifest" text={manifest} />
          </div>
        </div>
      )}
      <Field
        key={mode}
        label={isBot ? "Bot token" : "Webhook URL"}
        hint={
          isStored
            ? "Leave it blank to keep the stored one."
            : "It is stored encrypted, and never shown again."
        }
      >
        <Input
          name={isBot ? "token" : "webhook_url"}
          required={!isStored}
          placeholder={isBot ? "xoxb-…" : "https://hooks.slack.com/services/…"}
          {...PLAIN}
        />
      </Field>
      {isBot && <ChannelFields {...slack} />}
    </div>
  );
}

export function SlackDialog(props: SlackProps): ReactNode {
  const isNew = props.slack.source === null;
  return (
    <ConfirmDialog<Record<string, string>>
      trigger={isNew ? <Button variant="primary">Connect Slack</Button> : <Button size="small">Edit</Button>}
      title={isNew ? "Connect Slack" : "Slack settings"}
      description="Messages link to the review page. Nothing can be decided from Slack."
      wide
      confirm="Save"
      variant="primary"
      topic="control"
      onConfirm={(values) =>
        api("/notifications/slack", { method: "PUT", body: toRequest(values, props.slack) })
      }
    >
      <SlackFields {...props} />
    </ConfirmDialog>
  );
}
