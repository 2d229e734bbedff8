-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "tokens_expire_at" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "call_aliases" (
    "alias" TEXT NOT NULL,
    "call_id" UUID NOT NULL,

    CONSTRAINT "call_aliases_pkey" PRIMARY KEY ("alias")
);

-- CreateIndex
CREATE INDEX "call_aliases_call_id_idx" ON "call_aliases"("call_id");
