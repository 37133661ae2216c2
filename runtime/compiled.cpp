#include "runtime/compiled.h"

#include <dlfcn.h>

#include <fstream>

#include "runtime/cache.h"
#include "runtime/files/io.h"
#include "runtime/process.h"
#include "runtime/timing.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

// $CC, which may hold flags too, or else the first of the usual compilers.
std::vector<std::string> compiler_command() {
  const char* chosen = std::getenv("CC");
  if (!chosen || trim(chosen).empty()) {
    for (const char* name : {"clang", "cc", "gcc"}) {
      if (const std::optional<std::string> path = find_program(name)) return {*path};
    }
    throw fault("no C compiler was found: install clang, or name one in CC; --backend oracle needs none");
  }
  if (const std::optional<std::string> path = find_program(chosen)) return {*path};
  std::vector<std::string> words;
  for (std::string_view word : split(trim(chosen), ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  const std::optional<std::string> path = find_program(words[0]);
  if (!path)
    throw fault("the C compiler '{}', named in CC, was not found; --backend oracle needs none", words[0]);
  words[0] = *path;
  return words;
}

std::string cpu_entry(std::string_view key) {
  std::ifstream cpu("/proc/cpuinfo");
  for (std::string line; std::getline(cpu, line);) {
    if (line.starts_with(key)) return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
  }
  return "";
}

// All that the library depends on besides its source. Machines may share a home folder, so the CPU is part of
// it.
std::string circumstances(const std::vector<std::string>& command) {
  std::error_code ignored;
  const auto changed = std::filesystem::last_write_time(command[0], ignored).time_since_epoch().count();
  return fmt::format("{}\n{}\n{}{}\n", join(command, " "), changed, cpu_entry("flags"),
                     cpu_entry("Features"));
}

std::string with_entry_point(const std::string& source, size_t slots) {
  std::vector<std::string> arguments(slots);
  for (size_t slot = 0; slot < slots; slot++) arguments[slot] = fmt::format("slots[{}]", slot);
  return fmt::format(
      "{}\nint uir_entry(void *const *slots) {{ (void)slots; return kernel({}); }}\n"
      "#ifdef _OPENMP\nint uir_has_openmp;\n#endif\n",
      source, join(arguments, ", "));
}

std::string compile(const std::vector<std::string>& command, const std::string& source, bool threads,
                    const TemporaryFolder& folder) {
  write_file(folder / "kernel.c", source);
  const auto attempt = [&](bool openmp) {
    std::vector<std::string> words = command;
    if (openmp) words.emplace_back("-fopenmp");
    words.insert(words.end(), {folder / "kernel.c", "-o", folder / "kernel.so", "-lm"});
    return run_process(words);
  };
  Finished finished = attempt(threads);
  if (threads && !finished.succeeded && finished.output.find("omp") != std::string::npos)
    finished = attempt(false);
  if (!finished.succeeded || !std::filesystem::exists(folder / "kernel.so")) {
    throw fault("the C compiler {} made no library ({}){}{}", command[0], finished.how,
                finished.output.empty() ? "" : ":\n", trim(finished.output.substr(0, 2000)));
  }
  return read_file(folder / "kernel.so", size_t{1} << 30);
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
  const std::string key = circumstances(command) + text;

  // The library is loaded from a private copy, which no other process can replace or prune.
  const TemporaryFolder folder;
  std::optional<std::string> library = cached(key);
  const bool fresh = !library;
  if (fresh) {
    compile_ms_ = milliseconds_for([&] { library = compile(command, text, threads, folder); });
  } else {
    write_file(folder / "kernel.so", *library);
  }
  void* handle = dlopen((folder / "kernel.so").c_str(),
                        RTLD_NOW | RTLD_LOCAL);  // never closed: OpenMP's threads outlive a call
  if (handle) entry_ = reinterpret_cast<decltype(entry_)>(dlsym(handle, "uir_entry"));
  if (!entry_) throw fault("the compiled kernel cannot be loaded: {}", dlerror());
  has_its_threads_ = !threads || dlsym(handle, "uir_has_openmp") != nullptr;
  if (fresh && has_its_threads_) remember(key, *library);
}

void CompiledKernel::operator()(std::vector<Tensor>& slots) const {
  std::vector<void*> pointers(slots.size());
  for (size_t slot = 0; slot < slots.size(); slot++) pointers[slot] = slots[slot].data();
  if (entry_(pointers.data()) != 0)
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
