#include "riffle/cli/import/regroup/regrouping.hpp"

#include <algorithm>

namespace riffle::cli {

bool Regrouping::advance() {
  while (!is_inner_at_end_ && inner_->advance()) {
    if (!holds_back_row()) return true;
  }
  is_inner_at_end_ = true;
  if (settled_.empty()) {
    settled_ = sorter_.take_group();
    if (settled_.empty()) return false;
    settle(settled_);
    std::ranges::reverse(settled_);
  }
  row_ = std::move(settled_.back());
  settled_.pop_back();
  return true;
}

bool Regrouping::holds_back_row() {
  row_.line = inner_->line();
  row_.failure.reset();
  std::optional<std::string> key;
  try {
    inner_->read(row_.reading);
    key = group_of(row_.reading);
  } catch (const AmbiguousTime& error) {
    throw input_error(row_.line, error.what());
  } catch (const Error& error) {
    row_.failure = error;
  }
  if (!key) return false;
  row_.text = inner_->text();
  sorter_.add(*key, row_);
  return true;
}

void Regrouping::read(Reading& reading) {
  if (row_.failure) throw Error{*row_.failure};
  std::swap(reading, row_.reading);
}

}  // namespace riffle::cli
