-- Advisory locks, because they queue fairly: a kill switch cannot be starved by a stream of submits.
-- Classes: 101 control, 102 a family of sessions, 103 the audit log's ids.
-- Each statement in these functions takes a new snapshot, so what follows a lock sees all that preceded it.

CREATE FUNCTION begin_step(changes_control boolean, family uuid, call_id uuid) RETURNS integer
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

-- Always a transaction's last write, so that nothing waits for another lock while it holds this one.
CREATE FUNCTION append_events(events jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(103, 0);
  INSERT INTO audit_events
    (at, actor_type, actor_id, action, resource_type, resource_id, result, session_id, policy_version, details_json)
  SELECT at, actor_type, actor_id, action, resource_type, resource_id, result, session_id, policy_version, details_json
  FROM jsonb_populate_recordset(NULL::audit_events, events);
END $$;

CREATE FUNCTION settled_event_id() RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(103, 0);
  RETURN (SELECT coalesce(max(id), 0) FROM audit_events);
END $$;

CREATE FUNCTION end_step(changes_control boolean, events jsonb, channel text, notices text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF changes_control THEN
    UPDATE control SET epoch = epoch + 1;
  END IF;
  PERFORM append_events(events);
  PERFORM pg_notify(channel, notice) FROM unnest(notices) AS notice;
END $$;

-- Stores the calls whose guard still holds, with their parts and events, and returns their ids.
CREATE FUNCTION store_submissions(guards jsonb, new_calls jsonb, new_parts jsonb, events jsonb, channel text)
RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  current_epoch integer := begin_step(false, NULL, NULL);
  family record;
  admitted uuid[];
  stored uuid[];
  any_pending boolean;
BEGIN
  FOR family IN
    SELECT uuid_hash(g.root_id) AS key, bool_or(g.revises OR g.pending_room IS NOT NULL) AS alone
    FROM jsonb_to_recordset(guards) AS g(root_id uuid, revises boolean, pending_room integer)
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
    FROM jsonb_to_recordset(guards)
      AS g(id uuid, root_id uuid, session_id uuid, epoch integer, revision integer, pending_room integer)
    WHERE g.epoch = current_epoch
      AND g.revision = (SELECT revision FROM sessions WHERE id = g.root_id)
      AND (g.pending_room IS NULL OR g.pending_room > (
        SELECT count(*) FROM calls WHERE session_id = g.session_id AND status = 'pending' AND expires_at > now()))
  );

  WITH inserted AS (
    INSERT INTO calls SELECT * FROM jsonb_populate_recordset(NULL::calls, new_calls) WHERE id = ANY(admitted)
    ON CONFLICT (session_id, idempotency_key) DO NOTHING
    RETURNING id, status
  )
  SELECT array_agg(id), bool_or(status = 'pending') INTO stored, any_pending FROM inserted;
  IF stored IS NULL THEN
    RETURN '{}';
  END IF;

  IF cardinality(stored) < jsonb_array_length(guards) THEN
    new_parts := (SELECT coalesce(jsonb_agg(p), '[]') FROM jsonb_array_elements(new_parts) AS p
      WHERE (p ->> 'call_id')::uuid = ANY(stored));
    events := (SELECT jsonb_agg(e) FROM jsonb_array_elements(events) AS e WHERE (e ->> 'call_id')::uuid = ANY(stored));
  END IF;
  IF jsonb_array_length(new_parts) > 0 THEN
    WITH inserted AS (
      INSERT INTO parts SELECT * FROM jsonb_populate_recordset(NULL::parts, new_parts) RETURNING root_id
    )
    UPDATE sessions SET revision = revision + 1 WHERE id = ANY(ARRAY(SELECT root_id FROM inserted));
  END IF;
  PERFORM append_events(events);
  IF any_pending THEN
    PERFORM pg_notify(channel, 'calls');
  END IF;
  RETURN stored::text[];
END $$;

-- Compressing a call of a few kilobytes would cost more than the rest of its insert.
ALTER TABLE calls SET (toast_tuple_target = 8160);
