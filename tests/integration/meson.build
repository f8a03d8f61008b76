integration_tests = executable(
  'integration-tests',
  files(
    'wire_test.cpp',
  ),
  dependencies: [support, catch2],
  override_options: test_options,
  build_by_default: false,
)
test('integration', integration_tests, depends: riffle, timeout: 1200)
