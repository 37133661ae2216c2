#include "passes/target.h"

#include <sched.h>
#include <unistd.h>

#include <cctype>

#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

Target this_machine() {
#ifdef __EMSCRIPTEN__
  return target_named("avx2");  // a page cannot ask, and most students' machines have it
#else
#ifdef __x86_64__
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq");
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  Target target = target_named(avx512 ? "avx512" : avx2 ? "avx2" : "sse2");
#else
  Target target = target_named("neon");
#endif
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    target.cores = CPU_COUNT(&allowed);
  if (const int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) target.l1_bytes = bytes;
  if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
  return target;
#endif
}

}  // namespace

const std::vector<Target>& known_targets() {
  static const std::vector<Target> targets = {
      {"sse2", 16, 16}, {"avx2", 32, 16}, {"avx512", 64, 32}, {"neon", 16, 32}};
  return targets;
}

Target target_named(const std::string& name) {
  std::string plain;
  for (const unsigned char c : name) {
    if (c != '-') plain += static_cast<char>(std::tolower(c));
  }
  if (plain == "native") {
    static const Target native = this_machine();  // once, before OpenMP pins this thread to one core
    return native;
  }
  std::vector<std::string> choices = {"native"};
  for (const Target& target : known_targets()) {
    if (target.name == plain) return target;
    choices.push_back(target.name);
  }
  throw input_error("there is no CPU '{}'; the choices are {}", excerpt(name), prose_list(choices));
}

}  // namespace uir
