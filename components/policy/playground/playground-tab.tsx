"use client";

import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { Card } from "@/components/ui/card";
import { Select } from "@/components/ui/controls";
import { EmptyState } from "@/components/ui/empty-state";
import { Field } from "@/components/ui/field";
import { Loaded } from "@/components/ui/loaded";
import { declaredAs } from "@/lib/core/policy/tool-patterns";
import type { Explain, Explanation, ImaginedCall } from "@/lib/core/schema/simulation";
import { type Draft, useDraftPolicy } from "../draft";
import { ExplanationView } from "./explanation-view";
import { ImaginedCallForm } from "./imagined-call-form";
import { RecentCalls } from "./recent-calls";

function Answer({ question }: { question: Explain }): ReactNode {
  const json = JSON.stringify(question);
  const query = useQuery({
    queryKey: ["control", "/policy/explain", json],
    queryFn: () => api<Explanation>("/policy/explain", { method: "POST", json }),
    gcTime: 0,
  });
  return <Loaded query={query}>{(explanation) => <ExplanationView {...explanation} />}</Loaded>;
}

function Playground({ draft }: { draft: Draft }): ReactNode {
  const callId = useSearchParams().get("call") || undefined;
  const [source, setSource] = useState(callId ? "recent" : "imagined");
  const [under, setUnder] = useState("draft");
  const [call, setCall] = useState<ImaginedCall>();
  const policy = draft.dirty && under === "draft" ? draft.policy : undefined;
  const { tools, agents } = policy ?? draft.saved.policy;
  // The form shows another tool or agent once the policy lacks the one that was asked about.
  const isInForm = call && Object.hasOwn(agents, call.agent) && declaredAs(tools, call.tool) !== undefined;
  const subject = source === "recent" ? callId && { call_id: callId } : isInForm && { call };
  return (
    <div className="grid items-start gap-6 lg:grid-cols-2">
      <div className="flex min-w-0 flex-col gap-4">
        <div className="grid grid-cols-2 gap-3">
          <Field label="Call">
            <Select value={source} onChange={(event) => setSource(event.target.value)}>
              <option value="imagined">Imagined</option>
              <option value="recent">Recent</option>
            </Select>
          </Field>
          <Field label="Judged by">
            <Select value={policy ? "draft" : "saved"} onChange={(event) => setUnder(event.target.value)}>
              <option value="saved">Saved policy</option>
              <option value="draft" disabled={!draft.dirty}>
                Your draft
              </option>
            </Select>
          </Field>
        </div>
        <div hidden={source === "recent"}>
          <ImaginedCallForm policy={policy ?? draft.saved.policy} onCall={setCall} />
        </div>
        {source === "recent" && (
          <RecentCalls chosen={callId} onChoose={(id) => history.replaceState(null, "", `?call=${id}`)} />
        )}
      </div>
      <section aria-label="Explanation" className="flex min-w-0 flex-col gap-4">
        {subject ? (
          <Answer question={{ ...subject, policy }} />
        ) : (
          <Card>
            <EmptyState icon={FlaskConical} title="Try a call">
              See what each step of the gate makes of it. Nothing is stored, and nothing runs.
            </EmptyState>
          </Card>
        )}
      </section>
    </div>
  );
}

export function PlaygroundTab(): ReactNode {
  return <Loaded query={useDraftPolicy()}>{(draft) => <Playground draft={draft} />}</Loaded>;
}
