net = declare_dependency(
  link_with: static_library(
    'net',
    files('connection.cpp', 'framer.cpp', 'listener.cpp', 'server.cpp'),
    dependencies: service,
  ),
  dependencies: service,
)
