#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/client/error.hpp"
#include "riffle/client/time.hpp"

namespace riffle::client {

/// The time is always absolute, which is what makes a put safe to send again.
struct Report {
  /// Empty only in a collection that has no nodes.
  std::string_view node;
  Time time;
  /// A JSON object.
  std::string_view data;
  /// The time of first arrival, for a copy that is to keep it.
  std::optional<Time> received;
  /// The row's key, for a copy. It keeps apart equal rows that were stored without a time.
  std::string_view key;
};

/// Reports that are sent as one request, and applied in order.
class Batch {
public:
  /// Copies the report. Throws an Error, and adds nothing, if it could not be sent.
  void add(const Report& report);

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return reports_.size(); }

private:
  friend class Client;

  std::string reports_;
  std::size_t size_ = 0;
};

/// What to do about other data at a report's key.
enum class OnConflict : std::uint8_t { reject, replace, merge };

struct PutOptions {
  std::string collection;
  OnConflict on_conflict = OnConflict::reject;
};

/// A report that was stored just before its connection broke counts as `unchanged`.
struct PutResult {
  struct Failure {
    /// The report's place in its batch.
    std::size_t index;
    Error error;
  };

  std::size_t stored = 0;
  std::size_t unchanged = 0;
  std::size_t updated = 0;
  std::vector<Failure> failed;
};

}  // namespace riffle::client
