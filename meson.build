project(
  'riffle', 'cpp',
  version: '0.3.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release',
    # Library headers are most of a file's cost, so reading files in groups halves a build.
    'unity=on', 'unity_size=24',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  error('g++ 12 and older destroy temporaries twice inside co_await.',
        'Use a newer compiler: CXX=clang++-19 meson setup build')
endif

# Designated initializers leave out members on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
add_project_link_arguments(cpp.get_supported_link_arguments('-fuse-ld=mold'), language: 'cpp')

# Where tools/install puts the libraries that the system lacks.
private_prefix = meson.project_source_root() / '.deps' / 'libraries'

boost_arguments = []
if fs.is_dir(private_prefix / 'include' / 'boost')
  boost_arguments += ['-isystem' + private_prefix / 'include']
endif
if not cpp.compiles('#include <boost/version.hpp>\nstatic_assert(BOOST_VERSION >= 108500);',
                    args: boost_arguments, name: 'Boost 1.85 or later')
  error('Boost 1.85 or later is needed: older ones cancel the wrong socket on io_uring.',
        'tools/install fetches one.')
endif
boost = declare_dependency(compile_args: boost_arguments + ['-DBOOST_JSON_NO_LIB'])

uring = dependency('liburing', required: get_option('io_uring'))
if uring.found() and get_option('io_uring').auto() and meson.can_run_host_binaries()
  # Docker's default profile forbids it, and so do some kernels.
  probe = cpp.run(
    '#include <liburing.h>\nint main() { io_uring ring; return io_uring_queue_init(2, &ring, 0); }',
    dependencies: uring,
    name: 'io_uring is allowed',
  )
  if probe.returncode() != 0
    uring = dependency('', required: false)
  endif
endif
summary('sockets', uring.found() ? 'io_uring' : 'epoll')
threads = dependency('threads')
asio = declare_dependency(
  compile_args: uring.found() ? ['-DBOOST_ASIO_HAS_IO_URING', '-DBOOST_ASIO_DISABLE_EPOLL'] : [],
  dependencies: [boost, uring, threads],
)

bson = dependency('libbson-1.0', 'bson2', include_type: 'system')
cctz = cpp.find_library('cctz', has_headers: 'cctz/time_zone.h')
cli11 = dependency('CLI11')
csv = cpp.find_library('csv', has_headers: 'csv.h')
fmt = dependency('fmt')
mongoc = dependency('libmongoc-1.0', 'mongoc2', include_type: 'system')
openssl = dependency('openssl')
re2 = dependency('re2')
spdlog = dependency('spdlog')
systemd = dependency('libsystemd')
toml = dependency('tomlplusplus')
utf8proc = dependency('libutf8proc')
deflate = dependency('libdeflate')
zlib = dependency('zlib')
zstd = dependency('libzstd')

# The client library is linked into the same binary, so it must see the same Asio macros.
meson.override_dependency('boost', asio)
client_project = subproject('riffle-client')
client = client_project.get_variable('riffle_client')

# A header that only its own layer uses lies beside its source.
headers = include_directories('include', 'src')
subdir('src')

riffle = executable('riffle', 'src/main.cpp', dependencies: cli, install: true)
subdir('tools/packaging')

subdir('tools/initiate')

if not get_option('tests').disabled()
  subdir('tests')
  if catch2.found()
    subdir('tests/fuzz')
    subdir('tools/benchmark')
    subdir('tools/record')
  endif
endif
