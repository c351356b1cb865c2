FROM postgres:18

COPY . /tmp/chat_memory
RUN /tmp/chat_memory/scripts/install-debian.sh "$PG_MAJOR" \
    && apt-get install --yes --no-install-recommends "postgresql-$PG_MAJOR-pgvector" \
    && install -d -o postgres -g postgres -m 0700 /var/lib/chat_memory \
    && rm -rf /tmp/chat_memory /var/lib/apt/lists/* /root/.cache
COPY docker/set-up.sql /docker-entrypoint-initdb.d/
