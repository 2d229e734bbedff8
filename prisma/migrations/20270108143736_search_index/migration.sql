-- CreateTable
CREATE TABLE "call_texts" (
    "call_id" UUID NOT NULL,
    "text" TEXT NOT NULL,

    CONSTRAINT "call_texts_pkey" PRIMARY KEY ("call_id")
);

-- CreateTable
CREATE TABLE "search_blocks" (
    "after_id" UUID NOT NULL,
    "last_id" UUID NOT NULL,
    "words" tsvector NOT NULL,
    "is_stale" BOOLEAN NOT NULL,

    CONSTRAINT "search_blocks_pkey" PRIMARY KEY ("last_id")
);

-- CreateTable
CREATE TABLE "search_watermark" (
    "id" INTEGER NOT NULL,
    "event_id" BIGINT NOT NULL,

    CONSTRAINT "search_watermark_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "search_blocks_words_idx" ON "search_blocks" USING GIN ("words");

-- CreateIndex
CREATE INDEX "search_blocks_stale_idx" ON "search_blocks"("last_id") WHERE (is_stale);

-- Every search reads the pending list whole.
ALTER INDEX "search_blocks_words_idx" SET (gin_pending_list_limit = 512);

INSERT INTO "search_blocks" VALUES ('00000000-0000-0000-0000-000000000000', 'ffffffff-ffff-ffff-ffff-ffffffffffff', '*', true);
INSERT INTO "search_watermark" VALUES (1, 0);
