# One library a layer. A layer uses only the ones above it here.
subdir('base')
subdir('cli')
