// A schedule: a list of directives that say how to run a program, and never what it computes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "passes/schedule/verbs.h"
#include "uir/diagnostic.h"

namespace uir {

inline constexpr int kScheduleVersion = 1;
inline constexpr size_t kMostDirectives = 100'000;

struct Directive {
  template <class Verb, class = decltype(Verb::kInfo)>
  Directive(Verb verb, std::optional<Part> part = {})
      : action(std::move(verb)), part(part) {}  // NOLINT(google-explicit-constructor)

  verb::Any action;
  std::optional<Part> part;
  Span where = {};

  // Null if it is another directive.
  template <class Verb>
  const Verb* as() const {
    return std::get_if<Verb>(&action);
  }

  const verb::Info& info() const;
  bool is_about_loops() const { return info().about == verb::Info::Loops; }

  // For what treats all directives alike, in the order in which they are written.
  std::vector<std::string> names() const;
  const std::string& subject() const;  // the first name
  std::vector<int64_t*> numbers();
};

// What -O's model says of a stage.
struct Estimate {
  std::string stage;
  double cycles;  // summed over the cores; 0 for a stage that is inlined
  std::string reason;
};

struct Schedule {
  std::vector<Directive> directives = {};
  std::set<std::string> notes = {};        // for the user, on what -O left undone
  std::vector<std::string> comments = {};  // printed below the version line
  std::vector<Estimate> estimates = {};
};

// Reports each line that it cannot read.
Schedule parse_schedule(const std::string& text, Diagnostics& diagnostics);

std::string schedule_text(const Schedule& schedule);

bool is_directive(std::string_view word);

// How a directive is written, for editors.
struct DirectiveForm {
  struct Option {
    std::string_view key;
    std::span<const std::string_view> words;
  };

  std::string_view name;
  std::string_view form;
  std::vector<Option> options = {};
};

std::vector<DirectiveForm> directive_forms();

}  // namespace uir
