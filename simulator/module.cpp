#include "simulator/module.h"

#include <link.h>

#include "simulator/embedded.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::sim {
namespace {

// At -O0 no access is merged, moved or dropped. A fault is an exception that passes through this code, so it
// needs unwind tables. Leaving out the C++ library's headers halves the time.
constexpr std::string_view kCompileFlags =
    "-std=c++17 -O0 -gdwarf-4 -g1 -w -fPIC -nostdinc++ -ffp-contract=off -fno-exceptions -fno-rtti "
    "-fno-strict-aliasing "
    "-fno-threadsafe-statics -fno-stack-protector -fasynchronous-unwind-tables -fsanitize=thread -c";
constexpr std::string_view kClangFlags =
    "-fsanitize=array-bounds -fno-sanitize-thread-func-entry-exit -mllvm -tsan-instrument-read-before-write";
// gcc does not report a struct that a call takes from memory or returns into it. Emitted files have none.
constexpr std::string_view kGccFlags = "-fsanitize=bounds --param=tsan-instrument-func-entry-exit=0";
constexpr std::string_view kHookFlags = "-O2 -U_FORTIFY_SOURCE -fPIC -fasynchronous-unwind-tables -c";
constexpr std::string_view kLinkFlags =
    "-shared -lm -Wl,--wrap=memcpy,--wrap=memset,--no-undefined,-Bsymbolic";

std::string main_file(size_t slots) {
  std::vector<std::string> arguments(slots);
  for (size_t slot = 0; slot < slots; slot++) arguments[slot] = fmt::format("UirSimSlot{{slots[{}]}}", slot);
  return fmt::format(R"(#include <cuda_runtime.h>
#include "kernel.cu"
struct UirSimSlot {{
  void* address;
  template <class T> operator T*() const {{ return static_cast<T*>(address); }}
  operator intptr_t() const {{ return (intptr_t)address; }}  // a size or a stride
}};
extern "C" int uir_entry(void* const* slots) {{ return kernel({}); }}
)",
                     join(arguments, ", "));
}

// The compiler's message for any other __shared__ variable would be a riddle.
void check_shared_declarations(const std::string& source) {
  int number = 0;
  for (std::string_view line : split(source, '\n')) {
    number++;
    line = line.substr(0, line.find("//"));
    const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
    if (has("__shared__") && !(has("extern") && has("uir_shared")))
      throw input_error(
          "line {}: the simulator's only shared memory is `extern __shared__ unsigned char uir_shared[]`",
          number);
  }
}

// All that is the same for every module.
std::string common_key() {
  std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}\n", kCompileFlags, kClangFlags, kGccFlags, kHookFlags, kLinkFlags);
  for (const EmbeddedFile& file : embedded_files()) key += file.text;
  return key;
}

Finished run_compiler(std::vector<std::string> command, const TemporaryFolder& folder,
                      const std::vector<std::string>& files, std::string_view flags) {
  command.insert(command.end(), files.begin(), files.end());
  for (std::string_view flag : split(flags, ' ')) command.emplace_back(flag);
  return run_process(command, folder / "");
}

// The contents of hooks.o, which is left in the folder.
std::string compiled_hooks(const std::vector<std::string>& compiler, const TemporaryFolder& folder) {
  const std::string key = circumstances(compiler) + common_key();
  if (const std::optional<std::string> object = cached(key)) {
    write_file(folder / "hooks.o", *object);
    return *object;
  }
  const Finished finished =
      run_compiler(compiler, folder, {folder / "hooks.c", "-o", folder / "hooks.o"}, kHookFlags);
  std::string object = built_file("the C compiler " + compiler[0], finished, folder / "hooks.o");
  remember(key, object);
  return object;
}

