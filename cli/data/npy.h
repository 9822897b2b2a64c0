#pragma once

// NumPy's file format for one array, versions 1 to 3.

#include <cli/data/array.h>

#include <string>

namespace torch_compat {

// Takes both byte orders and both memory orders. Throws a Failure whose message
// goes on from the file's name: "is cut off: ...".
Array parseNpy(const std::string& file);

std::string serializeNpy(const Array& array);

} // namespace torch_compat
