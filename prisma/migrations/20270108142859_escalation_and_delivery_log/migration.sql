-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "escalates_at" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "deliveries" ADD COLUMN     "audience" TEXT;

-- AlterTable
ALTER TABLE "slack_posts" DROP CONSTRAINT "slack_posts_pkey",
ADD COLUMN     "audience" TEXT NOT NULL DEFAULT '',
ADD COLUMN     "named" BOOLEAN NOT NULL DEFAULT true,
ADD CONSTRAINT "slack_posts_pkey" PRIMARY KEY ("call_id", "audience");

-- CreateTable
CREATE TABLE "delivery_log" (
    "id" BIGINT NOT NULL,
    "target_id" UUID NOT NULL,
    "event" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "audience" TEXT,
    "data_json" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "sent_to" TEXT,
    "status" TEXT NOT NULL,
    "error" TEXT,
    "attempts" INTEGER NOT NULL,
    "tried_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "delivery_log_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "delivery_log_target_id_tried_at_idx" ON "delivery_log"("target_id", "tried_at");

-- CreateIndex
CREATE INDEX "delivery_log_target_id_subject_idx" ON "delivery_log"("target_id", "subject");
