model = declare_dependency(
  link_with: static_library(
    'model',
    files(
      'aggregate/aggregate.cpp',
      'aggregate/archive.cpp',
      'aggregate/buckets.cpp',
      'aggregate/function.cpp',
      'aggregate/partial.cpp',
      'aggregate/pool.cpp',
      'definition.cpp',
      'filter.cpp',
      'key.cpp',
      'object_id.cpp',
      'page.cpp',
      'path_matcher.cpp',
      'position.cpp',
      'series_key.cpp',
      'uuid.cpp',
    ),
    dependencies: [base, boost, zlib],
  ),
  dependencies: [base, boost],
)
