import { Plus } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { type Check, type Passkey, whyNoPasskeys } from "@/lib/core/schema/passkey";
import { addPasskey, type CheckValues } from "./ceremonies";
import { CheckField } from "./check-field";
import { PasskeyList } from "./passkey-list";
import { useOwnPasskeys } from "./use-own-passkeys";

function AddPasskey({ check }: { check: Check }): ReactNode {
  return (
    <ConfirmDialog<CheckValues & { name: string }>
      trigger={
        <Button size="small">
          <Plus />
          Add a passkey
        </Button>
      }
      title="Add a passkey"
      description="Keep it where no agent can use it: behind your fingerprint or face, on your phone, or on a security key."
      confirm="Create passkey"
      variant="primary"
      topic="control"
      onConfirm={(values) => addPasskey(check, values)}
    >
      <Field label="Name">
        <Input name="name" required autoComplete="off" placeholder="Work laptop" />
      </Field>
      <CheckField check={check} />
    </ConfirmDialog>
  );
}

export function OwnPasskeysSection(): ReactNode {
  const query = useOwnPasskeys();
  const problem = whyNoPasskeys(useViewer().publicUrl);
  return (
    <Section title="Passkeys" aside={!problem && query.data && <AddPasskey check={query.data.check} />}>
      {problem && <Notice tone="warning">{problem}</Notice>}
      <Loaded query={query}>
        {(own) => (
          <PasskeyList
            passkeys={own.passkeys}
            own={own}
            empty="You have none. A passkey shows that it is you, and not an agent in your browser, who approves a call."
          />
        )}
      </Loaded>
    </Section>
  );
}

/** For admins. Those that wait come first. */
export function EveryonesPasskeys(): ReactNode {
  const query = useLiveList<Passkey>("control", "/passkeys");
  const own = useOwnPasskeys().data;
  const rank = ({ status, holder }: Passkey): string => `${Number(status === "confirmed")}${holder.email}`;
  if (!own) return null;
  return (
    <Section title="Passkeys">
      {own.confirms !== "anyone" && query.data?.some(({ status }) => status !== "confirmed") && (
        <Notice>
          To confirm other people's passkeys, you first need a confirmed one of{" "}
          <Link className="link" href="/account">
            your own
          </Link>
          .
          {own.confirms === "nobody" && (
            <>
              {" "}
              If no admin has one left, run <code>countersign admin recover</code> on the server.
            </>
          )}
        </Notice>
      )}
      <Loaded query={query}>
        {(passkeys) => (
          <PasskeyList
            passkeys={passkeys.toSorted((a, b) => rank(a).localeCompare(rank(b)))}
            own={own}
            withHolders
            empty="Nobody has a passkey yet. People add theirs on their account page."
          />
        )}
      </Loaded>
    </Section>
  );
}
