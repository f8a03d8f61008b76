# Coverage guides it only in the build that tools/fuzz makes.
executable(
  'fuzz',
  files('bookmarks.cpp', 'codec.cpp', 'framing.cpp', 'imports.cpp', 'main.cpp', 'packs.cpp',
        'points.cpp', 'requests.cpp', 'times.cpp', 'tokens.cpp'),
  link_args: '-fsanitize=fuzzer',
  dependencies: [support, cli, net, deflate, zlib],
  build_by_default: false,
)
