skipping_riffle = executable(
  'skipping-riffle',
  'skipping_main.cpp',
  dependencies: cli,
  build_by_default: false,
)

support = declare_dependency(
  link_with: static_library(
    'support',
    files(
      'cluster.cpp',
      'counter_model.cpp',
      'deployment.cpp',
      'http_bridge.cpp',
      'mob.cpp',
      'mongo_process.cpp',
      'mongod.cpp',
      'nginx.cpp',
      'operator.cpp',
      'plain_json.cpp',
      'process.cpp',
      'proxy.cpp',
      'replica_set.cpp',
      'replies.cpp',
      'server.cpp',
      'shell.cpp',
      'snapshot.cpp',
      'spread.cpp',
      'summaries.cpp',
      'transcript.cpp',
      'wire.cpp',
    ),
    cpp_args: [
      '-DRIFFLE_BINARY="@0@"'.format(riffle.full_path()),
      '-DSKIPPING_BINARY="@0@"'.format(skipping_riffle.full_path()),
    ],
    include_directories: test_headers,
    dependencies: [store, boost],
    build_by_default: false,
  ),
  include_directories: test_headers,
  dependencies: [store, boost],
)
