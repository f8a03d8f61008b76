unit_tests = executable(
  'unit-tests',
  files('time_test.cpp'),
  include_directories: test_headers,
  dependencies: [base, catch2],
  override_options: test_options,
  build_by_default: false,
)
test('unit', unit_tests, timeout: 300)
