// Counts the oracle's steps against its budget, and reports progress.
#pragma once

#include "oracle/oracle.h"

namespace uir {

class Meter {
 public:
  Meter(const Analysis& analysis, const OracleOptions& options) : analysis_(analysis), options_(options) {}

  void charge(uint64_t steps) {
    used_ += steps;
    if (used_ > next_look_) look();
  }

  // Says how far an outermost statement has come.
  void at(Id statement, int64_t done, int64_t total) {
    if (analysis_.placement.loop_of[statement] != Id::None) return;
    statement_ = statement;
    done_ = done;
    total_ = total;
  }

 private:
  void look();

  const Analysis& analysis_;
  const OracleOptions& options_;
  uint64_t used_ = 0;
  uint64_t next_look_ = 0;
  Id statement_ = Id::None;
  int64_t done_ = 0;
  int64_t total_ = 1;
};

}  // namespace uir
