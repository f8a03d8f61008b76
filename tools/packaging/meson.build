data = get_option('datadir')
unit_folder = 'lib' / 'systemd' / 'system'

configure_file(
  input: 'riffle.service.in',
  output: 'riffle.service',
  configuration: {
    'bindir': get_option('prefix') / get_option('bindir'),
    'libexecdir': get_option('prefix') / get_option('libexecdir'),
  },
  install_dir: unit_folder,
)
install_data('riffle-reload', install_dir: get_option('libexecdir'), install_mode: 'rwxr-xr-x')
install_data('riffle.socket', 'riffle-http.socket', install_dir: unit_folder)
install_data('riffle.bash', rename: 'riffle', install_dir: data / 'bash-completion' / 'completions')
# Not into /etc, where installing again would overwrite the operator's settings.
install_data('riffle.toml', install_dir: data / 'riffle')
install_subdir(meson.project_source_root() / 'docs', strip_directory: true,
               install_dir: data / 'doc' / 'riffle')

install_data(meson.project_source_root() / 'CHANGELOG.md', install_dir: data / 'doc' / 'riffle')

custom_target(
  input: 'riffle.1.scd',
  output: 'riffle.1',
  command: find_program('scdoc'),
  feed: true,
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
