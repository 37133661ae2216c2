// A sparse param as compiled code takes it: the uir_sparse of emit_c/embedded/sparse.h.
#pragma once

#include "uir/tensor.h"

namespace uir {

using Handle = std::shared_ptr<void>;

// With the leaves that a sparse tensor has.
Handle handle_for(const Tensor& tensor);

bool has_layout_of(const void* handle, const Tensor& tensor);

// Each replaces the leaves of the other, which has the same layout.
void copy_leaves(const void* handle, Tensor& tensor);
void copy_leaves(const Tensor& tensor, void* handle);

// As the emitted file's functions of those names, but they throw.
void fill_handle(void* handle, int64_t count, const int32_t* coordinates, const void* values);
int64_t list_handle(const void* handle, int64_t room, int32_t* origins, void* elements);

}  // namespace uir
