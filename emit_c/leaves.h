// Sparse buffers in C and CUDA. A leaf is a pointer, which is found once and serves all the elements in it.
#pragma once

#include "emit_c/code.h"
#include "verifier/analysis.h"

namespace uir {

class Printer;

// The name of the buffer's uir_layout. It also brings in the code that every sparse buffer needs.
std::string layout_name(Prelude& prelude, const Analysis& analysis, Id buffer);

// For a lookup or an activate, an origin, and a deactivate.
void print_leaf(Printer& printer, Id leaf);
void print_origin(Printer& printer, Id origin);
void print_deactivate(Printer& printer, Id store);

// Finds the leaf of a load or a store again, if a store since it was found may have made that pointer wrong.
void refresh_leaf(Printer& printer, Id access);

// What a store must test: it makes the leaf active, and is false if there is no memory for that.
std::string activation_test(Printer& printer, Id store);

// The functions that make, free, fill and list each sparse param: their definitions, or else their
// declarations.
std::string handle_functions(Prelude& prelude, const Analysis& analysis, const std::string& function,
                             bool defines);

}  // namespace uir
