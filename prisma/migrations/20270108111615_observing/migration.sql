-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "would" TEXT;

-- CreateIndex
CREATE INDEX "calls_observed_idx" ON "calls"("id") WHERE (would IS NOT NULL);

-- CreateIndex
CREATE INDEX "calls_unknown_tool_idx" ON "calls"("id") WHERE (effect IS NULL);
