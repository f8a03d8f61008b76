engine = declare_dependency(
  link_with: static_library(
    'engine',
    files(
      'changes/change_streams.cpp',
      'engine.cpp',
      'latest/cache_streams.cpp',
      'latest/latest_cache.cpp',
      'latest/latest_lookup.cpp',
      'paging/cursor.cpp',
      'paging/cursor_table.cpp',
      'paging/page_reader.cpp',
      'paging/read_ahead.cpp',
      'put/batcher.cpp',
      'put/committer.cpp',
      'watch/change_log.cpp',
      'watch/feed.cpp',
      'watch/watch.cpp',
      'watch/watcher.cpp',
    ),
    dependencies: [store, runtime],
  ),
  dependencies: [store, runtime],
)
