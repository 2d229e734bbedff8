-- AlterTable
ALTER TABLE "users" ADD COLUMN     "was_reset" BOOLEAN NOT NULL DEFAULT false;
