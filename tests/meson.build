catch2 = dependency('catch2-with-main', version: '>=3', required: false)
if not catch2.found() and fs.exists(private_prefix / 'lib' / 'libCatch2.so')
  catch2 = declare_dependency(
    compile_args: '-isystem' + private_prefix / 'include',
    link_args: ['-L' + private_prefix / 'lib', '-Wl,-rpath,' + private_prefix / 'lib',
                '-lCatch2Main', '-lCatch2'],
  )
endif
if not catch2.found()
  assert(not get_option('tests').enabled(), 'The tests need Catch2 3; tools/test fetches it.')
  subdir_done()
endif

test_headers = include_directories('.')
# Optimising the tests would double their build time and save none.
test_options = ['optimization=0']

subdir('support')
subdir('unit')
subdir('integration')
subdir('faults')
