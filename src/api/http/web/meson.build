dygraphs = get_option('dygraphs')
assert(fs.is_file(dygraphs), dygraphs + ' is missing. tools/install fetches it, or name it with -Ddygraphs.')

web_page = custom_target(
  input: files(
    'page/ago.js',
    'page/api.js',
    'page/app.js',
    'page/chart.js',
    'page/device.js',
    'page/devices.js',
    'page/dom.js',
    'page/download.js',
    'page/icon.svg',
    'page/index.html',
    'page/live.js',
    'page/plot.js',
    'page/reports.js',
    'page/series.js',
    'page/state.js',
    'page/style.css',
    'page/time.js',
    'page/total.js',
    'page/view.js',
    dygraphs,
  ),
  output: 'embedded.cpp',
  command: [find_program(meson.project_source_root() / 'tools/embed'), '@INPUT@'],
  capture: true,
)
