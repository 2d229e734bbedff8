-- CreateTable
CREATE TABLE "late_call_ids" (
    "first_at" TIMESTAMPTZ(3) NOT NULL,
    "last_at" TIMESTAMPTZ(3) NOT NULL,
    "last_id_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "late_call_ids_pkey" PRIMARY KEY ("first_at")
);

-- After a clock had stepped back, ids stayed at the latest time that it had shown.
INSERT INTO late_call_ids (first_at, last_at, last_id_at)
SELECT min(created_at), max(created_at), max(id_at)
FROM calls, to_timestamp(('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint / 1000.0) AS id_at
WHERE id_at >= created_at + interval '1 second'
GROUP BY date_trunc('hour', created_at);
