-- CreateTable
CREATE TABLE "call_readers" (
    "call_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "without" TEXT NOT NULL,
    "session_id" UUID NOT NULL,

    CONSTRAINT "call_readers_pkey" PRIMARY KEY ("call_id","name")
);

-- CreateIndex
CREATE INDEX "call_readers_name_call_id_idx" ON "call_readers"("name", "call_id");

-- CreateIndex
CREATE INDEX "call_readers_name_session_id_idx" ON "call_readers"("name", "session_id");

-- AddForeignKey
ALTER TABLE "call_readers" ADD CONSTRAINT "call_readers_call_id_fkey" FOREIGN KEY ("call_id") REFERENCES "calls"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- functions.sql gives it its body.
CREATE FUNCTION record_voter() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER record_voter AFTER INSERT ON votes FOR EACH ROW EXECUTE FUNCTION record_voter();

-- As JavaScript lowers a name. lower() follows the database's locale, which may know only ASCII.
CREATE FUNCTION lower_name(name text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN octet_length(name) = length(name) THEN lower(name COLLATE "C") ELSE lower(translate(
    regexp_replace(replace(name, 'İ', 'i' || chr(775)), '(?<=[Ά-ώ])Σ(?![Ά-ώ])', 'ς', 'g'),
    'IÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĲĴĶĹĻĽĿŁŃŅŇŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦŨŪŬŮŰŲŴŶŸŹŻŽȘȚΆΈΉΊΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯҐ',
    'iàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĳĵķĺļľŀłńņňŋōŏőœŕŗřśŝşšţťŧũūŭůűųŵŷÿźżžșțάέήίόύώαβγδεζηθικλμνξοπρστυφχψωϊϋѐёђѓєѕіїјљњћќѝўџабвгдежзийклмнопрстуфхцчшщъыьэюяґ'
  )) END
$$;

-- PostgreSQL reads no JSON that holds NUL or half a surrogate pair.
CREATE FUNCTION readable_json(stored text) RETURNS json LANGUAGE sql IMMUTABLE AS $$
  SELECT regexp_replace(stored, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'g')::json
$$;

-- The readers of the calls that were held, from the requirements that no other implies. With no requesters yet, the
-- principal's approval implied anyone's.
WITH asked AS MATERIALIZED (
  SELECT calls.id, calls.session_id, readable_json(root.principal_json) ->> 'email' AS email,
    one.quorum, one.exclude_principal AS excludes,
    CASE WHEN one."group" IS NULL THEN 'anyone' WHEN one."group" = 'principal' THEN 'principal'
      ELSE 'group:' || lower_name(one."group") END AS name
  FROM calls JOIN sessions root ON root.id = calls.root_id,
    json_to_recordset(readable_json(calls.record_json) -> 'requirements')
      AS one("group" text, quorum integer, exclude_principal boolean)
  WHERE calls.decision = 'REQUIRE_HUMAN_APPROVAL'
)
INSERT INTO call_readers (call_id, session_id, name, without)
SELECT id, session_id, CASE name WHEN 'principal' THEN 'principal:' || email ELSE name END,
  CASE WHEN bool_and(excludes) THEN email ELSE '' END
FROM asked loose
WHERE CASE name WHEN 'principal' THEN email IS NOT NULL AND NOT excludes ELSE email IS NOT NULL OR NOT excludes END
  AND NOT EXISTS (
    SELECT FROM asked other
    WHERE other.id = loose.id AND other.quorum >= loose.quorum AND other.excludes >= loose.excludes
      AND (other.name = loose.name OR loose.name = 'anyone')
      AND (other.name, other.quorum, other.excludes) <> (loose.name, loose.quorum, loose.excludes))
GROUP BY id, session_id, name, email;

-- An edit discards votes, but the audit log still names those who cast them, and the editor.
INSERT INTO call_readers (call_id, session_id, name, without)
SELECT calls.id, calls.session_id, 'person:' || decided.user_id, ''
FROM (
  SELECT call_id, user_id::text FROM votes
  UNION
  SELECT resource_id::uuid, actor_id FROM audit_events
  WHERE action IN ('call.voted', 'call.edited') AND actor_type = 'person'
) AS decided JOIN calls ON calls.id = decided.call_id;

INSERT INTO call_readers (call_id, session_id, name, without)
SELECT calls.id, calls.session_id, given.name, ''
FROM calls JOIN grants ON grants.id = calls.grant_id JOIN users ON users.id = grants.user_id
JOIN call_readers given
  ON given.call_id = grants.call_id AND given.name IN ('person:' || users.id, 'principal:' || users.email)
ON CONFLICT DO NOTHING;

DROP FUNCTION lower_name, readable_json;
ANALYZE call_readers;
