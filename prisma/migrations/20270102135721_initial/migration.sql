-- CreateTable
CREATE TABLE "control" (
    "id" INTEGER NOT NULL,
    "epoch" INTEGER NOT NULL,

    CONSTRAINT "control_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "policy_versions" (
    "version" INTEGER NOT NULL,
    "document_json" TEXT NOT NULL,
    "author" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "policy_versions_pkey" PRIMARY KEY ("version")
);

-- CreateTable
CREATE TABLE "kill_switches" (
    "scope_json" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "engaged_by" TEXT NOT NULL,
    "engaged_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "kill_switches_pkey" PRIMARY KEY ("scope_json")
);

-- CreateTable
CREATE TABLE "api_keys" (
    "id" UUID NOT NULL,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "agent" TEXT,
    "tools" TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "api_keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "signing_keys" (
    "id" TEXT NOT NULL,
    "public_key" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "signing_keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "users" (
    "id" UUID NOT NULL,
    "email" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "groups" TEXT[],
    "password_hash" TEXT,
    "invitation_hash" TEXT,
    "invitation_ends" TIMESTAMPTZ(3),
    "disabled_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "sign_ins" (
    "id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sign_ins_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "sign_in_throttles" (
    "email_hash" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL,
    "retry_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sign_in_throttles_pkey" PRIMARY KEY ("email_hash")
);

-- CreateTable
CREATE TABLE "sessions" (
    "id" UUID NOT NULL,
    "root_id" UUID NOT NULL,
    "parent_id" UUID,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "key_id" UUID NOT NULL,
    "agent" TEXT NOT NULL,
    "principal_id" TEXT NOT NULL,
    "tenant" TEXT,
    "principal_json" TEXT NOT NULL,
    "tools" TEXT[],
    "external_id" TEXT,
    "turn" INTEGER NOT NULL,
    "trigger" TEXT NOT NULL,
    "ttl_seconds" INTEGER NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_at" TIMESTAMPTZ(3),

    CONSTRAINT "sessions_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "session_tokens" (
    "hash" TEXT NOT NULL,
    "key_id" UUID NOT NULL,
    "session_id" UUID NOT NULL,

    CONSTRAINT "session_tokens_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "parts" (
    "root_id" UUID NOT NULL,
    "ref" INTEGER NOT NULL,
    "session_id" UUID NOT NULL,
    "part_json" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "parts_pkey" PRIMARY KEY ("root_id","ref")
);

-- CreateTable
CREATE TABLE "calls" (
    "id" UUID NOT NULL,
    "session_id" UUID NOT NULL,
    "root_id" UUID NOT NULL,
    "idempotency_key" TEXT,
    "agent" TEXT NOT NULL,
    "principal_id" TEXT NOT NULL,
    "tenant" TEXT,
    "turn" INTEGER NOT NULL,
    "trigger" TEXT NOT NULL,
    "parts_held" INTEGER NOT NULL,
    "tool" TEXT NOT NULL,
    "effect" TEXT,
    "args_json" TEXT NOT NULL,
    "args_digest" TEXT NOT NULL,
    "submitted_digest" TEXT NOT NULL,
    "record_json" TEXT NOT NULL,
    "analysis_json" TEXT,
    "risk" TEXT,
    "decision" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "cancel_cause" TEXT,
    "policy_version" INTEGER NOT NULL,
    "comment" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "decided_at" TIMESTAMPTZ(3),
    "redeemed_at" TIMESTAMPTZ(3),
    "redeemed_by" UUID,
    "redemption_key" TEXT,
    "outcome_json" TEXT,

    CONSTRAINT "calls_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "votes" (
    "call_id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "args_digest" TEXT NOT NULL,
    "decision" TEXT NOT NULL,
    "comment" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "votes_pkey" PRIMARY KEY ("call_id","user_id")
);

-- CreateTable
CREATE TABLE "audit_events" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "actor_type" TEXT NOT NULL,
    "actor_id" TEXT,
    "action" TEXT NOT NULL,
    "resource_type" TEXT NOT NULL,
    "resource_id" TEXT,
    "result" TEXT NOT NULL,
    "session_id" UUID,
    "policy_version" INTEGER,
    "details_json" TEXT NOT NULL,

    CONSTRAINT "audit_events_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "api_keys_hash_key" ON "api_keys"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "users_email_key" ON "users"("email");

-- CreateIndex
CREATE UNIQUE INDEX "users_invitation_hash_key" ON "users"("invitation_hash");

-- CreateIndex
CREATE INDEX "sign_ins_user_id_idx" ON "sign_ins"("user_id");

-- CreateIndex
CREATE INDEX "sessions_root_id_idx" ON "sessions"("root_id");

-- CreateIndex
CREATE INDEX "sessions_external_id_idx" ON "sessions"("external_id");

-- CreateIndex
CREATE INDEX "sessions_expires_at_idx" ON "sessions"("expires_at");

-- CreateIndex
CREATE INDEX "session_tokens_session_id_idx" ON "session_tokens"("session_id");

-- CreateIndex
CREATE INDEX "calls_status_expires_at_idx" ON "calls"("status", "expires_at");

-- CreateIndex
CREATE INDEX "calls_agent_id_idx" ON "calls"("agent", "id");

-- CreateIndex
CREATE INDEX "calls_tool_id_idx" ON "calls"("tool", "id");

-- CreateIndex
CREATE UNIQUE INDEX "calls_session_id_idempotency_key_key" ON "calls"("session_id", "idempotency_key");

-- AddForeignKey
ALTER TABLE "sign_ins" ADD CONSTRAINT "sign_ins_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "session_tokens" ADD CONSTRAINT "session_tokens_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "sessions"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "votes" ADD CONSTRAINT "votes_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

INSERT INTO "control" ("id", "epoch") VALUES (1, 0);
