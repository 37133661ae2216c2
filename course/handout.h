// What a student is given of an exercise: enough to check the visible cases, and nothing to copy from.
#pragma once

#include "course/exercise.h"
#include "course/folder.h"

namespace uir {

// It holds no solution, reference, mistake or hidden case. It has a manifest only if something can be checked
// without those, which a sheet of answers cannot.
Files handout_of(const Exercise& exercise);

// One that can check nothing, but has a manifest by which the lab can show it.
Files unchecked_handout(const Exercise& exercise);

}  // namespace uir
