-- CreateTable
CREATE TABLE "audit_seals" (
    "number" INTEGER NOT NULL,
    "last_id" BIGINT NOT NULL,
    "reached_at" TIMESTAMPTZ(3) NOT NULL,
    "lag_ms" DOUBLE PRECISION NOT NULL,
    "token" TEXT NOT NULL,
    "hashes" BYTEA NOT NULL,

    CONSTRAINT "audit_seals_pkey" PRIMARY KEY ("number")
);

-- CreateIndex
CREATE INDEX "audit_seals_reached_at_idx" ON "audit_seals"("reached_at");
