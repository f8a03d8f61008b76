#pragma once

#include <memory>

#include "riffle/store/layout/layout.hpp"

// What `make_layout` chooses from. Each is in a file of its own.
namespace riffle::store {

std::unique_ptr<Layout> make_key_layout(const Shape& shape);
std::unique_ptr<Layout> make_index_layout(const Shape& shape);
std::unique_ptr<Layout> make_oid_layout(const Shape& shape);
std::unique_ptr<Layout> make_series_layout(const Shape& shape);

}  // namespace riffle::store
