import { createContext, use, useLayoutEffect, useState } from "react";
import { ApiError, describeErrors } from "@/components/data/api";
import { pointerSteps } from "@/components/data/field-words";

/** Messages by the name of their field. */
export type FieldMessages = ReadonlyMap<string, string>;

export const NO_MESSAGES: FieldMessages = new Map();

interface FormErrors {
  form: HTMLFormElement | null;
  messages: FieldMessages;
  show: (messages: FieldMessages) => void;
}

export const FormErrors = createContext<FormErrors>({ form: null, messages: NO_MESSAGES, show() {} });

/** Hands what a refusal says about a field to that `Field` of the form around, and gives back the rest. */
export function useUnplacedMessage(error: Error | null): string {
  const { form, show } = use(FormErrors);
  const [rest, setRest] = useState<{ error: Error; message: string }>();
  useLayoutEffect(() => {
    if (!form || !(error instanceof ApiError)) return;
    const fields = new Map(
      [...form.querySelectorAll<HTMLElement>("[data-field]")].map((field) => [field.dataset.field, field]),
    );
    const messages = new Map<string, string>();
    const unplaced = (error.problem.errors ?? []).filter(({ path, message }) => {
      const name = [...pointerSteps(path), path].findLast((step) => fields.has(step));
      if (name !== undefined && !messages.has(name)) messages.set(name, message);
      return name === undefined;
    });
    if (messages.size === 0) return;
    show(messages);
    setRest({ error, message: describeErrors(unplaced) });
    fields
      .get([...messages.keys()][0])
      ?.querySelector<HTMLElement>("input, select, textarea")
      ?.focus();
    return () => show(NO_MESSAGES);
  }, [error, form, show]);
  return rest?.error === error ? rest.message : (error?.message ?? "");
}
