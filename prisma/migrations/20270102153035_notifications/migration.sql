-- CreateTable
CREATE TABLE "notify_targets" (
    "id" UUID NOT NULL,
    "kind" TEXT NOT NULL,
    "events" TEXT[],
    "url" TEXT,
    "channels_json" TEXT,
    "sealed_secret" TEXT,
    "disabled" BOOLEAN NOT NULL DEFAULT false,
    "busy_until" TIMESTAMPTZ(3),
    "lease_id" UUID,
    "last_error" TEXT,
    "last_loss" TEXT,
    "last_delivered_at" TIMESTAMPTZ(3),

    CONSTRAINT "notify_targets_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "deliveries" (
    "id" BIGSERIAL NOT NULL,
    "target_id" UUID NOT NULL,
    "event" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "data_json" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "due_at" TIMESTAMPTZ(3) NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "deliveries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "slack_posts" (
    "call_id" UUID NOT NULL,
    "channel" TEXT,
    "ts" TEXT,
    "posted_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "slack_posts_pkey" PRIMARY KEY ("call_id")
);

-- CreateIndex
CREATE INDEX "deliveries_target_id_due_at_idx" ON "deliveries"("target_id", "due_at");

-- CreateIndex
CREATE INDEX "deliveries_target_id_subject_id_idx" ON "deliveries"("target_id", "subject", "id");

-- CreateIndex
CREATE INDEX "slack_posts_ts_idx" ON "slack_posts"("ts");

-- Every change writes its audit events in its own commit, so this queues its notifications in that commit too.
-- It parses no stored JSON and waits for no row, so it cannot fail or hold up a decision.
CREATE FUNCTION queue_deliveries() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM notify_targets WHERE NOT disabled) THEN
    RETURN NULL;
  END IF;
  WITH news AS MATERIALIZED (
    SELECT id, at, resource_type, resource_id, details_json,
      CASE
        WHEN action = 'call.submitted' THEN 'call.held'
        WHEN action = 'confirmation.redeemed' THEN 'call.redeemed'
        WHEN resource_type = 'call' THEN 'call.decided'
        ELSE action
      END AS event
    FROM new_events
    WHERE (action = 'call.submitted' AND result = 'REQUIRE_HUMAN_APPROVAL')
      OR action IN ('call.approved', 'call.denied', 'call.expired', 'call.cancelled', 'confirmation.redeemed',
        'kill_switch.engaged', 'kill_switch.released')
  ), wanted AS MATERIALIZED (
    SELECT news.*, target.id AS target_id,
      CASE WHEN resource_type <> 'call' THEN details_json ELSE (
        SELECT json_build_object('call_id', c.id, 'session_id', c.session_id, 'agent', c.agent, 'tool', c.tool,
          'status', c.status, 'cancel_cause', c.cancel_cause)::text
        FROM calls c WHERE c.id = news.resource_id::uuid AND c.decision = 'REQUIRE_HUMAN_APPROVAL'
      ) END AS data_json
    FROM news JOIN notify_targets target ON NOT target.disabled AND news.event = ANY(target.events)
  )
  INSERT INTO deliveries (target_id, event, subject, data_json, at, due_at)
  SELECT target_id, event, coalesce(resource_id, resource_type), data_json, at, date_trunc('milliseconds', now())
  FROM wanted WHERE data_json IS NOT NULL ORDER BY id;
  RETURN NULL;
END $$;

CREATE TRIGGER queue_deliveries AFTER INSERT ON audit_events
REFERENCING NEW TABLE AS new_events FOR EACH STATEMENT EXECUTE FUNCTION queue_deliveries();
