import { type ReactNode, useState } from "react";
import { Input, Select, Textarea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import { membersOf } from "@/lib/core/json/pointer";
import { isPattern } from "@/lib/core/policy/tool-patterns";
import { isJsonObject, type Json, type JsonObject } from "@/lib/core/schema/common";
import type { Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { ImaginedCall } from "@/lib/core/schema/simulation";
import { CheckField } from "../form/fields";

type Values = Pick<ImaginedCall, "agent" | "tool" | "intent" | "trigger"> &
  Record<"args" | "facts" | "principal" | "untrusted", string>;

const BLANKS: Record<string, Json> = { array: [], object: {}, number: 0, integer: 0, boolean: false };

/** The tool's required arguments, blank. */
function blankArgs(tool: ToolPolicy | undefined): string {
  const { properties = null, required } = tool?.args ?? {};
  const blanks = membersOf(properties)
    .filter(([key]) => Array.isArray(required) && required.includes(key))
    .map(([key, schema]) => [key, (isJsonObject(schema) ? BLANKS[String(schema.type)] : undefined) ?? ""]);
  return JSON.stringify(Object.fromEntries(blanks), null, 2);
}

function readObject(label: string, text: string): JsonObject {
  try {
    const value = parseStrictJson(text.trim() || "{}");
    if (isJsonObject(value)) return value;
    throw new Error("Expected a JSON object, in braces.");
  } catch (cause) {
    throw new Error(`${label}: ${(cause as Error).message}`, { cause });
  }
}

function toCall({ args, facts, principal, untrusted, ...rest }: Values, clean: boolean): ImaginedCall {
  return {
    ...rest,
    args: readObject("Arguments", args),
    facts: readObject("Facts", facts),
    clean,
    principal: { id: "playground", ...readObject("Principal", principal) },
    provenance: untrusted ? [{ id: "untrusted", authority: "untrusted_data", content: untrusted }] : [],
  };
}

function optionsFor(names: string[]): ReactNode {
  return names.map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
}

/** `onCall` gets nothing when what was typed cannot be read, or has changed since. */
export function ImaginedCallForm({
  policy,
  onCall,
}: {
  policy: Policy;
  onCall: (call?: ImaginedCall) => void;
}): ReactNode {
  const tools = Object.keys(policy.tools);
  const [chosen, setTool] = useState("");
  const [error, setError] = useState<Error | null>(null);
  const [untrusted, setUntrusted] = useState("");
  const [trigger, setTrigger] = useState("user");
  const [clean, setClean] = useState(true);
  const canBeClean = untrusted === "" && trigger !== "external";
  const tool = tools.includes(chosen) ? chosen : (tools[0] ?? "");

  function submit(values: Values): void {
    try {
      onCall(toCall(values, clean && canBeClean));
      setError(null);
    } catch (thrown) {
      onCall();
      setError(thrown as Error);
    }
  }

  return (
    <div
      onChange={() => {
        onCall();
        setError(null);
      }}
    >
      <Form<Values> onSubmit={submit}>
        <div className="grid grid-cols-2 gap-3">
          <Field label="Agent">
            <Select name="agent" required>
              {optionsFor(Object.keys(policy.agents))}
            </Select>
          </Field>
          <Field label="Tool">
            <Select
              name={isPattern(tool) ? undefined : "tool"}
              required
              value={tool}
              onChange={(event) => setTool(event.target.value)}
            >
              {optionsFor(tools)}
            </Select>
          </Field>
        </div>
        {isPattern(tool) && (
          <Field label="Name that the agent calls" hint="Put a tool's own name in place of the pattern.">
            <Input key={tool} name="tool" required pattern="[^*]+" spellCheck={false} defaultValue={tool} />
          </Field>
        )}
        <Field label="Arguments">
          <Textarea
            key={tool}
            name="args"
            rows={5}
            spellCheck={false}
            className="font-mono"
            defaultValue={blankArgs(policy.tools[tool])}
          />
        </Field>
        <Field label="Facts" hint="What your application would state with the call, as JSON.">
          <Textarea
            name="facts"
            rows={2}
            spellCheck={false}
            className="font-mono"
            placeholder='{"order": {"total": 80}}'
          />
        </Field>
        <Field label="What the user asked">
          <Textarea name="intent" rows={2} />
        </Field>
        <Field label="Untrusted text that the agent read" hint="A mail, a web page or a tool's output.">
          <Textarea
            name="untrusted"
            rows={2}
            value={untrusted}
            onChange={(event) => setUntrusted(event.target.value)}
          />
        </Field>
        <div className="grid grid-cols-[2fr_1fr] gap-3">
          <Field label="Principal" hint="Four eyes and the group “principal” need an email.">
            <Input
              name="principal"
              spellCheck={false}
              className="font-mono"
              placeholder='{"email": "user@example.com"}'
            />
          </Field>
          <Field label="Trigger">
            <Select name="trigger" value={trigger} onChange={(event) => setTrigger(event.target.value)}>
              {optionsFor(["user", "schedule", "external"])}
            </Select>
          </Field>
        </div>
        <CheckField
          label="The session is clean"
          disabled={!canBeClean}
          hint={
            canBeClean
              ? "Untick it if the agent has used a tool whose output is not trusted."
              : "Not with untrusted text or an external trigger."
          }
          value={clean && canBeClean}
          onChange={(on) => setClean(on === true)}
        />
        <ErrorNotice error={error} />
        <SubmitButton>Explain</SubmitButton>
      </Form>
    </div>
  );
}
