-- DropIndex
DROP INDEX "calls_counted_idx";

-- DropIndex
DROP INDEX "calls_counted_by_tool_idx";

-- DropIndex
DROP INDEX "calls_counted_by_family_idx";

-- DropIndex
DROP INDEX "calls_counted_by_principal_idx";

-- DropIndex
DROP INDEX "calls_counted_by_tenant_idx";

-- AlterTable
ALTER TABLE "sessions" DROP COLUMN "principal_changed_at";

-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "basis_json" TEXT;

-- DropTable
DROP TABLE "call_amounts";

-- CreateTable
CREATE TABLE "limit_counters" (
    "id" SERIAL NOT NULL,
    "name" TEXT,
    "counted_from" TIMESTAMPTZ(3) NOT NULL,
    "read_to" UUID NOT NULL,
    "is_complete" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "limit_counters_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "limit_entries" (
    "call_id" UUID NOT NULL,
    "counter" INTEGER NOT NULL,
    "spender" TEXT NOT NULL,
    "at" BIGINT NOT NULL,
    "amount" DECIMAL NOT NULL,

    CONSTRAINT "limit_entries_pkey" PRIMARY KEY ("call_id","counter")
);

-- CreateTable
CREATE TABLE "limit_totals" (
    "counter" INTEGER NOT NULL,
    "spender" TEXT NOT NULL,
    "span" INTEGER NOT NULL,
    "start" BIGINT NOT NULL,
    "ends" BIGINT NOT NULL,
    "total" DECIMAL NOT NULL,

    CONSTRAINT "limit_totals_pkey" PRIMARY KEY ("counter","spender","span","start")
);

-- CreateIndex
CREATE INDEX "limit_entries_counter_at_idx" ON "limit_entries"("counter", "at");

-- CreateIndex
CREATE INDEX "limit_totals_ends_idx" ON "limit_totals"("ends");

DROP FUNCTION open_step;
DROP FUNCTION begin_step;

-- The states that a call can be in. Rows from before are not read again.
ALTER TABLE calls ADD CONSTRAINT calls_state CHECK (
  CASE decision
    WHEN 'REQUIRE_HUMAN_APPROVAL' THEN status IN ('pending', 'approved', 'denied', 'expired', 'cancelled', 'redeemed')
    WHEN 'ALLOW' THEN status IN ('approved', 'expired', 'cancelled', 'redeemed')
    ELSE status = 'denied'
  END
) NOT VALID;

CREATE FUNCTION refuse_move() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE check_violation; END';

-- The moves between them. Only a call that is pending can get other arguments, and none another decision.
CREATE TRIGGER calls_move BEFORE UPDATE OF status, decision, args_digest ON calls FOR EACH ROW
WHEN (
  NEW.decision <> OLD.decision
  OR (NEW.args_digest <> OLD.args_digest AND OLD.status <> 'pending')
  OR NOT CASE OLD.status
    WHEN 'pending' THEN NEW.status IN ('pending', 'approved', 'denied', 'expired', 'cancelled')
    WHEN 'approved' THEN NEW.status IN ('approved', 'redeemed', 'expired', 'cancelled')
    ELSE NEW.status = OLD.status
  END
)
EXECUTE FUNCTION refuse_move();
