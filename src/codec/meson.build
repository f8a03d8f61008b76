codec = declare_dependency(
  link_with: static_library(
    'codec',
    files(
      'base64.cpp',
      'boost_json.cpp',
      'bson_builder.cpp',
      'bson_view.cpp',
      'csv.cpp',
      'data.cpp',
      'json_tree.cpp',
      'json_writer.cpp',
      'merged_data.cpp',
      'nesting.cpp',
      'to_bson.cpp',
      'to_json.cpp',
    ),
    dependencies: [model, boost, bson, csv, openssl],
  ),
  dependencies: [model, bson],
)
