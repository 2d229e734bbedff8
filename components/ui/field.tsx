import { cloneElement, type ReactElement, type ReactNode, use, useId } from "react";
import { aboutField } from "@/components/data/field-words";
import { FormErrors } from "./field-errors";

interface FieldProps {
  label: string;
  hint?: ReactNode;
  /** The field's name in the API, if its control has another or none. */
  name?: string;
  /** A problem that was found in the browser. */
  error?: string;
  children: ReactElement<{
    id?: string;
    name?: string;
    "aria-describedby"?: string;
    "aria-invalid"?: boolean;
  }>;
}

/** Labels one control, and shows what the `ErrorNotice` of its form has to say about it. */
export function Field({ label, hint, children, name = children.props.name, error }: FieldProps): ReactNode {
  const id = useId();
  const problem = use(FormErrors).messages.get(name ?? "") ?? error;
  const described = [problem && `${id}-problem`, hint && `${id}-hint`].filter(Boolean).join(" ");
  return (
    <div data-field={name} className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {cloneElement(children, {
        id,
        "aria-describedby": described || undefined,
        ...(problem && { "aria-invalid": true }),
      })}
      {problem && (
        <p id={`${id}-problem`} role="alert" className="text-xs font-medium text-danger wrap-anywhere">
          {/* An alert is read out away from its label. */}
          <span className="sr-only">{label}: </span>
          {aboutField("", problem)}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}
