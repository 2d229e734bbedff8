import { clsx } from "clsx";
import { CircleAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { PolicyCheck, PolicyRemark } from "@/lib/core/schema/simulation";

const KINDS = [
  { kind: "problems", label: "Problem", Icon: CircleAlert, color: "text-danger" },
  { kind: "warnings", label: "Warning", Icon: TriangleAlert, color: "text-warning" },
] as const;

interface RemarksProps {
  check: PolicyCheck;
  /** Says where a remark belongs, when it does not stand beside its field. */
  place?: (remark: PolicyRemark) => ReactNode;
}

export function Remarks({ check, place }: RemarksProps): ReactNode {
  return KINDS.flatMap(({ kind, label, Icon, color }) =>
    check[kind].map((remark) => (
      <span
        key={`${kind} ${remark.path} ${remark.message}`}
        className={clsx("mt-1 flex gap-1.5 text-xs", color)}
      >
        <Icon className="scale-90" />
        <span className="min-w-0 wrap-anywhere">
          <span className="sr-only">{label}: </span>
          {place && remark.path && <span className="mr-1 font-semibold">{place(remark)}:</span>}
          {remark.message}
        </span>
      </span>
    )),
  );
}
