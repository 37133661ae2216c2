#include "runtime/cuda_sim/counts.h"

#include <fmt/core.h>

#include "uir/text/strings.h"

namespace uir::sim {
namespace {

std::string traffic_table(const KernelCounts& kernel, bool shared) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [number, buffer] : kernel.buffers) {
    for (const auto& [access, traffic] : {std::pair("loads", buffer.loads), {"stores", buffer.stores}}) {
      if (buffer.shared != shared || traffic.requests == 0) continue;
      const uint64_t cost = shared ? traffic.conflicts : traffic.transactions;
      rows.push_back(
          {shared ? "all" : buffer.name, access, std::to_string(traffic.bytes),
           std::to_string(traffic.requests), std::to_string(cost),
           fmt::format("{:.1f}", static_cast<double>(cost) / static_cast<double>(traffic.requests))});
      if (!shared) rows.back().push_back(std::to_string(traffic.fetched * kSectorBytes));
    }
  }
  if (rows.empty()) return "";
  rows.insert(rows.begin(), {shared ? "shared" : "global", "access", "bytes asked", "requests",
                             shared ? "bank conflicts" : "transactions", "per request"});
  if (!shared) rows[0].emplace_back("bytes moved");
  return table_text(rows, "llrrrrr", "  ");
}

}  // namespace

std::string counts_text(const std::vector<KernelCounts>& kernels) {
  std::vector<std::string> parts;
  parts.reserve(kernels.size());
  for (const KernelCounts& kernel : kernels) {
    parts.push_back(fmt::format(
        "{}: {}, {} of {}, {}\n{}{}", kernel.name, counted(kernel.launches, "launch", "launches"),
        counted(kernel.blocks, "block"), counted(kernel.threads, "thread"),
        counted(kernel.barriers, "barrier"), traffic_table(kernel, false), traffic_table(kernel, true)));
  }
  return parts.empty() ? "no kernel was launched\n" : join(parts, "\n");
}

}  // namespace uir::sim
