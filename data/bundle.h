// Files that hold many tensors by name: NumPy's .npz, and .safetensors. Only what is asked for is read.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "uir/tensor.h"

namespace uir {

// For each name, what reads its tensor.
using Bundle = std::map<std::string, std::function<Tensor()>>;

// Nothing if the path is no regular file of either kind.
std::optional<Bundle> open_bundle(const std::string& path);

// The tensor for a param: that of its name, or else the one whose dots and slashes, as underscores, spell it.
std::optional<std::string> name_for(const Bundle& bundle, const std::string& param);

// "it has a, b and c"
std::string names_text(const Bundle& bundle);

}  // namespace uir
