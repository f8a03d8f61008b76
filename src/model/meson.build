model = declare_dependency(
  link_with: static_library(
    'model',
    files('aggregate.cpp', 'buckets.cpp', 'cursor.cpp', 'cursor_table.cpp', 'definition.cpp',
          'filter.cpp', 'fold.cpp', 'key.cpp', 'object_id.cpp', 'page.cpp', 'position.cpp'),
    dependencies: [base, zlib],
  ),
  dependencies: base,
)
