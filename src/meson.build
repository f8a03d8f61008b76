# One library a layer. A layer uses only the ones above it here.
subdir('base')
subdir('model')
subdir('codec')
subdir('store')
subdir('service')
subdir('net')
subdir('cli')
