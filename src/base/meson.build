base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'budget.cpp',
      'duration.cpp',
      'error.cpp',
      'file.cpp',
      'gunzip.cpp',
      'iso_form.cpp',
      'limits.cpp',
      'log.cpp',
      'text.cpp',
      'time.cpp',
      'time_text.cpp',
      'zone.cpp',
    ),
    include_directories: headers,
    dependencies: [boost, cctz, fmt, spdlog, utf8proc, zlib],
  ),
  include_directories: headers,
  dependencies: [boost, cctz, fmt],
)
