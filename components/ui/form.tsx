import { type ReactNode, useState } from "react";
import { Button, type ButtonProps } from "./button";
import { FormErrors, NO_MESSAGES } from "./field-errors";
import { useHydrated } from "./use-hydrated";

interface FormProps<Values> {
  onSubmit: (values: Values, form: HTMLFormElement) => void;
  className?: string;
  children: ReactNode;
}

/** Hands over its controls' values by name. */
export function Form<Values>({
  onSubmit,
  className = "flex flex-col gap-4",
  children,
}: FormProps<Values>): ReactNode {
  const [form, setForm] = useState<HTMLFormElement | null>(null);
  const [messages, show] = useState(NO_MESSAGES);
  return (
    <form
      ref={setForm}
      // Without scripts, a GET form would put a password in the address.
      method="post"
      className={className}
      onKeyDown={(event) => {
        if (event.key !== "Enter") return;
        // A held key would submit again as soon as the first answer is in.
        if (event.repeat && event.target instanceof HTMLInputElement) event.preventDefault();
        if (!(event.ctrlKey || event.metaKey) || event.repeat || event.defaultPrevented) return;
        event.preventDefault();
        event.currentTarget.querySelector<HTMLButtonElement>("button[type=submit]")?.click();
      }}
      onChange={({ target }) => {
        const name = (target as HTMLElement).closest<HTMLElement>("[data-field]")?.dataset.field ?? "";
        if (messages.has(name)) show(new Map([...messages].filter(([other]) => other !== name)));
      }}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Values, event.currentTarget);
      }}
    >
      <FormErrors value={{ form, messages, show }}>{children}</FormErrors>
    </form>
  );
}

export function SubmitButton({ disabled, ...rest }: ButtonProps): ReactNode {
  return <Button type="submit" variant="primary" disabled={!useHydrated() || disabled} {...rest} />;
}
