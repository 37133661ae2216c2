"""An outside project gets the library through FetchContent, from a git URL of the working tree."""
import re
import shutil
import unittest
from pathlib import Path

from outside import ROOT, OutsideTest

PARENT = """
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(BUILD_SHARED_LIBS ON)

function(list_settings file)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(CMAKE_(CXX|BUILD|INSTALL|PROJECT|EXPORT|UNITY|POSITION)|CPACK|BUILD)_")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    file(APPEND ${CMAKE_BINARY_DIR}/${file} "${name}=${${name}}\\n")
  endforeach()
endfunction()

include(FetchContent)
FetchContent_Declare(uir GIT_REPOSITORY ${URL} GIT_TAG main)
list_settings(before.txt)
FetchContent_MakeAvailable(uir)
list_settings(after.txt)

get_directory_property(targets DIRECTORY ${uir_SOURCE_DIR} BUILDSYSTEM_TARGETS)
file(WRITE ${CMAKE_BINARY_DIR}/targets.txt "${targets}")
add_executable(padded_conv padded_conv.cpp)
target_link_libraries(padded_conv PRIVATE uir::uir)
"""

OTHER_HEADERS = re.compile(r"/(nlohmann|dtl|CLI|toml\+\+)/|/(png|jpeglib|archive|seccomp|md4c)\.h")


class Fetched(OutsideTest):
    @unittest.skipUnless((ROOT / ".git").exists(), "this is no git checkout")
    def test_it_builds_the_library_alone_and_leaves_the_parents_settings(self):
        Path("parent").mkdir()
        Path("parent/CMakeLists.txt").write_text(PARENT)
        shutil.copy(ROOT / "examples/library/padded_conv.cpp", "parent")
        # With no build type, it is not optimized. That and Clang make for the shortest build.
        build = self.check_convolution("parent", f"-DURL={self.commit_working_tree()}",
                                       "-DCMAKE_CXX_COMPILER=clang++")

        self.assertEqual((build / "after.txt").read_text(), (build / "before.txt").read_text())
        self.assertEqual({"uirc", "uirc_course", "uirc_lab", "unit_tests"} &
                         set((build / "targets.txt").read_text().split(";")), set())
        self.assertFalse((build / "compile_commands.json").exists())
        self.assertNotIn("file(INSTALL", (build / "_deps/uir-build/cmake_install.cmake").read_text())

        cache = (build / "CMakeCache.txt").read_text()
        self.assertEqual(set(re.findall(r"^(\w+)_DIR:PATH=", cache, re.MULTILINE)),
                         {"FETCHCONTENT_BASE", "fmt", "utf8cpp", "Boost", "Boost_INCLUDE", "boost_context",
                          "boost_headers"})
        self.assertEqual(re.findall(r"^__pkg_config_checked_(\w+)", cache, re.MULTILINE), ["ISL"])
        headers = self.call("ninja", "-C", build, "-t", "deps").stdout
        self.assertIn("/isl/", headers)
        self.assertIsNone(OTHER_HEADERS.search(headers))


if __name__ == "__main__":
    unittest.main()
