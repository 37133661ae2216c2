#include "inspect/replay/debugger.h"

#include <algorithm>
#include <charconv>

#include "inspect/replay/outputs.h"
#include "inspect/sheet.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr uint32_t kListedLines = 6;  // on each side

int64_t whole_number(const std::string& text) {
  StepNumber number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw input_error("a whole number from 0 to {} is needed, but '{}' is not one", UINT32_MAX,
                      excerpt(text));
  return number;
}

int64_t count_of_steps(const std::string& text) { return text.empty() ? 1 : whole_number(text); }

}  // namespace

Debugger::Debugger(const Recording& recording, const Source& source)
    : recording_(recording), narration_(recording, source) {}

std::span<const Debugger::Verb> Debugger::verbs() {
  using Text = const std::string&;
  static const std::vector<Verb> all = {
      {"step", "s", "[N]", "Go forwards one step, or N",
       [](Debugger& d, Text count) { return d.move_by(count_of_steps(count)); }},
      {"back", "u", "[N]", "Go backwards one step, or N",
       [](Debugger& d, Text count) { return d.move_by(-count_of_steps(count)); }},
      {"next", "n", "", "Go forwards to the next store", [](Debugger& d, Text) { return d.next_store(); }},
      {"over", "o", "", "Go forwards one step, and through any call to its result",
       [](Debugger& d, Text) { return d.over_calls(); }},
      {"continue", "c", "", "Go forwards to a breakpoint", [](Debugger& d, Text) { return d.run(1); }},
      {"reverse", "r", "", "Go backwards to a breakpoint", [](Debugger& d, Text) { return d.run(-1); }},
      {"goto", "g", "N|start|end", "Go to a step", [](Debugger& d, Text where) { return d.go_to(where); }},
      {"break", "b", "[WHERE]", "Stop at 12, %v, y[2] or read x[2], perhaps if i=3; alone, list them",
       [](Debugger& d, Text where) { return d.add_breakpoint(where); }},
      {"delete", "d", "[N]", "Delete a breakpoint, or all",
       [](Debugger& d, Text number) { return d.delete_breakpoint(number); }},
      {"print", "p", "NAME[INDEX]", "Show a value or a buffer, or a part of one",
       [](Debugger& d, Text what) { return d.print(what); }},
      {"list", "l", "[N]", "Show N lines on each side, with their values so far",
       [](Debugger& d, Text reach) {
         return d.narration_.listing(d.step_, reach.empty() ? kListedLines : whole_number(reach));
       }},
      {"where", "", "", "Show this step again", [](Debugger& d, Text) { return d.narration_.step(d.step_); }},
      {"window", "", "", "List the reads that make the current output, and which are masked",
       [](Debugger& d, Text) { return d.narration_.window(d.step_); }},
      {"who", "", "ELEMENT", "Say which step last wrote an element",
       [](Debugger& d, Text what) { return d.narration_.writer(d.buffer_element(what), d.step_); }},
      {"contributors", "", "ELEMENT", "List the inputs that an output is made from, by the end of the run",
       [](Debugger& d, Text what) { return d.contributors(what); }},
      {"help", "h", "", "Show this list", [](Debugger&, Text) { return help(); }},
      {"quit", "q", "", "Leave",
       [](Debugger& d, Text) {
         d.has_quit_ = true;
         return std::string();
       }},
  };
  return all;
}

std::string Debugger::help() {
  std::vector<std::vector<std::string>> rows;
  for (const Verb& verb : verbs()) {
    rows.push_back({std::string(verb.short_name), fmt::format("{} {}", verb.name, verb.argument),
                    std::string(verb.help)});
  }
  return table_text(rows);
}

std::string Debugger::obey(const std::string& line) {
  const std::string_view text = trim(std::string_view(line).substr(0, line.find('#')));
  if (text.empty()) return "";
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  const std::string argument(trim(text.substr(word.size())));
  std::vector<std::string_view> names;
  for (const Verb& verb : verbs()) {
    names.push_back(verb.name);
    if (word != verb.name && word != verb.short_name) continue;
    if (verb.argument.empty() && !argument.empty()) throw input_error("{} takes nothing after it", verb.name);
    if (argument.empty() && !verb.argument.empty() && verb.argument[0] != '[')
      throw input_error("{0} needs more: {0} {1}", verb.name, verb.argument);
    return verb.action(*this, argument);
  }
  throw input_error("there is no command '{}'; {}", excerpt(word),
                    did_you_mean(word, names).value_or("help lists them"));
}

