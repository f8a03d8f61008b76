unit_tests = executable(
  'unit-tests',
  files(
    'client_protocol_test.cpp',
    'display_test.cpp',
    'export_csv_test.cpp',
    'import_json_test.cpp',
    'import_table_test.cpp',
    'import_time_test.cpp',
    'time_test.cpp',
  ),
  include_directories: [test_headers, client_project.get_variable('private_headers')],
  dependencies: [base, catch2, cli, zlib],
  override_options: test_options,
  build_by_default: false,
)
test('unit', unit_tests, timeout: 300)
