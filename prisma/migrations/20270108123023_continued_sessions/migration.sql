-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "continued_by" UUID,
ADD COLUMN     "origin_id" UUID;

-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "origin_id" UUID;

-- CreateIndex
CREATE INDEX "sessions_origin_id_idx" ON "sessions"("origin_id");
