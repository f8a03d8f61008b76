#pragma once

#include <cstddef>

namespace riffle::store {

/// Whoever runs a job hears through this how it is going, and may end it by throwing. This one
/// never does.
class Overseer {
public:
  static Overseer& none() {
    static Overseer instance;
    return instance;
  }

  virtual ~Overseer() = default;

  /// Before each call to MongoDB, and now and then between them.
  virtual void check() {}
  /// The job has built a page of this size.
  virtual void note_page(std::size_t /*bytes*/) {}
  /// The job's result, which can be far larger than a page, has grown to this size.
  virtual void hold_result(std::size_t /*bytes*/) {}
};

}  // namespace riffle::store
