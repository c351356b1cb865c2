#!/bin/sh
# Installs chat_memory into Debian's PostgreSQL of this major version. Run it as root:
#     scripts/install-debian.sh 15
set -eu
major=${1:?Give the major version of PostgreSQL, such as 15}
cd "$(dirname "$0")/.."
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    "postgresql-plpython3-$major" ca-certificates make python3-pip
make install PG_CONFIG="/usr/lib/postgresql/$major/bin/pg_config" PY=/usr/bin/python3
