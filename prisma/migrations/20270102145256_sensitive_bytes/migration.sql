-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "sensitive_bytes" INTEGER;
