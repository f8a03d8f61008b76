codec = declare_dependency(
  link_with: static_library(
    'codec',
    files(
      'base64.cpp',
      'boost_json.cpp',
      'bson_builder.cpp',
      'bson_element.cpp',
      'bson_view.cpp',
      'data.cpp',
      'extended_json.cpp',
      'json_tree.cpp',
      'json_writer.cpp',
      'merged_data.cpp',
      'predicate.cpp',
      'projection.cpp',
      'to_bson.cpp',
      'to_json.cpp',
    ),
    dependencies: [model, boost, bson, openssl],
  ),
  dependencies: [model, bson],
)
