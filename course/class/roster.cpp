#include "course/class/roster.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "course/class/matching.h"
#include "runtime/files/io.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

// What a path says.
struct Owner {
  std::string name;
  std::string rest;
  std::string id = {};
  bool is_late = false;
  uint64_t upload = 0;
};

bool is_id_number(std::string_view text) {
  return !text.empty() && text.size() < 20 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string top_of(const std::string& path) { return path.substr(0, path.find('/')); }

// name_[LATE_]user_attachment_original, or name_[LATE_]user_text.html for what was typed into the page. Both
// names may hold underscores and numbers, so the first two numbers in a row are the ids.
std::optional<Owner> canvas_owner(const std::string& path) {
  const std::string top = top_of(path);
  const std::vector<std::string_view> words = split(top, '_');
  for (size_t k = 1; k + 1 < words.size(); k++) {
    const bool is_typed =
        k + 2 == words.size() && (words[k + 1] == "text.html" || words[k + 1] == "link.html");
    if (!is_id_number(words[k]) || !(is_typed || (k + 2 < words.size() && is_id_number(words[k + 1]))))
      continue;
    const bool is_late = k > 1 && words[k - 1] == "LATE";
    Owner owner = {top.substr(0, words[is_late ? k - 1 : k].data() - top.data() - 1),
                   path.substr(words[is_typed ? k + 1 : k + 2].data() - top.data()), std::string(words[k]),
                   is_late};
    std::from_chars(words[k + 1].data(), words[k + 1].data() + words[k + 1].size(), owner.upload);
    return owner;
  }
  return std::nullopt;
}

// Full Name_id_assignsubmission_file, and then "/", "_/" or "_" before the file. Other words than "file"
// occur.
std::optional<Owner> moodle_owner(const std::string& path) {
  constexpr std::string_view kMark = "_assignsubmission_";
  const size_t mark = top_of(path).find(kMark);
  if (mark == std::string::npos || mark == 0) return std::nullopt;
  const size_t before = path.rfind('_', mark - 1);
  if (before == std::string::npos) return std::nullopt;
  const std::string id = path.substr(before + 1, mark - before - 1);
  if (!is_id_number(id)) return std::nullopt;
  const size_t end = path.find_first_of("_/", mark + kMark.size());
  std::string rest = end == std::string::npos ? "" : path.substr(end + 1);
  if (rest.starts_with('/')) rest.erase(0, 1);
  return Owner{path.substr(0, before), rest, id};
}

// A folder has its student's name. So has a file or a zip, once an exercise's name is taken from either end.
Owner owner_by_hand(const std::string& path, const std::vector<std::string>& exercise_names) {
  const std::string top = top_of(path);
  if (top != path && extension_of(top) != ".zip") return {top, path.substr(top.size() + 1)};
  const std::string stem = std::filesystem::path(without_added_txt(top)).stem();
  const std::string lower = ascii_lower(stem);
  const auto is_joint = [](char c) { return c == '_' || c == '-' || c == ' ' || c == '.'; };
  std::string name = stem;
  for (const std::string& exercise_name : exercise_names) {
    const std::string wanted = ascii_lower(exercise_name);
    const auto is_alike = [&](char a, char b) { return a == b || (is_joint(a) && is_joint(b)); };
    for (size_t at = 0; at + wanted.size() <= lower.size(); at++) {
      const size_t end = at + wanted.size();
      if (!std::equal(wanted.begin(), wanted.end(), lower.begin() + at, is_alike)) continue;
      if ((at > 0 && !is_joint(lower[at - 1])) || (end < lower.size() && !is_joint(lower[end]))) continue;
      std::string rest = at > 0 ? stem.substr(0, at) : stem.substr(end);
      while (!rest.empty() && is_joint(rest.back())) rest.pop_back();
      while (!rest.empty() && is_joint(rest.front())) rest.erase(0, 1);
      if (!rest.empty() && rest.size() < name.size()) name = rest;
    }
  }
  return {name, path};
}

std::set<std::string> tops_of(const std::vector<HandedFile>& files) {
  std::set<std::string> tops;
  for (const HandedFile& file : files) tops.insert(top_of(file.path));
  return tops;
}

// The one that most names follow, so that a stray file changes nothing.
Roster::Layout layout_of(const std::vector<HandedFile>& files) {
  const std::set<std::string> tops = tops_of(files);
  const auto most_follow = [&](auto owner_of) {
    return 2 * std::ranges::count_if(tops,
                                     [&](const std::string& top) { return owner_of(top).has_value(); }) >=
           std::ssize(tops);
  };
  return most_follow(moodle_owner)   ? Roster::Layout::Moodle
         : most_follow(canvas_owner) ? Roster::Layout::Canvas
                                     : Roster::Layout::ByHand;
}

// Zipping a folder, or unpacking a download, leaves one folder around the whole class.
void unwrap_class(std::vector<HandedFile>& files, bool is_zip) {
  const std::string top = top_of(files[0].path);
  if (layout_of(files) != Roster::Layout::ByHand || extension_of(top) == ".zip") return;
  std::vector<HandedFile> inside;
  for (const HandedFile& file : files) {
    if (!file.path.starts_with(top + "/")) return;
    if (file.path.size() > top.size() + 1) inside.push_back({file.path.substr(top.size() + 1)});
  }
  if (inside.empty() || (!is_zip && layout_of(inside) == Roster::Layout::ByHand)) return;
  for (HandedFile& file : files) file.path.erase(0, top.size() + 1);
  std::erase_if(files, [](const HandedFile& file) { return file.path.empty(); });
}

}  // namespace

Roster read_roster(const std::filesystem::path& folder_or_zip,
                   const std::vector<std::string>& exercise_names) {
  std::vector<HandedFile> files = read_handed_in(folder_or_zip);
  if (files.empty()) throw input_error("{} holds no submissions", folder_or_zip.string());
  unwrap_class(files, !std::filesystem::is_directory(folder_or_zip));
  Roster roster = {layout_of(files)};
  std::map<std::pair<std::string, std::string>, Student> students;  // by id, or by name if there is none
  for (HandedFile& file : files) {
    const std::optional<Owner> known = roster.layout == Roster::Layout::Moodle   ? moodle_owner(file.path)
                                       : roster.layout == Roster::Layout::Canvas ? canvas_owner(file.path)
                                                                                 : std::nullopt;
    const Owner owner = known ? *known : owner_by_hand(file.path, exercise_names);
    Student& student = students[{owner.id, known ? "" : owner.name}];
    student.name = owner.name;
    student.id = owner.id;
    student.is_late |= owner.is_late;
    if (owner.rest.starts_with("._")) continue;  // litter that was uploaded, and so was given a prefix
    if (owner.rest.empty() && file.is_archive) {
      student.files.push_back(std::move(file));  // the student's whole folder cannot be read
      continue;
    }
    file.path = owner.rest;
    file.upload = owner.upload;
    student.files.push_back(std::move(file));
  }
  for (auto& entry : students) roster.students.push_back(std::move(entry.second));
  std::ranges::stable_sort(roster.students, {},
                           [](const Student& student) { return ascii_lower(student.name); });
  return roster;
}

}  // namespace uir
