// A tensor from a literal or a file of any known kind, and a tensor as a file.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "uir/tensor.h"

namespace uir {

// A param as it is declared, before any input has set a size.
struct Wanted {
  DType dtype;
  Shape shape;
  std::vector<bool> adjustable;  // the axes that are a size
  bool fixed = false;            // no size can change its shape
};

struct Data {
  Tensor tensor;
  bool flat;                         // has no shape of its own, and fills any with as many elements
  std::optional<Tensor> table = {};  // of a sparse param, whose last column is what `tensor` holds
};

// A file is known by its contents, and not by its name. After "indices:", it is an image of labels.
// FILE:NAME is one tensor of a bundle, and FILE alone its only one, or the one that is named for the param.
Data read_data(const std::string& source, const Wanted& wanted, const std::string& param = {});

// The same in two steps, for a source that is tried in several ways but may be a pipe. A call uses up the
// bytes, so copy it for each.
using OpenData = std::function<Data(const Wanted&)>;
OpenData open_data(const std::string& source, const Wanted& wanted, const std::string& param);

// For each of these params that a bundle has a tensor for, the source that names it.
std::map<std::string, std::string> sources_in_bundle(const std::string& path,
                                                     const std::vector<std::string>& params);

Data decode_data(std::string bytes, const std::string& extension, const Wanted& wanted);

// Throws unless the path's extension names a format that can hold a tensor of this shape.
void check_output_format(const std::string& path, const Shape& shape);
std::string encode_data(const std::string& path, const Tensor& tensor);

}  // namespace uir
