#include "data/sparse.h"
#include "oracle/checking.h"
#include "oracle/counts.h"
#include "oracle/trace.h"
#include "parser/parser.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/printer.h"
#include "uirc/session.h"
#include "verifier/verify.h"

namespace uir {
namespace {

constexpr int64_t kMostOnATerminal = 1000;
constexpr int64_t kMostPrintedIfSparse = 1 << 16;
constexpr size_t kMostCudaBytes = 64 << 20;

// The program as `uirc lower` prints it, so that a trace's lines are that text's.
Analysis as_printed(const Analysis& lowered) {
  Diagnostics diagnostics;
  Analysis analysis = analyse(parse(program_text(lowered.program), diagnostics), diagnostics, Warnings::Skip);
  if (diagnostics.error_count() > 0)
    throw fault("the lowered program does not read back: {}", diagnostics.all()[0].message);
  return analysis;
}

bool is_table_for(const Analysis& analysis, Id param, const std::string& file) {
  return analysis.is_sparse(param) && file.starts_with(kTablePrefix);
}

// A sparse one that is too large to print whole is printed as its table.
void print_result(const std::string& name, const Tensor& result) {
  const bool as_table = result.leaves() && result.size() > kMostPrintedIfSparse;
  const std::optional<Tensor> table = as_table ? std::optional(table_of(result)) : std::nullopt;
  const Tensor& tensor = table ? *table : result;
  const std::string_view prefix = as_table ? kTablePrefix : "";
  if (tensor.size() <= kMostOnATerminal || !is_terminal(stdout))
    return print(fmt::format("{} = {}{}\n", name, prefix, tensor.size() == 0 ? "[]" : tensor.text()));
  const std::string start =
      nested_text({8}, [&](int64_t k) { return value_text(tensor.dtype(), tensor.get(k)); });
  print(fmt::format("{0} is {1}{2}, and starts {3}; --out {0}={4}FILE saves all of it\n", name,
                    as_table ? "a table of " : "", type_text(tensor.dtype(), tensor.shape()), start, prefix));
}

class Run : public Command {
 public:
  About about() const override {
    return {"run", "Run a program, and print or save what it stores",
            "uirc run conv.uir --in 'x=[1, 2, 3, 4, 5, 6]' --in w=taps.csv --out y=y.npy"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    flags_.declare_inputs(options);
    options.texts("--out", "NAME=FILE", outputs_, "Save a param as .npy, .csv, .txt, .png, .pgm or .ppm");
    std::vector<std::string> names;
    for (const Backend& backend : all_backends()) names.emplace_back(backend.name);
    options.choice("--backend", backend_, names,
                   "The oracle by default, and C under -O, a schedule or --check");
    options.flag("--check", check_, "Also run the oracle, and compare every bit");
    options.flag("--trace", trace_, "Print each statement's value as the oracle runs it");
    options.flag("--assert", asserts_,
                 "Have the oracle test every interval, bound, claim and freedom from races that was proved");
    options.flag("--counts", counts_,
                 "Print the oracle's loads, stores and arithmetic, or cuda-sim's memory traffic");
    options.text("--source", "FILE", source_, "Simulate this .cu in place of the emitted one");
    options.count("--seed", seed_, "Choose the order of the simulator's blocks and threads");
    options.count("--max-steps", max_steps_, "Stop the oracle after this many steps");
    flags_.declare_passes(options);
  }

  Exit run() override {
    const bool observes = trace_ || counts_ || asserts_;
    if (backend_.empty()) backend_ = (flags_.is_scheduled() || check_) && !observes ? "c" : "oracle";
    check_flags();
    const Backend& backend = backend_named(backend_);
    flags_.gpu = backend.for_gpu;
    const std::string nvcc_arch = backend_ == "cuda" ? GpuTarget::find(flags_.arch).arch : "";
    Session session(flags_);
    const Analysis& written = session.analysis();
    const std::multimap<size_t, std::string> files = destinations(written);
    std::vector<Tensor> slots = session.slots();
    std::vector<Tensor> expected = check_ ? slots : std::vector<Tensor>();
    const bool compiles = backend_ != "oracle";  // the oracle is run here, where it can be watched
    const Analysis loops = compiles || flags_.asks_for_passes() ? session.loops(session.schedule()) : written;

    std::string counts;
    if (compiles) {
      backend.prepare(loops, backend_options(nvcc_arch, counts))(slots, session.numbers());
    } else {
      counts = run_oracle(
          flags_.asks_for_passes() && observes ? session.here(as_printed(loops)) : session.here(loops), slots,
          observes);
    }
    if (check_) {
      run_oracle(flags_.relaxed_math ? session.here(loops) : written, expected, false);
      if (!agree(written, slots, expected)) return Exit::Failed;
    }
    deliver_results(written, slots, files);
    if (counts_) print("\n" + counts);
    return Exit::Success;
  }

 private:
  BackendOptions backend_options(const std::string& nvcc_arch, std::string& counts) const {
    BackendOptions options = flags_.backend_options();
    options.nvcc_arch = nvcc_arch;
    options.seed = seed_;
    options.relaxed_math &= !check_;  // no oracle knows the bits of a tensor core's float sums
    if (counts_) options.take_counts = [&](const auto& kernels) { counts = sim::counts_text(kernels); };
    if (!source_.empty() &&
        options.source.emplace(read_file(source_, kMostCudaBytes)).size() > kMostCudaBytes)
      throw input_error("{} is longer than {}", source_, bytes_text(kMostCudaBytes));
    return options;
  }

  void check_flags() const {
    const bool simulates = backend_ == "cuda-sim";
    if ((trace_ || asserts_) && backend_ != "oracle")
      throw input_error("{} comes from the oracle, so it cannot go with --backend {}",
                        trace_ ? "--trace" : "--assert", backend_);
    if (counts_ && backend_ != "oracle" && !simulates)
      throw input_error("--counts comes from the oracle or cuda-sim, so it cannot go with --backend {}",
                        backend_);
    if (max_steps_ != UINT64_MAX && backend_ != "oracle" && !check_)
      throw input_error("--max-steps limits the oracle, which --backend {} does not run", backend_);
    if (!simulates && (!source_.empty() || seed_ != 0))
      throw input_error("--source and --seed need --backend cuda-sim");
  }

  std::multimap<size_t, std::string> destinations(const Analysis& analysis) const {
    std::multimap<size_t, std::string> files;
    for (const std::string& text : outputs_) {
      const Setting output = Setting::parse("--out", text);
      const Id param = param_named(analysis, output);
      const bool is_table = is_table_for(analysis, param, output.value);
      if (!is_table && element_count(analysis.shape(param)) > kMaxExtent)
        throw input_error("{}: it is too large for a dense file; write {}={}FILE", output.text(), output.name,
                          kTablePrefix);
      check_output_format(output.value, is_table ? Shape() : analysis.shape(param));
      FileWriter::check_destination(output.value.substr(is_table ? kTablePrefix.size() : 0));
      files.emplace(analysis.integers(param, Attr::Slot)[0], output.value);
    }
    return files;
  }

  std::string run_oracle(const Analysis& analysis, std::vector<Tensor>& slots, bool observed) const {
    ProgressLine line;
    OracleOptions options{.max_steps = max_steps_};
    if (observed && trace_) {
      options.observer = [&](Id id, const OracleState& state) { print(trace_line(analysis, id, state)); };
    } else {
      options.progress = [&](Progress progress) {
        line.update(fmt::format("oracle: line {}, {:.0f}% of {}", analysis.program.line(progress.statement),
                                100 * progress.fraction, analysis.program.spelling(progress.statement)));
      };
    }
    const Tally tally =
        asserts_ ? interpret_checking(analysis, slots, options) : interpret(analysis, slots, options);
    return observed && counts_ ? counts_text(analysis, counts_of(analysis, tally)) : "";
  }

  static bool agree(const Analysis& analysis, const std::vector<Tensor>& got,
                    const std::vector<Tensor>& expected) {
    for (size_t slot = 0; slot < got.size(); slot++) {
      const std::optional<int64_t> at = first_difference(got[slot], expected[slot]);
      if (!at) continue;
      const DType dtype = got[slot].dtype();
      complain(fmt::format("the results differ: {} is {}, and the oracle gives {}",
                           element_text(analysis[analysis.params[slot]].name, *at, got[slot].shape()),
                           value_text(dtype, got[slot].get(*at)),
                           value_text(dtype, expected[slot].get(*at))) +
               (got[slot].get(*at) == expected[slot].get(*at) ? ", but its leaf is active in only one" : ""));
      return false;
    }
    remark("check: every bit equals the oracle's");
    return true;
  }

  static void deliver_results(const Analysis& analysis, const std::vector<Tensor>& slots,
                              const std::multimap<size_t, std::string>& files) {
    // Encoding may fail and a closed pipe ends the process, so both come before any file is made.
    std::vector<std::pair<std::string, std::string>> encoded;
    encoded.reserve(files.size());
    for (const auto& [slot, path] : files) {
      if (is_table_for(analysis, analysis.params[slot], path)) {
        encoded.emplace_back(path.substr(kTablePrefix.size()), encode_data(path, table_of(slots[slot])));
      } else {
        encoded.emplace_back(path, slots[slot].leaves() ? encode_data(path, dense_copy(slots[slot]))
                                                        : encode_data(path, slots[slot]));
      }
    }
    const std::vector<bool> stored = analysis.stored_slots();
    for (size_t slot = 0; slot < slots.size(); slot++) {
      if (stored[slot] && !files.contains(slot))
        print_result(analysis[analysis.params[slot]].name, slots[slot]);
    }
    flush_output();
    FileWriter writer;
    for (auto& [path, contents] : encoded) writer.add(path, std::move(contents));
    writer.commit();
  }

  ProgramFlags flags_;
  std::string source_;
  uint64_t seed_ = 0;
  std::vector<std::string> outputs_;
  std::string backend_;
  bool check_ = false;
  bool trace_ = false;
  bool asserts_ = false;
  bool counts_ = false;
  uint64_t max_steps_ = UINT64_MAX;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }

}  // namespace uir
