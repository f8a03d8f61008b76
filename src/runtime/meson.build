runtime = declare_dependency(
  link_with: static_library(
    'runtime',
    files(
      'dedicated_threads.cpp',
      'event.cpp',
      'hand_over.cpp',
      'job_queue.cpp',
      'turnstile.cpp',
      'waiter.cpp',
      'worker_pool.cpp',
      'worker_quotas.cpp',
    ),
    dependencies: [base, asio],
  ),
  dependencies: [base, asio],
)
