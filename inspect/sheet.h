// The review sheet that `uirc explain` prints, as text and as JSON.
#pragma once

#include "inspect/contributors.h"
#include "inspect/loop_facts.h"
#include "inspect/values.h"
#include "passes/schedule/schedule.h"

namespace uir {

struct Comparison {
  std::string other;  // the other program's name
  std::optional<Element> differing = {};
  Contributors here = {};  // of that element
  Contributors there = {};
};

struct Sheet {
  const Analysis& analysis;
  std::vector<ValueFacts> values;
  LoopFacts loops;
  std::vector<Estimate> estimates = {};  // of -O
  std::vector<std::pair<Element, Contributors>> elements = {};
  std::optional<Comparison> comparison = {};

  std::string name(Element element) const;
};

std::string contributors_text(const Analysis& analysis, Element output, const Contributors& contributors);
std::string sheet_text(const Sheet& sheet);
std::string sheet_json(const Sheet& sheet);

}  // namespace uir
