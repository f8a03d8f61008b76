faults_tests = executable(
  'faults-tests',
  files(
    'crowd.cpp',
    'deadline_test.cpp',
    'durability_test.cpp',
    'fairness_test.cpp',
    'faults.cpp',
    'gauges.cpp',
    'limits_test.cpp',
    'memory_test.cpp',
    'mob.cpp',
    'promises_test.cpp',
    'resender.cpp',
    'ring_test.cpp',
    'soak_test.cpp',
    'walk_test.cpp',
  ),
  cpp_args: '-DRIFFLE_SOURCE="@0@"'.format(meson.project_source_root()),
  dependencies: [support, catch2],
  override_options: test_options,
  build_by_default: false,
)
test('faults', faults_tests, depends: riffle, timeout: 1200)
