# Hookline on a one-member replica set, on one machine. Make the secrets once, and keep them:
#
#   (umask 077 && set -o noclobber && {
#     echo "HOOKLINE_ADMIN_KEY=$(openssl rand -hex 32)"
#     echo "HOOKLINE_ENCRYPTION_KEY=$(openssl rand -base64 32)"
#     echo "MONGODB_PASSWORD=$(openssl rand -hex 32)"
#     echo "MONGODB_REPLICA_KEY=$(openssl rand -hex 32)"
#   } > .env)
#   docker compose up --build
name: hookline

services:
  hookline:
    build: .
    environment:
      MONGODB_URI: mongodb://hookline:${MONGODB_PASSWORD:?see the top of compose.yaml}@mongodb:27017/hookline?replicaSet=hookline&authSource=admin
      HOOKLINE_ADMIN_KEY: ${HOOKLINE_ADMIN_KEY:?see the top of compose.yaml}
      HOOKLINE_ENCRYPTION_KEY: ${HOOKLINE_ENCRYPTION_KEY:?see the top of compose.yaml}
    # Neither listener has TLS here, so both stay on this machine.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:50051:50051
    depends_on:
      mongodb:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(Number(!ok)))
      interval: 10s
      start_period: 30s
    # An open attempt may take 30 s to finish.
    stop_grace_period: 60s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']

  mongodb:
    image: mongo:8.0
    hostname: mongodb
    environment:
      MONGO_INITDB_ROOT_USERNAME: hookline
      MONGO_INITDB_ROOT_PASSWORD: ${MONGODB_PASSWORD:?see the top of compose.yaml}
      MONGODB_REPLICA_KEY: ${MONGODB_REPLICA_KEY:?see the top of compose.yaml}
      # The image sets 0 for the sake of its allocator's per-CPU caches, which fail on Linux 6.19 to 7.0.13.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    # A replica set with passwords needs a key file that only mongod can read.
    entrypoint:
      - bash
      - -ec
      - |
        printenv MONGODB_REPLICA_KEY | install -m 400 -o mongodb /dev/stdin /etc/replica.key
        exec docker-entrypoint.sh mongod --replSet hookline --keyFile /etc/replica.key --bind_ip_all
    # Also initiates the set. It goes by host name, because the image first runs a set-up server on loopback.
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --host=mongodb
        - --eval
        - |
          const admin = db.getSiblingDB('admin');
          admin.auth('hookline', process.env.MONGO_INITDB_ROOT_PASSWORD);
          if (!db.hello().setName) rs.initiate({ _id: 'hookline', members: [{ _id: 0, host: 'mongodb:27017' }] });
          quit(db.hello().isWritablePrimary ? 0 : 1);
      interval: 10s
      start_period: 60s
    volumes:
      - mongodb:/data/db
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  mongodb:
