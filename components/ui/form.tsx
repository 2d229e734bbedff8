import type { ReactNode } from "react";
import { Button, type ButtonProps } from "./button";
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
  return (
    <form
      // Without scripts, a GET form would put a password in the address.
      method="post"
      className={className}
      onKeyDown={(event) => {
        if (
          event.key !== "Enter" ||
          !(event.ctrlKey || event.metaKey) ||
          event.repeat ||
          event.defaultPrevented
        )
          return;
        event.preventDefault();
        event.currentTarget.querySelector<HTMLButtonElement>("button[type=submit]")?.click();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Values, event.currentTarget);
      }}
    >
      {children}
    </form>
  );
}

export function SubmitButton({ disabled, ...rest }: ButtonProps): ReactNode {
  return <Button type="submit" variant="primary" disabled={!useHydrated() || disabled} {...rest} />;
}
