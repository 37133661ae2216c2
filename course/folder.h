// A program of several files as one Source, so that it is graded, compared and journalled like any other.
#pragma once

#include <filesystem>
#include <map>

#include "uir/program.h"

namespace uir {

// Contents, by relative path.
using Files = std::map<std::string, std::string>;

inline constexpr size_t kMostProgramFolderBytes = size_t{1} << 20;

// The files from which a program starts. The first that is there decides.
inline constexpr std::array<std::string_view, 4> kEntryFiles = {"run", "main.cpp", "main.c", "main.py"};

// Whether it names a file in or below the folder that it is relative to.
bool stays_inside(const std::filesystem::path& path);

Source folder_source(const std::string& name, const Files& files);

// A single file becomes the entry for its extension; or `run`, if it starts with #!; or else "main" with the
// usual extension.
Files files_in(const Source& source, const std::string& usual_extension);

// Without hidden files, zips and what Python leaves behind.
Files read_folder(const std::filesystem::path& folder);

// All of them, or none.
void write_folder(const std::filesystem::path& folder, const Files& files);

// Throws unless there is nothing there, or an empty folder.
void require_unused(const std::filesystem::path& folder);

}  // namespace uir
