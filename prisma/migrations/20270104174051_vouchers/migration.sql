-- AlterTable
ALTER TABLE "api_keys" ADD COLUMN     "generation" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "rotations" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "vouchers" TEXT[] DEFAULT ARRAY[]::TEXT[];

UPDATE api_keys SET rotations = line.place
FROM (SELECT id, row_number() OVER (PARTITION BY first_id ORDER BY id) AS place FROM api_keys WHERE first_id IS NOT NULL) AS line
WHERE api_keys.id = line.id;

-- A revocation that was cut off had only suspended its key.
UPDATE api_keys SET revoked_at = suspension.at
FROM audit_events AS suspension
WHERE revoked_at IS NULL AND suspension.action = 'key.suspended' AND suspension.resource_id = api_keys.id::text;

WITH RECURSIVE vouched AS (
  SELECT session.id, session.root_id, token.key_id
  FROM sessions AS session JOIN session_tokens AS token ON token.session_id = session.id
  WHERE session.ended_at IS NULL AND session.expires_at > now() - interval '1 day'
  UNION
  SELECT child.id, child.root_id, vouched.key_id
  FROM sessions AS child JOIN vouched ON child.root_id = vouched.root_id AND child.parent_id = vouched.id
)
UPDATE sessions SET vouchers = given.vouchers
FROM (SELECT id, array_agg(key_id || ':0') AS vouchers FROM vouched GROUP BY id) AS given WHERE sessions.id = given.id;
