#include <filesystem>

#include "inspect/pictures/pictures.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uirc/element_flag.h"
#include "uirc/session.h"

namespace uir {
namespace {

class Draw : public Command {
 public:
  About about() const override {
    return {"draw", "Draw a program's stages, loops, access pattern or layouts, as SVG",
            "uirc draw blur.uir --view access -D h=8 -D w=8 --schedule ring.sched -o ring.svg"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.choice("--view", view_, {"stages", "loops", "access", "layout"},
                   "What to draw; stages by default");
    options.text("--element", "NAME[I, ...]", element_,
                 "Draw the access pattern of this output element, and not of one in the middle");
    options.text("-o", "FILE", output_, "Write to a file");
    flags_.declare_inputs(options);
    flags_.declare_language(options);
    flags_.declare_passes(options);
  }

  Exit run() override {
    if (view_.empty()) view_ = element_.empty() ? "stages" : "access";
    if (!element_.empty() && view_ != "access") throw input_error("--element goes with --view access");
    if (const std::string extension = extension_of(output_); !extension.empty() && extension != ".svg")
      throw input_error("-o {}: the picture is SVG, so its name should end in .svg", excerpt(output_));
    Session session(flags_);
    deliver(output_, picture(session));
    return Exit::Success;
  }

 private:
  std::string picture(Session& session) const {
    const Analysis& analysis = session.analysis();
    const std::optional<LoadedSchedule> schedule = session.schedule();
    const auto file_name = [](const Source& source) {
      return std::filesystem::path(source.name).filename().string();
    };
    const PictureSubject subject{file_name(session.source()), schedule ? file_name(schedule->source) : ""};
    if (view_ == "layout") {
      const bool has_leaves =
          std::ranges::any_of(analysis.placement.order, [&](Id id) { return analysis.is_sparse(id); });
      return layout_picture(subject, has_leaves ? record(analysis, session.slots(0), {.elements_in_all = 0})
                                                : Recording{analysis, {}});
    }

    // Plain loops let stages share buffers. An empty schedule leaves each its own.
    const LoadedSchedule given = schedule.value_or(LoadedSchedule());
    const LoopTree tree = session.tree(view_ == "loops" ? schedule : given);
    if (view_ == "loops") return loops_picture(subject, loop_facts(analysis, tree));
    if (view_ == "stages") return stages_picture(subject, analysis, tree);
    const std::optional<Element> element =
        element_.empty() ? std::nullopt : std::optional(element_named(analysis, element_));
    try {
      return access_picture(
          subject, film_of(analysis, given.schedule, flags_.pass_options(), [&] { return session.slots(0); }),
          element);
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::Limit) throw;
      throw limit_error("{} with -D (now: {})", error.what(), sizes_text(analysis));
    }
  }

  ProgramFlags flags_;
  std::string view_;
  std::string element_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> draw_command() { return std::make_unique<Draw>(); }

}  // namespace uir
