support = declare_dependency(
  link_with: static_library(
    'support',
    files(
      'mongo_process.cpp',
      'mongod.cpp',
      'operator.cpp',
      'process.cpp',
      'replica_set.cpp',
      'replies.cpp',
      'server.cpp',
      'shell.cpp',
      'wire.cpp',
    ),
    cpp_args: '-DRIFFLE_BINARY="@0@"'.format(riffle.full_path()),
    include_directories: test_headers,
    dependencies: [store, boost],
    build_by_default: false,
  ),
  include_directories: test_headers,
  dependencies: [store, boost],
)
