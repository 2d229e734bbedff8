# Countersign on PostgreSQL. docs/install.md shows how to make the two secrets.
services:
  countersign:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:3000:3000"
    environment:
      # The password goes beside the URL, so that it needs no escaping.
      DATABASE_URL: postgresql://countersign@postgres:5432/countersign
      PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
      COUNTERSIGN_SECRET: ${COUNTERSIGN_SECRET:?make one with openssl rand -hex 32}
      COUNTERSIGN_URL: ${COUNTERSIGN_URL:-http://localhost:3000}
      # Each of these is passed on if .env or your shell sets it.
      COUNTERSIGN_ADMIN_EMAIL:
      COUNTERSIGN_ADMIN_PASSWORD:
      COUNTERSIGN_PASSWORDS:
      COUNTERSIGN_OIDC_ISSUER:
      COUNTERSIGN_OIDC_CLIENT_ID:
      COUNTERSIGN_OIDC_CLIENT_SECRET:
      COUNTERSIGN_OIDC_NAME:
      COUNTERSIGN_OIDC_DOMAIN:
      COUNTERSIGN_OIDC_ROLE:
      SLACK_BOT_TOKEN:
      SLACK_CHANNEL:
      SLACK_API_URL:
      COUNTERSIGN_RATE_LIMIT:
      COUNTERSIGN_LOG_LEVEL:
      COUNTERSIGN_NEW_SECRET:
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during first set-up answers on the socket only.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "countersign"]
      interval: 5s
      retries: 12

volumes:
  postgres:
