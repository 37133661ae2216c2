// The uir library: build a program or parse one, run passes on it, and compile it to a kernel.
//
// Its names live in uir::v1, and this header makes them visible as uir::Program, uir::Builder and so on.
#pragma once

#include "uir/v1/builder.h"
#include "uir/v1/kernel.h"
#include "uir/v1/passes.h"
#include "uir/v1/program.h"

namespace uir {
using namespace v1;
}
