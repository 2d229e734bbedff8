-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "has_grants" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "calls" DROP COLUMN "risk",
ADD COLUMN     "grant_id" UUID,
ADD COLUMN     "risk_rank" INTEGER NOT NULL DEFAULT -1;

-- CreateTable
CREATE TABLE "grants" (
    "id" UUID NOT NULL,
    "session_id" UUID NOT NULL,
    "call_id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "tool" TEXT NOT NULL,
    "free_json" TEXT NOT NULL,
    "pin" TEXT NOT NULL,
    "max_uses" INTEGER NOT NULL,
    "uses_left" INTEGER NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "grants_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "guarded_calls" (
    "root_id" UUID NOT NULL,
    "turn" INTEGER NOT NULL,
    "key" TEXT NOT NULL,

    CONSTRAINT "guarded_calls_pkey" PRIMARY KEY ("root_id","turn","key")
);

-- CreateTable
CREATE TABLE "known_destinations" (
    "hash" TEXT NOT NULL,

    CONSTRAINT "known_destinations_pkey" PRIMARY KEY ("hash")
);

-- CreateIndex
CREATE INDEX "grants_session_id_idx" ON "grants"("session_id");

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "sessions"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_call_id_fkey" FOREIGN KEY ("call_id") REFERENCES "calls"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
