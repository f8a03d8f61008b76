engine = declare_dependency(
  link_with: static_library(
    'engine',
    files(
      'batcher.cpp',
      'change_log.cpp',
      'committer.cpp',
      'cursor_table.cpp',
      'engine.cpp',
      'feed.cpp',
      'latest.cpp',
      'latest_cache.cpp',
      'latest_rows.cpp',
      'maintained_collection.cpp',
      'maintenance.cpp',
      'read_ahead.cpp',
      'summary_view.cpp',
      'watch.cpp',
      'watcher.cpp',
    ),
    dependencies: [store, runtime],
  ),
  dependencies: [store, runtime],
)
