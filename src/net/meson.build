net = declare_dependency(
  link_with: static_library(
    'net',
    files(
      'address.cpp',
      'certificate.cpp',
      'connection_table.cpp',
      'conversation.cpp',
      'framer.cpp',
      'http_conversation.cpp',
      'line_conversation.cpp',
      'listener.cpp',
      'secrets.cpp',
      'server.cpp',
      'sockets.cpp',
      'stream.cpp',
      'systemd.cpp',
    ),
    dependencies: [api, openssl, systemd],
  ),
  dependencies: api,
)
