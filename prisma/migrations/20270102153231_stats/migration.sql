-- CreateTable
CREATE TABLE "stat_hours" (
    "hour" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "figure" TEXT NOT NULL,
    "label" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,

    CONSTRAINT "stat_hours_pkey" PRIMARY KEY ("hour","agent","tool","figure","label")
);

-- CreateTable
CREATE TABLE "stat_totals" (
    "agent" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "figure" TEXT NOT NULL,
    "label" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,

    CONSTRAINT "stat_totals_pkey" PRIMARY KEY ("agent","tool","figure","label")
);

-- CreateTable
CREATE TABLE "stat_watermark" (
    "id" INTEGER NOT NULL,
    "event_id" BIGINT NOT NULL,

    CONSTRAINT "stat_watermark_pkey" PRIMARY KEY ("id")
);
