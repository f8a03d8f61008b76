project(
  'riffle-client', 'cpp',
  version: '0.3.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  error('g++ 12 and older destroy temporaries twice inside co_await. Use a newer compiler.')
endif

# Designated initializers leave out members on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

# A program that sets Asio's macros overrides this dependency with one that carries them.
boost = dependency('boost')
threads = dependency('threads')
openssl = dependency('openssl')

headers = include_directories('include')
private_headers = include_directories('src')
# An object of its own even in a unity build, so that a program which has Boost.JSON leaves it out.
boost_json = static_library('boost-json', 'src/boost_json.cpp', dependencies: boost)
library = static_library(
  'riffle-client',
  files(
    'src/backoff.cpp',
    'src/batch.cpp',
    'src/client.cpp',
    'src/error.cpp',
    'src/json.cpp',
    'src/json_text.cpp',
    'src/label.cpp',
    'src/link.cpp',
    'src/page.cpp',
    'src/pipeline.cpp',
    'src/protocol.cpp',
    'src/request.cpp',
    'src/walk.cpp',
    'src/watch.cpp',
  ),
  objects: boost_json.extract_all_objects(recursive: false),
  include_directories: headers,
  dependencies: [boost, openssl, threads],
  install: not meson.is_subproject(),
)

riffle_client = declare_dependency(
  link_with: library,
  include_directories: headers,
  dependencies: [boost, threads],
)
meson.override_dependency('riffle-client', riffle_client)

example = executable(
  'riffle-example',
  'example/example.cpp',
  dependencies: riffle_client,
  build_by_default: not meson.is_subproject(),
)

if not meson.is_subproject()
  install_subdir('include/riffle', install_dir: get_option('includedir'))
  import('pkgconfig').generate(library, description: 'The C++ client of riffle')
endif
