import { existsSync } from "node:fs";
import { diffYaml } from "@/lib/core/json/diff-yaml";
import { counted } from "@/lib/core/schema/counted";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { type Explanation, ImaginedCall, type Preview } from "@/lib/core/schema/simulation";
import { CommandError, complain, EXIT, say } from "@/lib/shared/terminal";
import { adminClient, type ServerOptions } from "../admin-client";
import { describeExplanation, describeObserving, describePreview } from "./describe-answers";
import { inspect, readDocument, readText, writeText } from "./policy-file";
import { rewrite } from "./rewrite";
import { isBasedOn, policyDigest, readBase, withBase } from "./version-comment";

export interface PolicyOptions extends ServerOptions {
  force?: boolean;
  strict?: boolean;
  exitCode?: boolean;
}

function isSame(one: Policy, other: Policy): boolean {
  return policyDigest(one) === policyDigest(other);
}

/** Prints the file's errors and warnings, and stops at errors. */
export async function load(file: string, strict = false): Promise<{ text: string; policy: Policy }> {
  const text = await readText(file);
  const { policy, errors, warnings } = inspect(file, text);
  for (const line of [...errors, ...warnings]) complain(line);
  if (policy && !(strict && warnings.length > 0)) {
    for (const line of describeObserving(policy)) complain(line);
    return { text, policy };
  }
  throw new CommandError(
    `${counted(errors.length, "error")}, ${counted(warnings.length, "warning")}.`,
    EXIT.invalid,
  );
}

function notPulled(file: string, { version, author }: PolicyVersion): string {
  return `${file} is not based on the server's version ${version}${author ? `, saved by ${author}` : ""}.`;
}

export async function check(file: string, { strict }: PolicyOptions): Promise<void> {
  const { policy } = await load(file, strict);
  const contents = [
    counted(Object.keys(policy.tools).length, "tool"),
    counted(Object.keys(policy.agents).length, "agent"),
    counted(policy.rules?.length ?? 0, "rule"),
    counted(policy.waivers?.length ?? 0, "waiver"),
    counted(policy.limits?.length ?? 0, "limit"),
  ];
  say(`${file} is valid: ${contents.join(", ")}.`);
}

export async function pull(file: string, options: PolicyOptions): Promise<void> {
  const saved = await adminClient(options).json<PolicyVersion>("/policy");
  const text = existsSync(file) ? await readText(file) : "";
  const { policy } = inspect(file, text);
  const isCurrent = policy && isSame(policy, saved.policy);
  const isUnedited = text.trim() === "" || (policy && policyDigest(policy) === readBase(text).digest);
  if (!isCurrent && !isUnedited && !options.force) {
    throw new CommandError(
      `${file} has edits that were never pushed. See them with \`policy diff\`, or overwrite them with --force.`,
      EXIT.conflict,
    );
  }
  await writeText(file, withBase(isCurrent ? text : rewrite(text, saved.policy), saved));
  say(`${file} is at version ${saved.version}.`);
}

export async function diff(file: string, options: PolicyOptions): Promise<void> {
  const { text, policy } = await load(file);
  const server = adminClient(options);
  const saved = await server.json<PolicyVersion>("/policy");
  if (isSame(policy, saved.policy)) return say(`${file} is the same as version ${saved.version}.`);
  if (!isBasedOn(readBase(text), saved)) complain(`${notPulled(file, saved)} A push would be refused.`);

  say(`--- version ${saved.version}`);
  say(`+++ ${file}`);
  for (const { heading, lines } of diffYaml(saved.policy, policy)) {
    say(`@@ ${heading}`.trim());
    for (const line of lines) say(line.sign + line.text);
  }
  const preview = await server.json<Preview>("/policy/preview", { method: "POST", body: policy });
  for (const line of ["", ...describePreview(preview)]) say(line);
  if (options.exitCode) process.exitCode = EXIT.differs;
}

export async function explain(callFile: string, file: string, options: PolicyOptions): Promise<void> {
  const { policy } = await load(file);
  const body = { policy, call: await readDocument(callFile, ImaginedCall) };
  const explanation = await adminClient(options).json<Explanation>("/policy/explain", {
    method: "POST",
    body,
  });
  for (const line of describeExplanation(explanation)) say(line);
}

export async function push(file: string, options: PolicyOptions): Promise<void> {
  const { text, policy } = await load(file);
  const server = adminClient(options);
  let saved = await server.json<PolicyVersion>("/policy");
  if (isSame(policy, saved.policy)) say(`Nothing to save: ${file} is the same as version ${saved.version}.`);
  else if (options.force || isBasedOn(readBase(text), saved)) {
    const headers = { "if-match": `"${saved.version}"` };
    saved = await server.json<PolicyVersion>("/policy", { method: "PUT", body: policy, headers });
    say(`Saved as version ${saved.version}.`);
  } else {
    throw new CommandError(
      `${notPulled(file, saved)} Pull it and make your edits again, or overwrite it with --force.`,
      EXIT.conflict,
    );
  }
  const updated = withBase(text, saved);
  if (updated !== text) await writeText(file, updated);
}
