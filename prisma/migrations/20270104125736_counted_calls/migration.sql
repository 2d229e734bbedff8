-- DropIndex
DROP INDEX "calls_principal_id_id_idx";

-- DropIndex
DROP INDEX "calls_tenant_idx";

-- CreateIndex
CREATE INDEX "calls_counted_idx" ON "calls"("id", "agent") WHERE (status IN ('approved', 'redeemed'));

-- CreateIndex
CREATE INDEX "calls_counted_by_tool_idx" ON "calls"("tool", "id") WHERE (status IN ('approved', 'redeemed'));

-- CreateIndex
CREATE INDEX "calls_counted_by_family_idx" ON "calls"("root_id", "id") WHERE (status IN ('approved', 'redeemed'));

-- CreateIndex
CREATE INDEX "calls_counted_by_principal_idx" ON "calls"("principal_id", "id") WHERE (status IN ('approved', 'redeemed'));

-- CreateIndex
CREATE INDEX "calls_counted_by_tenant_idx" ON "calls"("tenant", "id") WHERE (tenant IS NOT NULL AND status IN ('approved', 'redeemed'));
