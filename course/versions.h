// Tells a file's versions apart, and keeps one beside another, so that no user's text is written over.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace uir {

// The same on every machine and in every release, so they may be stored.
uint64_t seed_from(std::string_view text);
std::string lasting_digest(std::string_view text);

// A broken link counts too.
bool is_there(const std::filesystem::path& path);
void make_folder(const std::filesystem::path& folder);

// name.TAG-1.uir and those after it, up to the first that is not there.
std::vector<std::filesystem::path> versions_beside(const std::filesystem::path& file, const std::string& tag);

// name.TAG-1.uir, or the first after it that is free or that holds `same`.
std::filesystem::path name_beside(const std::filesystem::path& file, const std::string& tag,
                                  const std::string* same = nullptr);

// Gives the place. The caller holds a lock, so that two cannot pick one name.
std::filesystem::path write_beside(const std::filesystem::path& file, const std::string& tag,
                                   const std::string& bytes);

}  // namespace uir
