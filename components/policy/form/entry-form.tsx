import { useMutation } from "@tanstack/react-query";
import { createContext, type ReactNode, use } from "react";
import { aboutField, pointerSteps } from "@/components/data/field-words";
import { DialogActions } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { StickyFooter } from "@/components/ui/sticky-footer";
import { pointerTo } from "@/lib/core/json/parse-with";
import type { Policy } from "@/lib/core/schema/policy";
import type { PolicyCheck, PolicyRemark } from "@/lib/core/schema/simulation";
import { checkPolicy, filterRemarks, NO_REMARKS, remarksUnder, usePolicyCheck } from "../check";
import { fieldsInWords } from "../place-words";
import { Remarks } from "../remarks";
import type { Editing } from "./entry-dialog";

const EntryRemarks = createContext({ check: NO_REMARKS, pointer: "" });

/** The remarks on one field of the entry, such as `reviewers/group`. */
export function useFieldRemarks(field: string | undefined): PolicyCheck {
  const { check, pointer } = use(EntryRemarks);
  return field ? remarksUnder(check, `${pointer}/${field}`) : NO_REMARKS;
}

interface EntryFormProps {
  editing: Editing;
  /** The draft with this entry in it, at `path`. */
  candidate: Policy;
  path: PropertyKey[];
  /** Until the essentials are filled in, a remark would only say that they are missing. */
  started: boolean;
  children: ReactNode;
}

/** Checks an entry as it is typed, and lets it into the draft only without problems. */
export function EntryForm({ editing, candidate, path, started, children }: EntryFormProps): ReactNode {
  const pointer = pointerTo(path);
  const live = remarksUnder(usePolicyCheck(candidate), pointer);
  const describe = (problem: PolicyRemark): string =>
    aboutField(fieldsInWords(pointerSteps(problem.path).slice(path.length)).join(" › "), problem.message);
  const apply = useMutation({
    async mutationFn(policy: Policy) {
      const { problems } = remarksUnder(await checkPolicy(JSON.stringify(policy)), pointer);
      if (problems.length > 0) throw new Error(problems.map(describe).join(" "));
      editing.close();
      editing.draft.set(policy);
    },
  });
  const check = started ? live : NO_REMARKS;
  const unchangedSinceRefusal = JSON.stringify(apply.variables) === JSON.stringify(candidate);

  return (
    <Form onSubmit={() => apply.mutate(candidate)}>
      <EntryRemarks value={{ check, pointer }}>{children}</EntryRemarks>
      <StickyFooter>
        <Remarks check={filterRemarks(check, (remark) => remark.path === pointer)} />
        <ErrorNotice error={unchangedSinceRefusal ? apply.error : null} />
        <DialogActions>
          <SubmitButton busy={apply.isPending}>Apply to draft</SubmitButton>
        </DialogActions>
      </StickyFooter>
    </Form>
  );
}

export function FormGroup({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-4 border-t pt-4">
      <h3 className="text-xs font-semibold tracking-wide text-muted uppercase">{title}</h3>
      {children}
    </div>
  );
}

export function FormRow({ children }: { children: ReactNode }): ReactNode {
  return <div className="grid gap-4 sm:auto-cols-fr sm:grid-flow-col">{children}</div>;
}
