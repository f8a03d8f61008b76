model = declare_dependency(
  link_with: static_library(
    'model',
    files(
      'aggregate/aggregate.cpp',
      'aggregate/buckets.cpp',
      'aggregate/fold.cpp',
      'cursor.cpp',
      'cursor_table.cpp',
      'definition.cpp',
      'filter.cpp',
      'key.cpp',
      'object_id.cpp',
      'page.cpp',
      'position.cpp',
    ),
    dependencies: [base, zlib],
  ),
  dependencies: base,
)
