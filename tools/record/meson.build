executable('record', 'main.cpp', dependencies: support, build_by_default: false)
