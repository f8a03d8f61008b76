# shellcheck shell=bash
# The sample fleet of tools/run: a week of made-up weather, and a year of a meter, up to now.

sample_stations=12
sample_step=600
sample_day=86400
sample_meter_step=900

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

# meter_put FIRST_SECONDS LAST_SECONDS
# A counter of energy, which runs faster by day than by night, and in winter than in summer.
# Every twentieth night it restarts, and says 0 once.
meter_put() {
  awk -v first="$1" -v last="$2" -v step="$sample_meter_step" -v day="$sample_day" 'BEGIN {
    turn = 2 * atan2(0, -1)
    printf "{\"op\":\"put\",\"reports\":["
    for (time = first; time <= last; time += step) {
      days = time / day
      kwh = 12 * (days - 19000) + 290 * sin(turn * days / 365.25) - 0.9 * sin(turn * days)
      if (time % (20 * day) == 3 * 3600 && time < last) kwh = 0
      printf "%s{\"node\":\"meter-1\",\"time\":%.0f,\"data\":{\"kwh\":%.3f}}",
        time == first ? "" : ",", time, kwh
    }
    print "]}"
  }'
}

# sample_labels: three sites, between two of which station-12 moved three days ago.
sample_labels() {
  local station sites=(harbour hill airport)
  for ((station = 1; station <= sample_stations; ++station)); do
    printf '{"op":"label","node":"station-%d","set":{"site":"%s"},"from":0}\n' \
      "$station" "${sites[station % 3]}"
  done
  echo '{"op":"label","node":"station-12","set":{"site":"hill"},"from":"now-3d"}'
  echo '{"op":"label","node":"meter-1","set":{"site":"harbour"}}'
}

# sample_requests: a put may have 10,000 reports, so the year goes in five parts.
sample_requests() {
  local station part last=$((EPOCHSECONDS / sample_meter_step * sample_meter_step))
  for ((station = 1; station <= sample_stations; ++station)); do sample_put "$station"; done
  for ((part = 73 * sample_day, last -= 4 * part; last <= EPOCHSECONDS; last += part)); do
    meter_put $((last - part + sample_meter_step)) "$last"
  done
  sample_labels
  echo '{"op":"define","archive":"2d","confirm":true}'
}

# store_sample HOST PORT
store_sample() {
  local replies refusal
  say "Storing a week of reports for station-1 to station-$sample_stations, and a year for meter-1"
  replies=$(sample_requests | nc -N "$1" "$2")
  refusal=$(grep -v -m 1 '^ *{ *"ok":true' <<<"$replies") || true
  [[ -z $refusal && $replies == *'"archive":"2d"'* ]] || die "the sample was not stored: ${refusal:0:300}"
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
