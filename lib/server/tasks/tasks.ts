// The work whose cost an agent or a schema controls, and the messages by which a thread is asked to do it.

import { maskCall } from "@/lib/core/calls/mask-call";
import { type Masking, maskSource, type Source } from "@/lib/core/dlp/mask-source";
import type { ErrorCode, FieldError } from "@/lib/core/errors";
import { mayAccess } from "@/lib/core/gate/check-resource";
import { examine, trace } from "@/lib/core/gate/examine";
import { payForArgs } from "@/lib/core/gate/reading-costs";
import type { Material } from "@/lib/core/gate/types";
import { digestArgs } from "@/lib/core/json/digest";
import { tryWaivers } from "@/lib/core/policy/try-waivers";
import type { Part } from "@/lib/core/schema/part";
import type { Policy } from "@/lib/core/schema/policy";

function digest(material: Material, _: null): string {
  payForArgs(material);
  return digestArgs(material.args);
}

/** `length` is that of all the sources with their labels. A text with a secret in it is read several times. */
function maskSources(
  { readingBudget }: Material,
  { sources, masking, length }: { sources: Source[]; masking: Masking; length: number },
): Partial<Part>[] {
  payForArgs({ readingBudget, argsLength: 3 * length });
  return sources.map((source) => maskSource(source, masking));
}

const TASKS = { maskCall, maskSources, examine, trace, tryWaivers, mayAccess, digest };

export type TaskName = keyof typeof TASKS;
export type Input<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1];
export type Output<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

export function perform<Name extends TaskName>(
  name: Name,
  material: Material,
  input: Input<Name>,
): Output<Name> {
  return (TASKS[name] as (material: Material, input: unknown) => Output<Name>)(material, input);
}

/** Policies and parts go by number, so that a thread is sent each only once. */
export interface TaskOrder {
  name: TaskName;
  input: unknown;
  argsJson: string;
  policy: number;
  family: string;
  parts: number[];
}

export interface Delivery {
  family: string;
  policy?: { number: number; version: number; document: Policy };
  parts: { number: number; bytes: number; part: Part }[];
}

export type Reply =
  | { output: unknown }
  | { lacks: { policy: boolean; parts: number[] } }
  | { refusal: { code: ErrorCode; message: string; errors?: FieldError[] } };