Library compiled_module(const std::string& source, size_t slots, bool edited) {
  if (edited) check_shared_declarations(source);
  const std::vector<std::string> compiler = compiler_command();
  const auto build = [&](const TemporaryFolder& folder, const std::string& output) {
    for (const EmbeddedFile& file : embedded_files())
      write_file(folder / std::string(file.name), std::string(file.text));
    write_file(folder / "kernel.cu", source);
    write_file(folder / "main.cpp", main_file(slots));
    const bool clang = compiled_hooks(compiler, folder).find("uir_sim_built_by_clang") != std::string::npos;
    // Linking is a step apart, or -fsanitize would bring in the sanitizer's own library.
    Finished finished =
        run_compiler(compiler, folder, {folder / "main.cpp", "-I", folder / "", "-o", folder / "main.o"},
                     fmt::format("{} {}", kCompileFlags, clang ? kClangFlags : kGccFlags));
    if (finished.succeeded)
      finished =
          run_compiler(compiler, folder, {folder / "hooks.o", folder / "main.o", "-o", output}, kLinkFlags);
    const std::string prefix = folder / "";
    for (size_t at = 0; (at = finished.output.find(prefix, at)) != std::string::npos;)
      finished.output.erase(at, prefix.size());
    if (!finished.succeeded && edited)
      throw input_error("the CUDA source does not compile:\n{}", trim(finished.output.substr(0, 2000)));
    return finished;
  };
  return {"the C++ compiler", compiler, common_key() + main_file(slots) + source, build};
}

// The extent of the loaded file that holds an address.
Span image_around(const void* address) {
  Span found{reinterpret_cast<uintptr_t>(address), 0};
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t /*size*/, void* data) {
        Span image{file->dlpi_addr, 0};
        for (int k = 0; k < file->dlpi_phnum; k++) {
          const auto& segment = file->dlpi_phdr[k];
          if (segment.p_type == PT_LOAD) image.bytes = segment.p_vaddr + segment.p_memsz;
        }
        Span& wanted = *static_cast<Span*>(data);
        if (!image.holds(wanted.start)) return 0;
        wanted = image;
        return 1;
      },
      &found);
  return found;
}

}  // namespace

Module::Module(const std::string& source, size_t slots, bool edited)
    : source_(source),
      library_(compiled_module(source, slots, edited)),
      entry_(reinterpret_cast<decltype(entry_)>(library_.find("uir_entry"))),
      link_(static_cast<UirSimLink*>(library_.find("uir_sim"))),
      shared_(static_cast<void**>(library_.find("uir_sim_shared"))) {
  if (!entry_ || !link_ || !shared_)
    throw fault("the compiled kernel cannot be loaded: it has no entry point");
  library_.keep();
  image_ = image_around(link_);
  site_at_.resize(image_.bytes);
}

std::pair<std::string, std::string> Module::locate(uintptr_t offset) const {
  const std::optional<std::string> tool = find_program("addr2line");
  if (!tool) return {};
  const Finished finished = run_process({*tool, "-fsC", "-e", library_.path(), fmt::format("{:#x}", offset)});
  const std::vector<std::string_view> lines = split(trim(finished.output), '\n');
  if (!finished.succeeded || lines.size() < 2) return {};
  return {std::string(lines[lines.size() - 2]), std::string(lines.back())};  // warnings may come first
}

std::string Module::function_name(const void* function) const {
  std::string name = locate(reinterpret_cast<uintptr_t>(function) - image_.start).first;
  name = name.substr(0, std::min(name.rfind('('), name.find('<')));
  name = name.substr(name.find_last_of(": ") + 1);
  return name.empty() ? "a kernel" : name;
}

std::string Module::quote(Site site) const {
  if (site == 0) return "";
  const std::string place = locate(offsets_[site] - 1).second;  // a site is the address after a call
  constexpr std::string_view kFile = "kernel.cu:";
  const size_t line = place.starts_with(kFile) ? std::strtoul(&place[kFile.size()], nullptr, 10) : 0;
  const std::vector<std::string_view> lines = split(source_, '\n');
  if (line == 0 || line > lines.size()) return "";
  return fmt::format("\n    line {}: {}", line, excerpt(trim(lines[line - 1]), 100));
}

}  // namespace uir::sim
