// The limits that several folders share. docs/commands.md lists every limit.
#pragma once

#include <cstddef>

namespace uir {

inline constexpr size_t kMaxSourceBytes = size_t{16} << 20;  // of a program, a schedule or a literal
inline constexpr size_t kMaxExpandedLines = 500'000;         // that calls add to a program
inline constexpr size_t kMaxCallDepth = 64;
inline constexpr size_t kMaxFreeSizes = 32;
inline constexpr size_t kMaxLoopDepth = 64;
inline constexpr size_t kMaxSparseLevels = 16;
inline constexpr size_t kMaxNodeEntries = size_t{1}
                                          << 24;  // pointers or elements, in a node of a sparse buffer
inline constexpr size_t kMaxReported = 1000;      // errors, and again warnings

}  // namespace uir
