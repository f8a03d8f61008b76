# shellcheck shell=bash
# The sample fleet of tools/run: a week of made-up weather, up to now.

sample_stations=12
sample_step=600
sample_day=86400

# sample_report STATION SECONDS
# The readings follow from the arguments alone, so a fill that was cut short can be repeated.
sample_report() {
  local hour_angle=$((($2 + sample_day - 3 * 3600) % sample_day * 200 / sample_day))
  local warmth=$((hour_angle < 100 ? hour_angle : 200 - hour_angle))
  local noise=$((($2 / sample_step + $1 * 7919) ** 2 % 1009))
  local temp=$((80 + $1 * 6 + warmth + noise % 15)) wind=$((noise % 90))
  printf '{"node":"station-%d","time":%d,"data":{"temp":%d.%d,"humidity":%d,"windSpeed":%d.%d}}' \
    "$1" "$2" $((temp / 10)) $((temp % 10)) $((85 - warmth / 3 + noise % 7)) \
    $((wind / 10)) $((wind % 10))
}

# sample_put STATION
sample_put() {
  local last=$((EPOCHSECONDS / sample_step * sample_step)) seconds
  printf '{"op":"put","reports":['
  for ((seconds = last - 7 * sample_day; seconds < last; seconds += sample_step)); do
    sample_report "$1" "$seconds"
    printf ,
  done
  sample_report "$1" "$last"
  printf ']}\n'
}

# store_sample HOST PORT
store_sample() {
  local station reply
  say "Storing a week of sample reports for station-1 to station-$sample_stations"
  for ((station = 1; station <= sample_stations; ++station)); do
    reply=$(sample_put "$station" | nc -N "$1" "$2")
    [[ $reply == '{"ok":true'* ]] || die "the sample was not stored: ${reply:0:300}"
  done
}

# shard_sample HOST PORT MONGOS_PORT: the balancer would leave so little data on one shard.
shard_sample() {
  local reply
  reply=$(nc -N "$1" "$2" <<<'{"op":"define","coll":"reports","shard":true}')
  [[ $reply == '{"ok":true'* ]] || die "the sample was not sharded: ${reply:0:300}"
  local move='{"moveRange":"riffle.reports","min":{"_id":%s},"max":{"_id":%s},"toShard":"%s"}'
  # shellcheck disable=SC2016,SC2059
  initiate "$3" "$(printf "$move" '{"$minKey":1}' '"station-4"' shard1)" \
    "$(printf "$move" '"station-4"' '{"$maxKey":1}' shard2)"
}
