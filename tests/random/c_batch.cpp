#include "tests/random/c_batch.h"

#include <fmt/core.h>

#include <cstring>

#include "runtime/cache.h"
#include "system/io.h"
#include "system/process.h"
#include "text/strings.h"

namespace uir::testing {
namespace {

// Each buffer is a block of exactly its size, so that ASan sees any overrun; and fresh scratch is filled with
// junk.
constexpr std::string_view kMain = R"(
#include <stdio.h>
#include <stdlib.h>
const char *__asan_default_options(void) {{ return "detect_leaks=0:max_malloc_fill_size=100000000"; }}
static FILE *in, *out;
void *get(size_t n) {{ void *p = malloc(n); if (fread(p, 1, n, in) != n) abort(); return p; }}
void put(void *p, size_t n) {{ fwrite(p, 1, n, out); free(p); }}
int main(int count, char **words) {{
  if (count != 3) return 1;
  in = fopen(words[1], "rb");
  out = fopen(words[2], "wb");
{}  return fclose(out);
}}
)";

std::string with_prefix_changed(std::string text, const std::string& prefix, size_t number) {
  for (size_t at = 0; (at = text.find(prefix + "_", at)) != std::string::npos; at++)
    text.insert(at + prefix.size(), std::to_string(number));
  return text;
}

}  // namespace

void CBatch::add(const std::string& title, const Analysis& loops, EmitOptions options,
                 const std::vector<Case>& cases) {
  options.function = fmt::format("kernel{}", size());
  kernels_ += fmt::format("#line 1 \"{}\"\n", title) +
              with_prefix_changed(with_prefix_changed(emit_c(loops, options), "uir", size()), "UIR", size());
  for (const Case& one : cases) {
    const std::vector<Tensor> inputs = one.arrays.laid_out(one.inputs);
    std::string gets;
    std::vector<std::string> arguments;
    std::string puts;
    for (size_t slot = 0; slot < inputs.size(); slot++) {
      gets += fmt::format("char *p{} = get({}); ", slot, inputs[slot].bytes());
      arguments.push_back(
          fmt::format("(void *)(p{} + {})", slot, one.arrays.origin(slot, inputs[slot].dtype())));
      puts += fmt::format("put(p{}, {}); ", slot, inputs[slot].bytes());
      inputs_.append(static_cast<const char*>(inputs[slot].data()), inputs[slot].bytes());
    }
    for (const int64_t number : one.arrays.numbers()) arguments.push_back(std::to_string(number));
    calls_ += fmt::format("  {{ {}if ({}({})) abort(); {}}}\n", gets, options.function, join(arguments, ", "),
                          puts);
    entries_.push_back({fmt::format("{} with {}", title, list_text(one.arrays.numbers())),
                        one.arrays.laid_out(one.expected)});
  }
}

void CBatch::run(CBuild build) const {
  const TemporaryFolder folder;
  write_file(folder / "batch.c", kernels_ + fmt::format(kMain, calls_));
  write_file(folder / "in", inputs_);
  std::vector<std::string> command = {find_program(build.compiler).value_or(build.compiler),
                                      "-std=c11",
                                      "-Wall",
                                      "-Wextra",
                                      "-Werror",
                                      "-fopenmp"};
  command.insert(command.end(), {folder / "batch.c", "-o", folder / "batch", "-lm"});
  if (build.sanitized)
    command.insert(command.end(),
                   {"-O0", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  if (!build.sanitized) command.insert(command.end(), {"-O2", "-march=native"});
  const std::string name = fmt::format("{}{}", build.compiler, build.sanitized ? " with sanitizers" : " -O2");
  Finished finished = run_process(command);
  if (finished.succeeded) finished = run_process({folder / "batch", folder / "in", folder / "out"});
  if (!finished.succeeded)
    throw std::runtime_error(fmt::format("{}: {}\n{}", name, finished.how, finished.output.substr(0, 2500)));

  const std::string bytes = read_file(folder / "out", inputs_.size());
  size_t at = 0;
  for (const Entry& entry : entries_) {
    for (const Tensor& wanted : entry.expected) {
      Tensor got(wanted.dtype(), wanted.shape());
      std::memcpy(got.data(), &bytes[at], got.bytes());
      at += got.bytes();
      if (const std::optional<int64_t> k = first_difference(got, wanted)) {
        throw std::runtime_error(fmt::format("{}, under {}: element {} is {}, not {}", entry.title, name, *k,
                                             value_text(got.dtype(), got.get(*k)),
                                             value_text(got.dtype(), wanted.get(*k))));
      }
    }
  }
}

}  // namespace uir::testing
