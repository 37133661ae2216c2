// Stands in for what a browser cannot have. Each function says so, and none makes up a result.
#include "course/judges/judge.h"
#include "course/judges/rehearsal.h"
#include "course/stages/stage.h"
#include "data/bundle.h"
#include "data/image.h"
#include "lab/routes/routes.h"
#include "system/child.h"
#include "uir/error.h"

namespace uir {
namespace {

Error needs(std::string_view what, std::string_view tool) {
  return limit_error("{} needs {}, which a browser lacks", what, tool);
}

}  // namespace

std::unique_ptr<Judge> c_judge(const Exercise& /*exercise*/, uint64_t /*seed*/) {
  throw needs("this exercise", "a C compiler");
}

std::unique_ptr<Judge> stage_judge(const Exercise& /*exercise*/, uint64_t /*seed*/) {
  throw needs("this exercise", "a compiler or Python");
}

std::span<const Stage> all_stages() { return {}; }

const Stage* stage_named(std::string_view /*name*/) { return nullptr; }

int wait_for(pid_t /*process*/) { throw needs("waiting", "a second process"); }

std::unique_ptr<Judge> builder_judge(const Exercise& exercise, uint64_t seed) {
  return stage_judge(exercise, seed);
}

Json serve::race_route(const Json& /*request*/) { throw needs("timing", "a C compiler"); }

// There is no process to rehearse in. The page ends a worker that takes too long.
std::string rehearse(const std::function<void()>& /*work*/, RehearsalLimits /*limits*/) { return ""; }

// The page has the browser decode a photograph and turn it upright, and sends a plain PNG.
Image decode_jpeg(std::string_view /*bytes*/) { throw needs("this image", "libjpeg"); }

Image upright(Image stored, std::string_view exif) {
  if (!exif.empty()) throw needs("this image", "libexif");
  return stored;
}

// No route reads a tensor from a file.
std::optional<Bundle> open_bundle(const std::string& /*path*/) { throw needs("a bundle", "libarchive"); }

}  // namespace uir
