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
    'resender.cpp',
    'ring_test.cpp',
    'soak_test.cpp',
    'walk_test.cpp',
  ),
  dependencies: [support, catch2],
  override_options: test_options,
  build_by_default: false,
)
test('faults', faults_tests, depends: riffle, timeout: 1200)
