import { clsx } from "clsx";
import { LoaderCircle } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { raiseShield } from "./pointer-shield";

const VARIANTS = {
  primary: "bg-accent-solid text-white shadow-xs hover:brightness-110",
  secondary: "border border-line-strong bg-surface shadow-xs hover:bg-sunken",
  danger: "bg-danger-solid text-white shadow-xs hover:brightness-110",
  caution: "border border-line-strong bg-surface text-danger shadow-xs hover:bg-danger-soft",
  ghost: "text-muted hover:bg-sunken hover:text-ink",
};

const SIZES = { small: "h-8 px-2.5", regular: "h-10 px-3.5 sm:h-9", icon: "size-8" };

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  className?: string;
}

function buttonClasses({ variant = "secondary", size = "regular", className }: Look): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap",
    "transition-colors disabled:pointer-events-none disabled:opacity-50",
    VARIANTS[variant],
    SIZES[size],
    className,
  );
}

export type ButtonProps = ComponentProps<"button"> &
  Look & {
    busy?: boolean;
    /** For a button that people click several times in a row, such as a pager's. Others take a double click as one. */
    repeats?: boolean;
  };

export function Button({
  variant,
  size,
  className,
  busy,
  repeats,
  disabled,
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={buttonClasses({ variant, size, className })}
      disabled={disabled || busy}
      onClickCapture={(event) => repeats || raiseShield(event.nativeEvent)}
      onKeyDownCapture={(event) => {
        if (!repeats && event.repeat && event.key === "Enter") event.preventDefault();
      }}
      {...rest}
    >
      {busy && <LoaderCircle className="animate-spin" />}
      {children}
    </button>
  );
}

export function ButtonLink({
  variant,
  size,
  className,
  ...rest
}: ComponentProps<typeof Link> & Look): ReactNode {
  return <Link className={buttonClasses({ variant, size, className })} {...rest} />;
}
