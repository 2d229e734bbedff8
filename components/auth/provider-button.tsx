import type { ReactNode } from "react";
import { useAct } from "@/components/data/use-change";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { signInWithProvider } from "./sign-in";

interface ProviderButtonProps {
  name: string;
  returnTo: string;
  /** Whether another way to sign in follows. */
  divided: boolean;
}

export function ProviderButton({ name, returnTo, divided }: ProviderButtonProps): ReactNode {
  const leave = useAct({ mutationFn: signInWithProvider });
  return (
    <Form onSubmit={() => leave.mutate(returnTo)} className="flex flex-col gap-5">
      <ErrorNotice error={leave.error} />
      <SubmitButton busy={leave.isPending}>Continue with {name}</SubmitButton>
      {divided && (
        <p className="flex items-center gap-3 text-xs text-muted before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
          or
        </p>
      )}
    </Form>
  );
}
