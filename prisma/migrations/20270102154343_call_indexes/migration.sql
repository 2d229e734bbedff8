-- DropIndex
DROP INDEX "calls_agent_id_idx";

-- DropIndex
DROP INDEX "calls_decided_at_idx";

-- CreateIndex
CREATE INDEX "calls_not_allowed_idx" ON "calls"("id") WHERE (decision <> 'ALLOW');

-- CreateIndex
CREATE INDEX "calls_pending_idx" ON "calls"("id") WHERE (status = 'pending');

-- CreateIndex
CREATE INDEX "calls_cancelled_idx" ON "calls"("id") WHERE (status = 'cancelled');

-- CreateIndex
CREATE INDEX "calls_pending_by_session_idx" ON "calls"("session_id", "expires_at") WHERE (status = 'pending');

-- CreateIndex
CREATE INDEX "calls_reviewed_idx" ON "calls"("decided_at") WHERE (decision = 'REQUIRE_HUMAN_APPROVAL' AND decided_at IS NOT NULL);
