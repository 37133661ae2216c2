#include "runtime/compiled.h"

#include "runtime/files/io.h"
#include "runtime/library.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

std::string with_entry_point(const std::string& source, size_t slots) {
  std::vector<std::string> arguments(slots);
  for (size_t slot = 0; slot < slots; slot++) arguments[slot] = fmt::format("slots[{}]", slot);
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
  if (threads && !finished.succeeded && finished.output.find("omp") != std::string::npos)
    finished = attempt(false);
  return finished;
}

}  // namespace

CompiledKernel::CompiledKernel(const std::string& source, size_t slots, double scratch_bytes)
    : scratch_bytes_(scratch_bytes) {
  require_memory(scratch_bytes, "the program's scratch");
  std::vector<std::string> command = compiler_command();
  // sqrt vectorizes only if it need not set errno.
  command.insert(command.end(), {"-std=c11", "-O2", "-march=native", "-ffp-contract=off", "-fno-math-errno",
                                 "-fPIC", "-shared"});
  if (cpu_entry("flags").find("avx512f") != std::string::npos)
    command.emplace_back("-mprefer-vector-width=512");  // or Clang halves them on Intel
  const bool threads = source.find("#pragma omp") != std::string::npos;
  const std::string text = with_entry_point(source, slots);
  const Library library("the C compiler", command, text,
                        [&](const TemporaryFolder& folder, const std::string& output) {
                          return compile(command, text, threads, folder, output);
                        });
  compile_ms_ = library.compile_ms();
  entry_ = reinterpret_cast<decltype(entry_)>(library.find("uir_entry"));
  if (!entry_) throw fault("the compiled kernel cannot be loaded: it has no entry point");
  has_its_threads_ = !threads || library.find("uir_has_openmp") != nullptr;
  if (has_its_threads_) library.keep();
}

void CompiledKernel::operator()(void* const* slots) const {
  if (entry_(slots) != 0)
    throw limit_error("not enough memory: the kernel could not get its scratch of {}",
                      bytes_text(scratch_bytes_));
}

std::string compiler_version() {
  std::vector<std::string> command = compiler_command();
  command.emplace_back("--version");
  return std::string(split(run_process(command).output, '\n')[0]);
}

std::string cpu_name() { return cpu_entry("model name"); }

}  // namespace uir
