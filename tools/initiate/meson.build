executable('initiate', 'main.cpp', dependencies: store, build_by_default: false)