std::vector<std::string> Debugger::completions(const std::string& start, bool is_command) const {
  std::vector<std::string> words;
  if (is_command) {
    for (const Verb& verb : verbs()) words.emplace_back(verb.name);
  } else {
    for (const Id id : recording_.analysis.program.ids()) words.push_back(recording_.analysis[id].name);
  }
  std::erase_if(words, [&](const std::string& word) { return word.empty() || !word.starts_with(start); });
  return words;
}

std::string Debugger::move_to(StepNumber step) {
  step_ = step;
  std::string text = narration_.step(step);
  if (step < recording_.last_step()) return text;
  return text + (recording_.is_complete ? "The run ends here.\n"
                                        : "The recording ends here, but the run does not.\n");
}

std::string Debugger::move_by(int64_t steps) {
  return move_to(static_cast<StepNumber>(std::clamp<int64_t>(step_ + steps, 0, recording_.last_step())));
}

std::string Debugger::go_to(const std::string& where) {
  const int64_t step = where == "start" ? 0 : where == "end" ? recording_.last_step() : whole_number(where);
  if (step > recording_.last_step())
    throw input_error("there is no step {}; the last is {}", step, recording_.last_step());
  return move_to(static_cast<StepNumber>(step));
}

std::string Debugger::next_store() {
  StepNumber step = step_;
  while (step < recording_.last_step()) {
    if (recording_.analysis[recording_.statement_at(++step)].op == Op::Store) break;
  }
  return move_to(step);
}

std::string Debugger::over_calls() {
  const auto depth_at = [&](StepNumber step) {
    return step == 0 ? 0 : recording_.analysis[recording_.statement_at(step)].depth_of_name();
  };
  StepNumber step = step_;
  while (step < recording_.last_step() && depth_at(++step) > depth_at(step_)) continue;
  return move_to(step);
}

std::string Debugger::run(int direction) {
  const StepNumber end = direction > 0 ? recording_.last_step() : 0;
  for (StepNumber step = step_; step != end;) {
    step += direction;
    for (const auto& [number, breakpoint] : breakpoints_) {
      if (breakpoint.stops_at(step)) return fmt::format("Breakpoint {}, {}", number, move_to(step));
    }
  }
  return move_to(end);
}

std::string Debugger::add_breakpoint(const std::string& text) {
  const auto describe = [&](int64_t number) {
    const Breakpoint& breakpoint = breakpoints_.at(number);
    int64_t stops = 0;
    for (StepNumber step = 1; step <= recording_.last_step(); step++)
      stops += breakpoint.stops_at(step) ? 1 : 0;
    return fmt::format("Breakpoint {}: {} ({} in the run)\n", number, printable(breakpoint.text()),
                       counted(stops, "stop"));
  };
  if (!text.empty()) {
    breakpoints_.emplace(breakpoints_made_ + 1, Breakpoint(recording_, text));
    return describe(++breakpoints_made_);
  }
  std::string list;
  for (const auto& entry : breakpoints_) list += describe(entry.first);
  return list.empty() ? "There are no breakpoints.\n" : list;
}

std::string Debugger::delete_breakpoint(const std::string& number) {
  if (number.empty()) {
    breakpoints_.clear();
  } else if (breakpoints_.erase(whole_number(number)) == 0) {
    throw input_error("there is no breakpoint {}", number);
  }
  return "";
}

std::string Debugger::print(const std::string& text) const {
  const Analysis& analysis = recording_.analysis;
  const Selection selection = Selection::parse(analysis, text);
  if (analysis.facts[selection.first.id].category == Category::Effect)
    throw input_error("{} is an effect, which has no value", analysis.program.spelling(selection.first.id));
  return narration_.contents(selection.first, selection.shape, printable(text), step_);
}

Spot Debugger::buffer_element(const std::string& text) const {
  const Analysis& analysis = recording_.analysis;
  const Selection selection = Selection::parse(analysis, text);
  const Fact& fact = analysis.facts[selection.first.id];
  if (fact.category != Category::View || !selection.shape.empty())
    throw input_error("one element of a buffer is needed, as in y[2], but {} is not one", excerpt(text));
  const std::optional<Word> position = recording_.value_at(selection.first, step_);
  if (!position) throw input_error("it is not known at this step where {} points", excerpt(text));
  return {fact.buffer, static_cast<int64_t>(*position)};
}

std::string Debugger::contributors(const std::string& text) const {
  const Analysis& analysis = recording_.analysis;
  const Element output = output_of(recording_, buffer_element(text));
  return contributors_text(analysis, output, contributors_in(recording_, output));
}

}  // namespace uir
