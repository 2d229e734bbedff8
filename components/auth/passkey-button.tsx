import { Fingerprint } from "lucide-react";
import type { ReactNode } from "react";
import { useAct } from "@/components/data/use-change";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";
import { whyNoPasskeys } from "@/lib/core/schema/passkey";
import { signInWithPasskey } from "./sign-in";

export function PasskeyButton({ returnTo }: { returnTo: string }): ReactNode {
  const signIn = useAct({ mutationFn: signInWithPasskey, onSuccess: () => location.replace(returnTo) });
  if (useHydrated() && whyNoPasskeys(location.origin)) return null;
  return (
    <Form onSubmit={() => signIn.mutate()}>
      <ErrorNotice error={signIn.error} />
      <SubmitButton variant="secondary" busy={signIn.isPending || signIn.isSuccess}>
        <Fingerprint />
        Use a passkey
      </SubmitButton>
    </Form>
  );
}
