#include "uirc/command.h"

namespace uir {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(check_command());
  commands.push_back(run_command());
  commands.push_back(emit_command());
  commands.push_back(lower_command());
  commands.push_back(grad_command());
  commands.push_back(explain_command());
  commands.push_back(debug_command());
  commands.push_back(draw_command());
  commands.push_back(schedule_command());
  commands.push_back(bench_command());
  commands.push_back(tune_command());
  commands.push_back(fmt_command());
  commands.push_back(learn_command());
  commands.push_back(serve_command());
  commands.push_back(grade_command());
  commands.push_back(grade_class_command());
  commands.push_back(exercises_command());
  commands.push_back(stage_command());
  commands.push_back(pack_command());
  commands.push_back(handout_command());
  commands.push_back(site_command());
  commands.push_back(family_command());
  commands.push_back(new_command());
  commands.push_back(lsp_command());
  commands.push_back(completions_command());
  return commands;
}

}  // namespace uir
