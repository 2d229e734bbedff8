-- The current text of every SQL function. It is applied after the migrations, each time the database is opened.
-- A change here comes with a migration, even an empty one, so that an older version refuses the database.
-- A function whose arguments change is dropped by that migration.
--
-- Locks are advisory, because those queue fairly: a stream of submits cannot starve a kill switch.
-- Their classes: 101 control, 102 a family of sessions, 103 the audit log's ids, 104 a limit's tally.
-- Each statement in a function takes a new snapshot, so what follows a lock sees all that preceded it.

CREATE OR REPLACE FUNCTION begin_step(changes_control boolean, family uuid, call_id uuid) RETURNS integer
LANGUAGE plpgsql AS $$
BEGIN
  IF changes_control THEN
    PERFORM pg_advisory_xact_lock(101, 0);
  ELSE
    PERFORM pg_advisory_xact_lock_shared(101, 0);
  END IF;
  IF family IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(102, uuid_hash(family));
  END IF;
  IF call_id IS NOT NULL THEN
    PERFORM FROM calls WHERE id = call_id FOR UPDATE;
  END IF;
  RETURN (SELECT epoch FROM control);
END $$;

-- With the revision, a step need not read a family that its replica has cached.
CREATE OR REPLACE FUNCTION open_step(changes_control boolean, family uuid, call_id uuid, OUT epoch integer, OUT revision integer)
LANGUAGE plpgsql AS $$
BEGIN
  epoch := begin_step(changes_control, family, call_id);
  IF family IS NOT NULL THEN
    revision := (SELECT root.revision FROM sessions root WHERE root.id = family);
  END IF;
END $$;

-- Always a transaction's last write, so that nothing waits for another lock while it holds this one.
CREATE OR REPLACE FUNCTION append_events(events jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(103, 0);
  INSERT INTO audit_events
    (at, actor_type, actor_id, action, resource_type, resource_id, result, session_id, policy_version, details_json)
  SELECT at, actor_type, actor_id, action, resource_type, resource_id, result, session_id, policy_version, details_json
  FROM jsonb_populate_recordset(NULL::audit_events, events);
END $$;

-- No event with this id or a lower one can still appear.
CREATE OR REPLACE FUNCTION settled_event_id() RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(103, 0);
  RETURN (SELECT coalesce(max(id), 0) FROM audit_events);
END $$;

CREATE OR REPLACE FUNCTION end_step(changes_control boolean, events jsonb, channel text, notices text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF changes_control THEN
    UPDATE control SET epoch = epoch + 1;
  END IF;
  PERFORM append_events(events);
  PERFORM pg_notify(channel, notice) FROM unnest(notices) AS notice;
END $$;

-- Stores the calls whose guard still holds, with their parts and events, and returns their ids.
-- `args` and `part_texts` hold a line for each call and part: JSON inside JSON would be escaped and parsed again.
CREATE OR REPLACE FUNCTION store_submissions(
  guards jsonb, new_calls jsonb, args text, new_parts jsonb, part_texts text, events jsonb, channel text
) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  current_epoch integer := begin_step(false, NULL, NULL);
  family record;
  admitted uuid[];
  stored uuid[];
  any_pending boolean;
BEGIN
  FOR family IN
    SELECT uuid_hash(g.root_id) AS key, bool_or(g.revises OR g.pending_room IS NOT NULL OR g.repeat_key IS NOT NULL) AS alone
    FROM jsonb_to_recordset(guards) AS g(root_id uuid, revises boolean, pending_room integer, repeat_key text)
    GROUP BY 1 ORDER BY 1
  LOOP
    IF family.alone THEN
      PERFORM pg_advisory_xact_lock(102, family.key);
    ELSE
      PERFORM pg_advisory_xact_lock_shared(102, family.key);
    END IF;
  END LOOP;

  admitted := ARRAY(
    SELECT g.id
    FROM jsonb_to_recordset(guards) AS g(
      id uuid, root_id uuid, session_id uuid, epoch integer, revision integer, pending_room integer, turn integer, repeat_key text)
    WHERE g.epoch = current_epoch
      AND g.revision = (SELECT revision FROM sessions WHERE id = g.root_id)
      AND (g.pending_room IS NULL OR g.pending_room > (
        SELECT count(*) FROM calls WHERE session_id = g.session_id AND status = 'pending' AND expires_at > now()))
      AND (g.repeat_key IS NULL OR (
        SELECT count(*) FROM guarded_calls WHERE root_id = g.root_id AND turn = g.turn AND key = g.repeat_key) = 0)
  );

  WITH inserted AS (
    INSERT INTO calls SELECT call.*
    FROM ROWS FROM (jsonb_array_elements(new_calls), string_to_table(args, E'\n')) AS given(fields, line),
      jsonb_populate_record(NULL::calls, fields || jsonb_build_object('args_json', line)) AS call
    WHERE call.id = ANY(admitted)
    ON CONFLICT (session_id, idempotency_key) DO NOTHING
    RETURNING id, status
  )
  SELECT array_agg(id), bool_or(status = 'pending') INTO stored, any_pending FROM inserted;
  IF stored IS NULL THEN
    RETURN '{}';
  END IF;

  IF cardinality(stored) < jsonb_array_length(guards) THEN
    events := (SELECT jsonb_agg(e) FROM jsonb_array_elements(events) AS e WHERE (e ->> 'call_id')::uuid = ANY(stored));
  END IF;
  INSERT INTO guarded_calls (root_id, turn, key)
  SELECT root_id, turn, repeat_key FROM jsonb_to_recordset(guards) AS g(id uuid, root_id uuid, turn integer, repeat_key text)
  WHERE repeat_key IS NOT NULL AND id = ANY(stored);
  IF jsonb_array_length(new_parts) > 0 THEN
    WITH inserted AS (
      INSERT INTO parts SELECT part.*
      FROM ROWS FROM (jsonb_array_elements(new_parts), string_to_table(part_texts, E'\n')) AS given(fields, line),
        jsonb_populate_record(NULL::parts, fields || jsonb_build_object('part_json', line)) AS part
      WHERE (fields ->> 'call_id')::uuid = ANY(stored)
      RETURNING root_id
    )
    UPDATE sessions SET revision = revision + 1 WHERE id = ANY(ARRAY(SELECT root_id FROM inserted));
  END IF;
  PERFORM append_events(events);
  IF any_pending THEN
    PERFORM pg_notify(channel, 'calls');
  END IF;
  RETURN stored::text[];
END $$;

-- The trigger on audit_events that fills the outbox.
-- Every change writes its audit events in its own commit, so this queues its notifications in that commit too.
-- It parses no stored JSON and waits for no row, so it cannot fail or hold up a decision.
CREATE OR REPLACE FUNCTION queue_deliveries() RETURNS trigger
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
