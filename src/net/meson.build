net = declare_dependency(
  link_with: static_library(
    'net',
    files(
      'connection_table.cpp',
      'conversation.cpp',
      'framer.cpp',
      'http_conversation.cpp',
      'line_conversation.cpp',
      'listener.cpp',
      'server.cpp',
      'sockets.cpp',
      'stream.cpp',
      'systemd.cpp',
    ),
    dependencies: [api, openssl, systemd],
  ),
  dependencies: api,
  # See server.cpp.
  link_args: uring.found() ? ['-Wl,--wrap=io_uring_queue_init'] : [],
)
