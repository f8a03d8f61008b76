client_example = client_project.get_variable('example')
integration_tests = executable(
  'integration-tests',
  files(
    'client_test.cpp',
    'commands_test.cpp',
    'define_test.cpp',
    'doctor_test.cpp',
    'export_test.cpp',
    'import_test.cpp',
    'latest_test.cpp',
    'manual_test.cpp',
    'model_test.cpp',
    'outage_test.cpp',
    'paging_test.cpp',
    'put_test.cpp',
    'query_test.cpp',
    'watch_test.cpp',
    'watch_command_test.cpp',
    'wire_test.cpp',
  ),
  cpp_args: ['-DRIFFLE_SOURCE="@0@"'.format(meson.project_source_root()),
             '-DRIFFLE_EXAMPLE="@0@"'.format(client_example.full_path())],
  link_depends: client_example,
  dependencies: [support, catch2, client],
  override_options: test_options,
  build_by_default: false,
)
test('integration', integration_tests, depends: riffle, timeout: 1200)
