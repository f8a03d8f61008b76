#include "riffle/store/write/attempt.hpp"

#include <fmt/core.h>

namespace riffle::store {

bool prepare(Write& write, const Layout& layout) {
  try {
    if (!write.outcome) write.document = layout.to_document(write);
  } catch (const Error& error) {
    write.outcome = error;
  }
  return !write.outcome;
}

Error refusal(const MongoError& error) {
  if (!error.is_fault_of_document()) return {error.code(), error.what()};
  // Only the words tell, since an insert gives this refusal a general code.
  if (std::string_view{error.what()}.find("prefixed field") != std::string_view::npos) {
    return {Code::unsupported,
            fmt::format("a key that begins with $ needs MongoDB 5.0 or later. {}", error.what()),
            "data"};
  }
  return {Code::bad_request, fmt::format("the report was refused by {}", error.what()), "data"};
}

}  // namespace riffle::store
