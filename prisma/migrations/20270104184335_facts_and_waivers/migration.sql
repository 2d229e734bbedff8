-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "exposed" BOOLEAN NOT NULL DEFAULT true;

-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "clean" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "facts_digest" TEXT,
ADD COLUMN     "facts_json" TEXT,
ADD COLUMN     "repeated" BOOLEAN NOT NULL DEFAULT false;
