#pragma once

#include "riffle/store/read/orders/row_source.hpp"

namespace riffle::store {

/// Every document of one range.
class OneRange final : public RowSource {
public:
  explicit OneRange(RangeReader reader) : reader_(std::move(reader)) {}

  const Row* next(const Demand& demand) override {
    if (!reader_.advance(demand.of_one_range())) return nullptr;
    if (demand.goes_on) reader_.prefetch(demand.of_one_range());
    return &reader_.row();
  }

  std::size_t bytes() const override { return reader_.bytes(); }
  Clock::time_point read_at() const override { return reader_.read_at(); }

private:
  RangeReader reader_;
};

}  // namespace riffle::store
