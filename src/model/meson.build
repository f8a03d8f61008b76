model = declare_dependency(
  link_with: static_library(
    'model',
    files(
      'aggregate/buckets.cpp',
      'aggregate/day_summary.cpp',
      'aggregate/fold.cpp',
      'aggregate/function.cpp',
      'aggregate/grouper.cpp',
      'aggregate/partial.cpp',
      'aggregate/plan.cpp',
      'aggregate/sample_stats.cpp',
      'definition.cpp',
      'filter.cpp',
      'key.cpp',
      'own_writes.cpp',
      'page.cpp',
      'retention_policy.cpp',
      'selection.cpp',
    ),
    dependencies: [base, boost, zlib],
  ),
  dependencies: [base, boost],
)
