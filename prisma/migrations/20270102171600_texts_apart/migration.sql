DROP FUNCTION store_submissions;

-- Stores the calls whose guard still holds, with their parts and events, and returns their ids.
-- `args` and `part_texts` hold a line for each call and part: JSON inside JSON would be escaped and parsed again.
CREATE FUNCTION store_submissions(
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

-- No query is planned by these, and sorting samples of them is most of what ANALYZE would do.
ALTER TABLE calls
  ALTER COLUMN args_json SET STATISTICS 0, ALTER COLUMN record_json SET STATISTICS 0,
  ALTER COLUMN analysis_json SET STATISTICS 0, ALTER COLUMN args_digest SET STATISTICS 0,
  ALTER COLUMN submitted_digest SET STATISTICS 0;
ALTER TABLE parts ALTER COLUMN part_json SET STATISTICS 0;
