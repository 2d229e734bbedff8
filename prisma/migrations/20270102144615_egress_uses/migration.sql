-- CreateTable
CREATE TABLE "egress_uses" (
    "hash" TEXT NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "egress_uses_pkey" PRIMARY KEY ("hash")
);
