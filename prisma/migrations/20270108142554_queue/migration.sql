-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "take_backs" INTEGER;

-- CreateTable
CREATE TABLE "call_takers" (
    "call_id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "passed_by" UUID,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "call_takers_pkey" PRIMARY KEY ("call_id","user_id")
);

-- CreateTable
CREATE TABLE "call_viewers" (
    "call_id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "call_viewers_pkey" PRIMARY KEY ("call_id","user_id")
);

-- CreateTable
CREATE TABLE "call_waits" (
    "call_id" UUID NOT NULL,
    "heard_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "call_waits_pkey" PRIMARY KEY ("call_id")
);

-- An approved call waits again only if a person was asked about it, and only as its confirmation ends.
DROP TRIGGER calls_move ON calls;
CREATE TRIGGER calls_move BEFORE UPDATE OF status, decision, args_digest, take_backs ON calls FOR EACH ROW
WHEN (
  NEW.decision <> OLD.decision
  OR (NEW.args_digest <> OLD.args_digest AND OLD.status <> 'pending')
  OR coalesce(NEW.take_backs, 0) <> coalesce(OLD.take_backs, 0) + (OLD.status = 'approved' AND NEW.status = 'pending')::int
  OR NOT CASE OLD.status
    WHEN 'pending' THEN NEW.status IN ('pending', 'approved', 'denied', 'expired', 'cancelled')
    WHEN 'approved' THEN NEW.status IN ('approved', 'redeemed', 'expired', 'cancelled')
      OR (NEW.status = 'pending' AND OLD.decision = 'REQUIRE_HUMAN_APPROVAL')
    ELSE NEW.status = OLD.status
  END
)
EXECUTE FUNCTION refuse_move();
