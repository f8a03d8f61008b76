faults_tests = executable(
  'faults-tests',
  files(
    'deadline_test.cpp',
  ),
  cpp_args: '-DRIFFLE_SOURCE="@0@"'.format(meson.project_source_root()),
  dependencies: [support, catch2],
  override_options: test_options,
  build_by_default: false,
)
test('faults', faults_tests, depends: riffle, timeout: 1200)
