runtime = declare_dependency(
  link_with: static_library(
    'runtime',
    files(
      'dedicated_threads.cpp',
      'event.cpp',
      'job_queue.cpp',
      'waiter.cpp',
      'worker_pool.cpp',
    ),
    dependencies: [base, asio],
  ),
  dependencies: [base, asio],
)
