import type { Runtime } from "@/lib/server/store/runtime";

/** The groups of each person who can approve. */
export async function reviewerGroups(runtime: Runtime): Promise<string[][]> {
  const where = { disabledAt: null, role: { in: ["admin", "reviewer"] } };
  const reviewers = await runtime.db.prisma.user.findMany({ where, select: { groups: true } });
  return reviewers.map(({ groups }) => groups);
}
