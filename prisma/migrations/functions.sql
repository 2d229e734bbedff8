-- The current text of every SQL function. It is applied after the migrations, each time the database is opened.
-- A change here comes with a migration, even an empty one, so that an older version refuses the database.
-- A function whose arguments change is dropped by that migration.
--
-- Locks are advisory, because those queue fairly: a stream of submits cannot starve a kill switch.
-- Their classes: 101 control, 102 a family of sessions, 103 the audit log's ids, 104 a limit's tally, 105 a call's alias.
-- Each statement in a function takes a new snapshot, so what follows a lock sees all that preceded it.

-- Takes a step's locks, families first: whoever waits for a family then keeps no kill switch waiting.
-- `control` is `changes`, `reads`, or `ignores` for no lock. `revision` is that of the first family.
CREATE OR REPLACE FUNCTION open_step(control_use text, families uuid[], call_id uuid, OUT epoch integer, OUT revision integer)
LANGUAGE plpgsql AS $$
BEGIN
  IF cardinality(families) > 0 THEN
    PERFORM pg_advisory_xact_lock(102, key)
    FROM (SELECT DISTINCT uuid_hash(id) AS key FROM unnest(families) AS id ORDER BY key) AS keys;
    revision := (SELECT root.revision FROM sessions root WHERE root.id = families[1]);
  END IF;
  IF control_use = 'changes' THEN
    PERFORM pg_advisory_xact_lock(101, 0);
  ELSIF control_use <> 'ignores' THEN
    PERFORM pg_advisory_xact_lock_shared(101, 0);
  END IF;
  IF call_id IS NOT NULL THEN
    PERFORM FROM calls WHERE id = call_id FOR UPDATE;
  END IF;
  epoch := (SELECT control.epoch FROM control);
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
  current_epoch integer;
  family record;
  admitted uuid[];
  stored uuid[];
  for_people uuid[];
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
  PERFORM pg_advisory_xact_lock_shared(101, 0);
  current_epoch := (SELECT epoch FROM control);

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
    RETURNING id, status, grant_id
  )
  SELECT array_agg(id), array_agg(id) FILTER (WHERE status = 'pending' OR grant_id IS NOT NULL)
  INTO stored, for_people FROM inserted;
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
    INSERT INTO parts SELECT part.*
    FROM ROWS FROM (jsonb_array_elements(new_parts), string_to_table(part_texts, E'\n')) AS given(fields, line),
      jsonb_populate_record(NULL::parts, fields || jsonb_build_object('part_json', line)) AS part
    WHERE (fields ->> 'call_id')::uuid = ANY(stored);
  END IF;
  -- A batch has at most one call that revises a family.
  FOR family IN
    SELECT root_id, exposes FROM jsonb_to_recordset(guards) AS g(id uuid, root_id uuid, revises boolean, exposes boolean)
    WHERE revises AND id = ANY(stored)
  LOOP
    UPDATE sessions SET revision = revision + 1, exposed = exposed OR family.exposes WHERE id = family.root_id;
  END LOOP;
  IF for_people IS NOT NULL THEN
    INSERT INTO call_readers (call_id, session_id, name, without)
    SELECT g.id, g.session_id, reader.name, reader.without
    FROM jsonb_to_recordset(guards) AS g(id uuid, session_id uuid, readers jsonb),
      jsonb_to_recordset(g.readers) AS reader(name text, without text)
    WHERE g.id = ANY(for_people)
    UNION ALL
    -- A call that a remembered approval allowed is its giver's, also as the principal if that is how they gave it.
    SELECT g.id, g.session_id, given.name, ''
    FROM jsonb_to_recordset(guards) AS g(id uuid, session_id uuid, grant_id uuid)
    JOIN grants ON grants.id = g.grant_id JOIN users ON users.id = grants.user_id
    JOIN call_readers given
      ON given.call_id = grants.call_id AND given.name IN ('person:' || users.id, 'principal:' || users.email)
    WHERE g.id = ANY(for_people);
    PERFORM pg_notify(channel, 'calls:' || id) FROM unnest(for_people) AS id;
  END IF;
  PERFORM append_events(events);
  RETURN stored::text[];
END $$;

