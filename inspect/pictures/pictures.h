// The pictures that `uirc draw` makes, each a whole SVG file.
#pragma once

#include "inspect/loop_facts.h"
#include "inspect/pictures/film.h"
#include "inspect/pictures/svg.h"
#include "inspect/replay/recording.h"

namespace uir {

// The buffers, and which is made from which.
std::string stages_picture(const PictureSubject& subject, const Analysis& analysis, const LoopTree& tree);

// The loops, as boxes within boxes.
std::string loops_picture(const PictureSubject& subject, const LoopFacts& facts);

// Every buffer at the moment when an output element is finished, and what that element is made from. With no
// element given, it is one near the middle of the last output.
std::string access_picture(const PictureSubject& subject, const Film& film, std::optional<Element> element);

// The words that have fields, and the trees of the sparse buffers as the run leaves them.
std::string layout_picture(const PictureSubject& subject, const Recording& recording);

}  // namespace uir
