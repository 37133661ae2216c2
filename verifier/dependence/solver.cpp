#include "verifier/dependence/solver.h"

#include <mutex>

#include "uir/key.h"
#include "verifier/dependence/ask_isl.h"

namespace uir {
namespace {

constexpr size_t kMostProblems = 20'000;
constexpr int kMostFailures = 8;
constexpr size_t kMostNodes = 4000;
constexpr size_t kMostRememberedBytes = 1 << 20;

// The same for two problems that differ only in which statements they came from.
std::string key_of(const Problem& problem) {
  std::string key;
  add_to_key(key, problem.nodes().size());
  for (const Problem::Definition& node : problem.nodes()) {
    add_to_key(key, node.op);
    if (node.operands.empty()) add_to_key(key, node.interval);
    for (Problem::Node operand : node.operands) add_to_key(key, static_cast<uint32_t>(operand));
  }
  for (Problem::Node condition : problem.conditions()) add_to_key(key, static_cast<uint32_t>(condition));
  return key;
}

// -O's trials, and a class's answers to one exercise, ask the same questions over and over. An answer found
// here still counts against the asking Solver's limits, so what ran earlier changes no verdict.
class Memory {
 public:
  Solution answer(const std::string& key, const Problem& problem) {
    std::unique_lock lock(mutex_);
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
    lock.unlock();
    Solution solution = ask_isl(problem);
    lock.lock();
    if ((bytes_ += key.size()) > kMostRememberedBytes) {
      answers_.clear();
      bytes_ = key.size();
    }
    return answers_[key] = std::move(solution);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Solution> answers_;
  size_t bytes_ = 0;
};

}  // namespace

const Solution& Solver::solve(const Problem& problem) {
  static const Solution too_hard;
  if (problem.nodes().size() > kMostNodes) return too_hard;
  std::string key = key_of(problem);
  if (const auto known = cache_.find(key); known != cache_.end()) return known->second;
  if (cache_.size() >= kMostProblems || failures_ >= kMostFailures) return too_hard;
  static Memory& memory = *new Memory;  // never destroyed, so that a static's destructor may still verify
  Solution solution = memory.answer(key, problem);
  if (solution.verdict == Solution::Verdict::TooHard) failures_++;
  return cache_[std::move(key)] = std::move(solution);
}

}  // namespace uir
