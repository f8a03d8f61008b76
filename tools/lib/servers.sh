# shellcheck shell=bash
# The servers of tools/run.

# Newest first.
server_ids=()

answers() { (: <>"/dev/tcp/$1/$2") 2>/dev/null; }

# check_free HOST PORT OPTION
check_free() {
  ! answers "$1" "$2" || die "port $2 is taken; stop what listens there, or choose another with $3"
}

# start_server HOST PORT COMMAND...: returns once it listens, and fails if it ends first.
start_server() {
  setsid "${@:3}" &
  server_ids=("$!" "${server_ids[@]}")
  until answers "$1" "$2"; do
    kill -0 "${server_ids[0]}" 2>/dev/null || return 1
    sleep 0.1
  done
}

# Each server has a session of its own, out of reach of Ctrl-C, so that the newest stops first:
# riffle needs MongoDB while it drains, and a shard its config server.
stop_servers() {
  trap '' INT TERM HUP
  local id
  for id in "${server_ids[@]}"; do
    if kill "$id" 2>/dev/null; then wait "$id" || true; fi
  done
}

# initiate PORT [ADMIN_COMMAND...]
initiate() { build/tools/initiate/initiate "127.0.0.1:$1" "${@:2}"; }

# start_mongo PROGRAM PORT LOG [FLAG...]
start_mongo() {
  check_free 127.0.0.1 "$2" --mongo-port
  start_server 127.0.0.1 "$2" "$1" --bind_ip 127.0.0.1 --port "$2" --nounixsocket "${@:4}" \
    >>"$3" 2>&1 || die "$1 did not start; is another tools/run using .run/? Its log is $3"
  initiate "$2"
}

# start_mongod SET PORT FOLDER [FLAG...]: a replica set of one member.
start_mongod() {
  mkdir -p "$3"
  start_mongo mongod "$2" "$3.log" --replSet "$1" --dbpath "$3" \
    --setParameter shutdownTimeoutMillisForSignaledShutdown=0 "${@:4}"
}

# start_cluster PORT FOLDER
start_cluster() {
  # A watch through mongos waits for word from the quietest part, by default for 10 seconds.
  local flags=(--wiredTigerCacheSizeGB 1 --setParameter periodicNoopIntervalSecs=1) n additions=()
  start_mongod config $(($1 + 1)) "$2/config" --configsvr "${flags[@]}"
  for n in 1 2; do
    start_mongod "shard$n" $(($1 + 1 + n)) "$2/shard$n" --shardsvr "${flags[@]}"
    additions+=("{\"addShard\":\"shard$n/127.0.0.1:$(($1 + 1 + n))\"}")
  done
  start_mongo mongos "$1" "$2/mongos.log" --configdb "config/127.0.0.1:$(($1 + 1))" \
    --setParameter mongosShutdownTimeoutMillisForSignaledShutdown=0
  initiate "$1" "${additions[@]}"
}
