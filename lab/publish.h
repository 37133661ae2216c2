// Puts a course into the static site that ./dev site builds. docs/site.md describes the files.
#pragma once

#include <set>

#include "course/class/homework.h"
#include "course/folder.h"
#include "course/learning/lesson.h"

namespace uir::serve {

class PublishedCourse {
 public:
  // Starts from what the site has. Throws if the folder is no site.
  explicit PublishedCourse(std::filesystem::path folder);

  bool exists() const;
  void clear();

  // All the lessons and exercises in the folder, with the solutions that grading in a browser needs.
  void add_whole(const std::filesystem::path& data);

  // With its pictures, and in place of any lesson of that id.
  void add_lesson(const std::filesystem::path& file);

  // Only as handouts, and in place of any exercises of those ids. A file of homework also gets a page.
  // Gives notes for its author.
  std::vector<std::string> add_handouts(const Homework& homework);

  // Changes all the site's files, or none. Gives the number of lessons. It sets site(), so call it only once.
  size_t write();

 private:
  std::vector<Lesson> lessons() const;
  void remove_lesson(const std::string& id);
  void add_exercise(const std::string& id, const Files& files);
  void add_page(const std::string& id, const std::string& title, const std::string& text,
                const std::vector<std::string>& exercises);
  void require_outside(const std::filesystem::path& source) const;
  void list_loose_handouts();
  void number_pages();
  Files previews() const;

  std::filesystem::path folder_;
  TemporaryFolder scratch_;
  std::filesystem::path course_;     // unpacked, in scratch_
  Files pictures_;                   // new ones, by their paths in the site
  std::set<std::string> old_files_;  // that belong to the lessons which it had at first
};

}  // namespace uir::serve
