-- AlterTable
ALTER TABLE "api_keys" ADD COLUMN     "made_by_key_id" UUID,
ADD COLUMN     "made_by_user_id" UUID,
ADD COLUMN     "owner_id" UUID,
ADD COLUMN     "suspended" BOOLEAN NOT NULL DEFAULT false;

-- A rotation also wrote `key.created`, for its successor.
UPDATE api_keys SET made_by_user_id = person.id, made_by_key_id = maker.id
FROM audit_events AS event
  LEFT JOIN users AS person ON event.actor_type = 'person' AND person.id::text = event.actor_id
  LEFT JOIN api_keys AS maker ON event.actor_type = 'admin_key' AND maker.id::text = event.actor_id
WHERE event.action = 'key.created' AND event.resource_id = api_keys.id::text;

WITH RECURSIVE owned AS (
  SELECT id, made_by_user_id AS owner_id FROM api_keys WHERE made_by_user_id IS NOT NULL
  UNION
  SELECT made.id, owned.owner_id FROM api_keys AS made JOIN owned ON made.made_by_key_id = owned.id
)
UPDATE api_keys SET owner_id = owned.owner_id FROM owned WHERE api_keys.id = owned.id;

-- Nobody was asked which keys of a former admin to keep, so they are suspended: unlike a revocation, that can be undone.
WITH suspended AS (
  UPDATE api_keys SET suspended = true FROM users AS owner
  WHERE owner.id = owner_id AND (owner.role <> 'admin' OR owner.disabled_at IS NOT NULL)
    AND (kind = 'admin' OR made_by_key_id IS NOT NULL)
    AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
  RETURNING api_keys.id, owner_id
)
INSERT INTO audit_events (at, actor_type, action, resource_type, resource_id, result, policy_version, details_json)
SELECT now(), 'system', 'key.suspended', 'key', id::text, 'ok', (SELECT coalesce(max(version), 0) FROM policy_versions),
  format('{"owner_id":"%s"}', owner_id)
FROM suspended ORDER BY id;
