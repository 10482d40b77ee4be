# PostgreSQL and three nodes, on ports 7701 to 7703 of this machine. See docs/cluster.md.
x-node: &node
  build: .
  # A node stops when it finds that the database was restored, and must then start again.
  restart: unless-stopped
  # Time to write checkpoints and hand over its boards.
  stop_grace_period: 2m
  environment:
    RANKLEDGER_DATABASE_URL: postgres://rankledger@postgres/rankledger
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    RANKLEDGER_ADMIN_KEY: ${RANKLEDGER_ADMIN_KEY:?set it to a random text of 16 characters or more}
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: rankledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=rankledger"]
      interval: 2s
      retries: 30
  node1:
    <<: *node
    ports: ["127.0.0.1:7701:7700"]
  node2:
    <<: *node
    ports: ["127.0.0.1:7702:7700"]
  node3:
    <<: *node
    ports: ["127.0.0.1:7703:7700"]

volumes:
  postgres:
