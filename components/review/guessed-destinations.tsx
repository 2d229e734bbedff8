import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useViewer } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { OutsideText } from "@/components/ui/outside-text";
import type { Review } from "@/lib/core/schema/call";

const MOST_SHOWN = 5;

/** The arguments behind the unlisted guesses, with `*` for an index. The agent's own `*` would stand for every key. */
function guessedPatterns(destinations: Review["destinations"]): string[] {
  const patterns = destinations
    .filter(({ path, listed, guessed }) => guessed && !listed && !path.split("/").includes("*"))
    .map(({ path }) => path.replace(/(?<=.)\/\d+(?=\/|$)/g, "/*"));
  return [...new Set(patterns)].slice(0, MOST_SHOWN);
}

function Guess({ tool, path }: { tool: string; path: string }): ReactNode {
  const isAdmin = useViewer().person.role === "admin";
  const [isMarked, setMarked] = useState(false);
  const argument = (
    <code className="text-[0.8125rem] text-ink">
      <OutsideText>{path}</OutsideText>
    </code>
  );
  async function mark(): Promise<void> {
    await api("/policy/egress/not-destinations", { method: "POST", body: { tool, path } });
    setMarked(true);
  }
  return (
    <li className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2 px-4 py-2.5">
      <p aria-live="polite" className="min-w-0 flex-1 basis-64 text-muted wrap-anywhere">
        {isMarked ? (
          <>From now on, {argument} is not taken for a destination. That does not decide this call.</>
        ) : (
          <>
            It is only a guess that {argument} is a destination. If the tool sends nothing there, the
            allowlist is no reason to deny this call.
            {!isAdmin && " An admin can settle this for later calls."}
          </>
        )}
      </p>
      {isAdmin && !isMarked && (
        <ConfirmDialog
          trigger={<Button size="small">Never a destination</Button>}
          title="Stop checking this argument?"
          description={
            <>
              No link or address in {argument} of <OutsideText>{tool}</OutsideText> will be checked against
              the allowlist, for any agent. You can undo this in the tool's policy.
            </>
          }
          confirm="Stop checking it"
          topic="control"
          onConfirm={mark}
        />
      )}
    </li>
  );
}

export function GuessedDestinations({ call, destinations }: Review): ReactNode {
  const patterns = call.status === "pending" ? guessedPatterns(destinations) : [];
  if (patterns.length === 0) return null;
  return (
    <Card>
      <ul aria-label="Guessed destinations" className="divide-y">
        {patterns.map((path) => (
          <Guess key={path} tool={call.tool} path={path} />
        ))}
      </ul>
    </Card>
  );
}
