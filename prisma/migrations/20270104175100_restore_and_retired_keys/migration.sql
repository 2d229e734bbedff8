-- AlterTable
ALTER TABLE "control" ADD COLUMN     "retired_audit_keys" TEXT;

-- AlterTable
ALTER TABLE "kill_switches" ADD COLUMN     "backup_made_at" TIMESTAMPTZ(3);
