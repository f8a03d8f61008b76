cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command_line.cpp',
      'commands.cpp',
      'oid.cpp',
      'serve.cpp',
    ),
    cpp_args: '-DRIFFLE_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [net, cli11],
  ),
  dependencies: base,
)
