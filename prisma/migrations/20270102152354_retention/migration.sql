-- AlterTable
ALTER TABLE "control" ADD COLUMN     "retention_days" INTEGER;

-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "erased_at" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "erased" BOOLEAN;

-- CreateIndex
CREATE INDEX "sessions_erased_at_idx" ON "sessions"("erased_at");
