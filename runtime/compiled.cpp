#include "runtime/compiled.h"

#include <sys/utsname.h>

#include "runtime/library.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string with_entry_point(const std::string& source, size_t slots, size_t numbers) {
  std::vector<std::string> arguments(slots + numbers);
  for (size_t k = 0; k < arguments.size(); k++)
    arguments[k] = fmt::format("{}slots[{}]", k < slots ? "" : "(intptr_t)", k);
  return fmt::format(
      "{}\nint uir_entry(void *const *slots) {{ (void)slots; return kernel({}); }}\n"
      "#ifdef _OPENMP\nint uir_has_openmp;\n#endif\n",
      source, join(arguments, ", "));
}

Finished compile(const std::vector<std::string>& command, const std::string& source, bool threads,
                 const TemporaryFolder& folder, const std::string& output) {
  write_file(folder / "kernel.c", source);
  const auto attempt = [&](bool openmp) {
    std::vector<std::string> words = command;
    if (openmp) words.emplace_back("-fopenmp");
    words.insert(words.end(), {folder / "kernel.c", "-o", output, "-lm"});
    return run_process(words, folder / "");
  };
  Finished finished = attempt(threads);
  if (threads && !finished.succeeded && !finished.interrupted &&
      finished.output.find("omp") != std::string::npos)
    finished = attempt(false);
  return finished;
}

}  // namespace

std::vector<std::string> kernel_flags(std::string_view machine, std::string_view features) {
  // sqrt vectorizes only if it need not set errno.
  std::vector<std::string> flags = {"-std=c11", "-O2", "-ffp-contract=off", "-fno-math-errno", "-fPIC"};
  // Every arm64 has NEON and fused multiply-adds, and Clang 14 rejects -march=native there.
  if (machine != "x86_64") return flags;
  flags.emplace_back("-march=native");
  if (features.find("avx512f") != std::string_view::npos)
    flags.emplace_back("-mprefer-vector-width=512");  // or Clang halves them on Intel
  return flags;
}

CompiledKernel::CompiledKernel(const std::string& source, size_t slots, size_t numbers, double scratch_bytes)
    : scratch_bytes_(scratch_bytes), has_leaves_(source.find("UIR_SPARSE") != std::string::npos) {
  require_memory(scratch_bytes, "the program's scratch");
  std::vector<std::string> command = compiler_command();
  utsname system{};
  uname(&system);
  for (std::string& flag : kernel_flags(&system.machine[0], cpu_entry("flags")))
    command.push_back(std::move(flag));
  command.emplace_back("-shared");
  const bool threads = source.find("#pragma omp") != std::string::npos;
  const std::string text = with_entry_point(source, slots, numbers);
  const Library library("the C compiler", command, text,
                        [&](const TemporaryFolder& folder, const std::string& output) {
                          return compile(command, text, threads, folder, output);
                        });
  compile_ms_ = library.compile_ms();
  entry_ = reinterpret_cast<decltype(entry_)>(library.find("uir_entry"));
  if (!entry_) throw fault("the compiled kernel cannot be loaded: it has no entry point");
  line_ms_ = static_cast<const double*>(library.find("uir_line_ms"));
  has_its_threads_ = !threads || library.find("uir_has_openmp") != nullptr;
  if (has_its_threads_) library.keep();
}

void CompiledKernel::operator()(void* const* slots) const {
  const int status = entry_(slots);
  if (status == 1)
    throw limit_error("not enough memory: the kernel could not get its scratch{}{}",
                      scratch_bytes_ > 0 ? " of " + bytes_text(scratch_bytes_) : "",
                      has_leaves_ ? ", or a leaf of a sparse buffer" : "");
  if (status != 0)
    throw input_error("{}", status == 2 ? "a size is outside its range"
                                        : "under these strides, an array that is stored to overlaps itself");
}

std::string compiler_version() {
  std::vector<std::string> command = compiler_command();
  command.emplace_back("--version");
  return std::string(split(run_process(command).output, '\n')[0]);
}

std::string cpu_name() { return cpu_entry("model name"); }

}  // namespace uir