-- Stores the outcomes of redeemed calls that have none, with their results as parts of one family, or else nothing.
CREATE OR REPLACE FUNCTION store_reports(
  known_epoch integer, root uuid, known_revision integer, ids uuid[], outcomes text[], new_parts jsonb, part_texts text, events jsonb
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF root IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(102, uuid_hash(root));
    IF known_revision <> (SELECT revision FROM sessions WHERE id = root) THEN
      RETURN false;
    END IF;
  END IF;
  IF known_epoch <> (SELECT epoch FROM control) OR cardinality(ids) <> (
    SELECT count(*) FILTER (WHERE status = 'redeemed' AND outcome_json IS NULL)
    FROM (SELECT status, outcome_json FROM calls WHERE id = ANY(ids) ORDER BY id FOR UPDATE) AS locked
  ) THEN
    RETURN false;
  END IF;
  UPDATE calls SET outcome_json = outcomes[array_position(ids, id)] WHERE id = ANY(ids);
  IF root IS NOT NULL THEN
    INSERT INTO parts SELECT part.*
    FROM ROWS FROM (jsonb_array_elements(new_parts), string_to_table(part_texts, E'\n')) AS given(fields, line),
      jsonb_populate_record(NULL::parts, fields || jsonb_build_object('part_json', line)) AS part;
    UPDATE sessions SET revision = revision + 1 WHERE id = root;
  END IF;
  PERFORM append_events(events);
  RETURN true;
END $$;

-- A limit's totals are kept for spans of about a second, a minute, an hour and three days, each 64 times the last.
CREATE OR REPLACE FUNCTION limit_spans() RETURNS integer[]
LANGUAGE sql IMMUTABLE AS 'SELECT ARRAY[1024, 65536, 4194304, 268435456]';

-- What a spender's calls after this time add up to: the entries up to the next whole second, then at most 63
-- totals of each span up to the next longer one. It is one statement, so it sees a change whole or not at all.
CREATE OR REPLACE FUNCTION total_since(counter_id integer, spender_key text, since bigint) RETURNS numeric
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
  spans integer[] := limit_spans();
  edges bigint[] := ARRAY(SELECT (since / span + 1) * span FROM unnest(spans) AS span);
BEGIN
  RETURN (
    SELECT coalesce(sum(amount), 0) FROM limit_entries
    WHERE counter = counter_id AND at > since AND at < edges[1] AND spender = spender_key
  ) + (
    SELECT coalesce(sum(part.total), 0)
    FROM generate_subscripts(spans, 1) AS level, LATERAL (
      SELECT sum(total) AS total FROM limit_totals
      WHERE counter = counter_id AND spender = spender_key AND span = spans[level]
        AND start >= edges[level] AND start < coalesce(edges[level + 1], 9e18::bigint)
    ) AS part
  );
END $$;

CREATE OR REPLACE FUNCTION read_tallies(counters integer[], spenders text[], starts bigint[], locks boolean) RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
  IF locks THEN
    PERFORM pg_advisory_xact_lock(104, key)
    FROM (SELECT DISTINCT hashtext(counter || spender) AS key FROM unnest(counters, spenders) AS t(counter, spender) ORDER BY key) AS keys;
  END IF;
  RETURN ARRAY(
    SELECT total_since(counters[place], spenders[place], starts[place])::text
    FROM generate_subscripts(counters, 1) AS place ORDER BY place);
END $$;

-- The calls of a window that come before this one in the order of (time, id).
CREATE OR REPLACE FUNCTION total_ahead(counter_id integer, spender_key text, since bigint, decided bigint, call uuid) RETURNS numeric
LANGUAGE sql STABLE AS $$
  SELECT total_since(counter_id, spender_key, since) - total_since(counter_id, spender_key, decided) - coalesce(sum(amount), 0)
  FROM limit_entries WHERE counter = counter_id AND at = decided AND spender = spender_key AND call_id >= call
$$;

-- Takes its rows in order, and each step calls it once, so two steps cannot wait for each other here.
CREATE OR REPLACE FUNCTION change_limit_totals(entries limit_entries[], sign integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO limit_totals AS known (counter, spender, span, start, ends, total)
  SELECT counter, spender, span, at - at % span, at - at % span + span, sign * sum(amount)
  FROM unnest(entries), unnest(limit_spans()) AS span GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4
  ON CONFLICT (counter, spender, span, start) DO UPDATE SET total = known.total + excluded.total;
END $$;

CREATE OR REPLACE FUNCTION add_limit_entries(given jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added limit_entries[];
BEGIN
  WITH inserted AS (
    INSERT INTO limit_entries SELECT * FROM jsonb_populate_recordset(NULL::limit_entries, given)
    ON CONFLICT DO NOTHING RETURNING limit_entries AS entry
  )
  SELECT array_agg(entry) INTO added FROM inserted;
  PERFORM change_limit_totals(added, 1);
END $$;

CREATE OR REPLACE FUNCTION release_limit_entries(call_ids uuid[]) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  removed limit_entries[];
BEGIN
  WITH deleted AS (DELETE FROM limit_entries WHERE call_id = ANY(call_ids) RETURNING limit_entries AS entry)
  SELECT array_agg(entry) INTO removed FROM deleted;
  PERFORM change_limit_totals(removed, -1);
END $$;

-- What a notification may say of a held call, as JSON text. Null for any other call.
CREATE OR REPLACE FUNCTION call_news(call uuid) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT json_build_object('call_id', c.id, 'session_id', c.session_id, 'agent', c.agent, 'tool', c.tool,
    'status', c.status, 'cancel_cause', c.cancel_cause, 'unused', c.status = 'expired' AND c.decided_at IS NOT NULL,
    'thread', (SELECT external_id FROM sessions WHERE id = c.root_id))::text
  FROM calls c WHERE c.id = call AND c.decision = 'REQUIRE_HUMAN_APPROVAL'
$$;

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
        WHEN action IN ('call.escalated', 'call.passed', 'call.edited') THEN action
        WHEN action = 'confirmation.redeemed' THEN 'call.redeemed'
        WHEN resource_type = 'call' THEN 'call.decided'
        ELSE action
      END AS event
    FROM new_events
    WHERE (action = 'call.submitted' AND result = 'REQUIRE_HUMAN_APPROVAL')
      OR action IN ('call.approved', 'call.denied', 'call.expired', 'call.cancelled', 'confirmation.redeemed',
        'call.escalated', 'call.passed', 'call.edited', 'kill_switch.engaged', 'kill_switch.released')
    UNION ALL
    -- Whoever heard of the approval hears that it is gone, and whoever follows the waiting calls has one more.
    SELECT id, at, resource_type, resource_id, details_json, unnest(ARRAY['call.decided', 'call.held'])
    FROM new_events WHERE action = 'call.taken_back' AND result = 'approval'
  ), wanted AS MATERIALIZED (
    SELECT news.*, target.id AS target_id,
      CASE
        WHEN resource_type <> 'call' THEN details_json
        WHEN event IN ('call.escalated', 'call.passed')
          THEN left(call_news(resource_id::uuid), -1) || ', "details" : ' || details_json || '}'
        ELSE call_news(resource_id::uuid)
      END AS data_json
    FROM news JOIN notify_targets target ON NOT target.disabled AND CASE target.kind
      WHEN 'slack' THEN news.resource_type = 'call' AND news.event <> 'call.redeemed'
      ELSE news.event = ANY(target.events) END
  )
  INSERT INTO deliveries (target_id, event, subject, data_json, at, due_at)
  SELECT target_id, event, coalesce(resource_id, resource_type), data_json, at, date_trunc('milliseconds', now())
  FROM wanted WHERE data_json IS NOT NULL ORDER BY id;
  RETURN NULL;
END $$;

-- The trigger on votes. Whoever has voted on a call can read it from then on, even if the vote is discarded.
CREATE OR REPLACE FUNCTION record_voter() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO call_readers (call_id, session_id, name, without)
  SELECT id, session_id, 'person:' || NEW.user_id, '' FROM calls WHERE id = NEW.call_id
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

-- The trigger on calls, which fires only for a change that the table of moves lacks.
CREATE OR REPLACE FUNCTION refuse_move() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  RAISE check_violation USING MESSAGE = format('a call that is %s cannot be changed in this way', OLD.status);
END $$;

-- The blocks that may hold a match. Left to itself, the planner would unpack every block's words to find a common one.
CREATE OR REPLACE FUNCTION blocks_holding(sought tsquery) RETURNS TABLE (after_id uuid, last_id uuid)
LANGUAGE sql STABLE SET enable_seqscan = off
AS 'SELECT after_id, last_id FROM search_blocks WHERE words @@ sought';

-- The words of a block's calls, cut to `longest` characters, and their beginnings of up to three.
CREATE OR REPLACE FUNCTION words_between(after_id uuid, last_id uuid, longest integer) RETURNS tsvector
LANGUAGE sql STABLE SET enable_seqscan = off AS $$
  WITH whole AS (
    SELECT DISTINCT word COLLATE "C" AS word FROM (
      SELECT unnest(string_to_array(text, ' ')) AS word FROM call_texts WHERE call_id > after_id AND call_id <= last_id
    ) AS every WHERE word <> ''
  ), cut AS (SELECT left(word, size) AS word FROM whole, unnest(ARRAY[1, 2, 3, longest]) AS size GROUP BY 1)
  -- A tsvector holds a megabyte.
  SELECT CASE WHEN sum(octet_length(word) + 4) > 1000000 THEN '*' ELSE array_to_tsvector(coalesce(array_agg(word), '{}')) END
  FROM cut
$$;
