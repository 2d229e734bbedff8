-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "pattern" TEXT;
