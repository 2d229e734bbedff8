-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "principal_changed_at" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "call_amounts" (
    "call_id" UUID NOT NULL,
    "path" TEXT NOT NULL,
    "amount" TEXT NOT NULL,

    CONSTRAINT "call_amounts_pkey" PRIMARY KEY ("call_id","path")
);

-- CreateIndex
CREATE INDEX "calls_decided_at_idx" ON "calls"("decided_at");
