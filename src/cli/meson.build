cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command_line.cpp',
      'commands.cpp',
      'oid.cpp',
    ),
    cpp_args: '-DRIFFLE_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [base, cli11],
  ),
  dependencies: base,
)
