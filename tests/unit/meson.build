unit_tests = executable(
  'unit-tests',
  files(
    'client_protocol_test.cpp',
    'codec_test.cpp',
    'cursor_table_test.cpp',
    'display_test.cpp',
    'export_csv_test.cpp',
    'fold_test.cpp',
    'framer_test.cpp',
    'import_json_test.cpp',
    'import_table_test.cpp',
    'import_time_test.cpp',
    'latest_cache_test.cpp',
    'layers_test.cpp',
    'time_test.cpp',
  ),
  cpp_args: '-DRIFFLE_SOURCE="@0@"'.format(meson.project_source_root()),
  include_directories: [test_headers, client_project.get_variable('private_headers')],
  dependencies: [catch2, cli, net, zlib],
  override_options: test_options,
  build_by_default: false,
)
test('unit', unit_tests, timeout: 300)
