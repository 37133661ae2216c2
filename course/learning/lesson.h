// A lesson, as read from its Markdown file. docs/lab.md describes the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace uir {

struct Question {
  std::string ask;
  std::string answer;
  std::vector<std::string> choices;
  std::string hint;
  std::string why;

  // A choice may be given by its letter. Spacing, case and the spelling of numbers do not matter.
  bool accepts(std::string_view reply) const;

  // A sentence on how to write a reply that is not accepted. Empty if its form is right.
  std::string advice_on(std::string_view reply) const;

  // What the terminal says of a reply that is not accepted.
  std::string response_to(std::string_view reply) const;
};

// A lesson is prose, with fenced blocks in between.
struct LessonPart {
  enum class Kind : uint8_t { Prose, Block, Question };

  Kind kind;
  std::string text;           // Markdown, or what stands between the fences
  std::string language = {};  // of a block
  std::string file = {};      // the name that a block gives itself in its first comment, if any
  size_t question = 0;        // its place among the lesson's questions
};

struct Lesson {
  std::filesystem::path file;
  std::string id;  // the file's name without its number, so that progress outlives a renumbering
  int number = 0;
  int week = 0;
  std::string title = {};
  std::string subject = {};  // of the week, in its first lesson
  std::vector<std::string> exercises = {};
  std::vector<LessonPart> parts = {};
  std::vector<Question> questions = {};
};

Lesson read_lesson(const std::filesystem::path& file);

// The files NN-id.md of a folder, in order.
std::vector<Lesson> read_lessons(const std::filesystem::path& folder);

// By its number or its id.
const Lesson& find_lesson(const std::vector<Lesson>& lessons, const std::string& name);

}  // namespace uir
