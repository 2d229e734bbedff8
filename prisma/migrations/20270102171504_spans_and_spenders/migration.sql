-- AlterTable
ALTER TABLE "stat_hours" DROP CONSTRAINT "stat_hours_pkey",
ADD COLUMN     "span" INTEGER NOT NULL DEFAULT 1,
ADD CONSTRAINT "stat_hours_pkey" PRIMARY KEY ("span", "hour", "agent", "tool", "figure", "label");

-- CreateIndex
CREATE INDEX "calls_principal_id_id_idx" ON "calls"("principal_id", "id");

-- CreateIndex
CREATE INDEX "calls_tenant_idx" ON "calls"("tenant", "id") WHERE (tenant IS NOT NULL);

ALTER TABLE stat_hours ALTER COLUMN span DROP DEFAULT;
INSERT INTO stat_hours (span, hour, agent, tool, figure, label, amount)
SELECT longer, hour - hour % longer, agent, tool, figure, label, sum(amount)
FROM stat_hours, unnest(ARRAY[6, 24]) AS longer GROUP BY 1, 2, 3, 4, 5, 6;
