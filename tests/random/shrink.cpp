// Each change is made blindly, on the text. The verifier weeds out those that make no sense.
#include "tests/random/shrink.h"

#include <regex>
#include <set>

#include "text/strings.h"

namespace uir::testing {
namespace {

using Words = std::vector<std::string>;  // of a statement: the name, "=", the op, and the rest
using Lines = std::vector<Words>;

Lines lines_of(const std::string& text) {
  Lines lines;
  for (const std::string_view line : split(text, '\n')) {
    Words words;
    for (const std::string_view word : split(line, ' ')) {
      if (!word.empty()) words.emplace_back(word);
    }
    if (!words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

std::string text_of(const Lines& lines) {
  std::string text;
  int slot = 0;
  for (Words words : lines) {
    if (words.size() > 3 && words[2] == "param") words[3] = "slot=" + std::to_string(slot++);
    text += join(words, " ") + "\n";
  }
  return text;
}

Lines bypassed(Lines lines, size_t line, const std::string& by) {
  const std::string name = lines[line][0];
  lines.erase(lines.begin() + static_cast<int64_t>(line));
  for (Words& words : lines) std::ranges::replace(words, name, by);
  return lines;
}

// Without a line and what depends on it. A group or an after only loses an operand, while it has others.
Lines without(const Lines& lines, size_t line) {
  std::set<std::string> gone = {lines[line][0]};
  const auto is_gone = [&](const std::string& word) { return gone.contains(word); };
  Lines kept;
  for (Words words : lines) {
    if (!is_gone(words[0]) && (words[2] == "group" || (words[2] == "after" && !is_gone(words[3])))) {
      std::erase_if(words, is_gone);
      if (words.size() == 3) gone.insert(words[0]);
    }
    if (words[2] == "end" && is_gone(words[3])) gone.insert(words[4]);
    std::ranges::any_of(words, is_gone) ? static_cast<void>(gone.insert(words[0])) : kept.push_back(words);
  }
  for (size_t k = 0; k < kept.size(); k++) {
    if (is_gone(kept[k][0])) return without(kept, k);  // a range that has lost its end
    if (kept[k][2] == "after" && kept[k].size() == 4) kept = bypassed(kept, k, kept[k][3]), k--;
  }
  return kept;
}

// Without a loop, but with its body, which runs with a counter of 0.
Lines unlooped(Lines lines, size_t range) {
  const std::string counter = lines[range][0];
  lines[range] = {counter, "=", "const", "0"};
  for (size_t k = lines.size(); k-- > range;) {
    if (lines[k][2] == "after" || lines[k][2] == "alloc") std::erase(lines[k], counter);
    if ((lines[k][2] == "end" && lines[k][4] == counter) || (lines[k][2] == "after" && lines[k].size() == 4))
      lines = bypassed(lines, k, lines[k][3]);
  }
  return lines;
}

std::vector<std::string> smaller_at(const Lines& lines, size_t line) {
  std::vector<std::string> texts = {text_of(without(lines, line))};
  if (lines[line][2] == "range") texts.push_back(text_of(unlooped(lines, line)));
  for (size_t k = 3; k < lines[line].size(); k++) {
    if (lines[line][k].starts_with('%')) texts.push_back(text_of(bypassed(lines, line, lines[line][k])));
  }
  if (lines[line][2] == "size") texts.push_back(text_of(bypassed(lines, line, lines[line][3])));
  for (const char* literal : {"0", "1", "true"}) texts.push_back(text_of(bypassed(lines, line, literal)));
  return texts;
}

// An extent stands in many places, and its last index in many more, so they are lowered together.
std::vector<std::string> with_lower_numbers(const std::string& text) {
  static const std::regex number(R"(([ \[])(\d{1,9})(?=[ ,\]\n]))");
  std::set<int, std::greater<>> extents;
  for (std::sregex_iterator match(text.begin(), text.end(), number); match != std::sregex_iterator(); ++match)
    extents.insert(std::stoi((*match)[2]));
  const auto replaced = [](const std::string& in, int from, int to) {
    return std::regex_replace(in, std::regex(R"(([ \[]))" + std::to_string(from) + R"((?=[ ,\]\n]))"),
                              "$01" + std::to_string(to));
  };
  std::vector<std::string> texts;
  for (const int extent : extents) {
    for (const int lower : std::set{1, extent / 2, extent - 1}) {
      if (lower < 1 || lower >= extent) continue;
      texts.push_back(replaced(replaced(text, extent - 1, lower - 1), extent, lower));
      texts.push_back(replaced(text, extent, lower));
    }
  }
  return texts;
}

// The statements at the top level, and the rest: `use` and the functions.
std::pair<std::string, std::string> statements_and_rest(const std::string& text) {
  std::pair<std::string, std::string> parts;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) (line.starts_with('%') ? parts.first : parts.second).append(line) += '\n';
  }
  return parts;
}

}  // namespace

Trial shrunk(Trial trial, const std::function<bool(const Trial&)>& still_fails) {
  bool changed = true;
  std::string functions;
  std::tie(trial.program, functions) = statements_and_rest(trial.program);
  const auto whole = [&](const Trial& part) {
    return Trial{part.seed, functions + part.program, part.schedule};
  };
  const auto adopt = [&](const Trial& smaller) {
    if (!is_accepted(whole(smaller).program) || !still_fails(whole(smaller))) return false;
    trial = smaller;
    return changed = true;
  };
  const auto adopt_one = [&](const std::vector<std::string>& programs) {
    return std::ranges::any_of(programs, [&](const std::string& program) {
      return adopt({trial.seed, program, trial.schedule});
    });
  };
  while (std::exchange(changed, false)) {
    for (size_t line = lines_of(trial.schedule).size(); line-- > 1;) {
      Lines directives = lines_of(trial.schedule);
      directives.erase(directives.begin() + static_cast<int64_t>(line));
      adopt({trial.seed, trial.program, text_of(directives)});
    }
    for (size_t line = lines_of(trial.program).size(); line-- > 0;) {
      if (const Lines lines = lines_of(trial.program); line < lines.size())
        adopt_one(smaller_at(lines, line));
    }
    while (adopt_one(with_lower_numbers(trial.program))) continue;
  }
  return is_accepted(trial.program) ? trial : whole(trial);
}

}  // namespace uir::testing
