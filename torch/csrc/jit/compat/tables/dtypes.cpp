#include <torch/csrc/jit/compat/tables/dtypes.h>

namespace torch {
namespace jit {
namespace compat {

const std::vector<Dtype>& allDtypes() {
  static const auto& dtypes = *new std::vector<Dtype>{
      {0, "uint8", "Byte", 1, 1, 'u'},
      {1, "int8", "Char", 1, 2, 'i'},
      {2, "int16", "Short", 2, 3, 'i'},
      {3, "int32", "Int", 4, 4, 'i'},
      {4, "int64", "Long", 8, 5, 'i'},
      {5, "float16", "Half", 2, 6, 'f'},
      {6, "float32", "Float", 4, 7, 'f'},
      {7, "float64", "Double", 8, 8, 'f'},
      {8, "complex32", "ComplexHalf", 4, 9},
      {9, "complex64", "ComplexFloat", 8, 10, 'c'},
      {10, "complex128", "ComplexDouble", 16, 11, 'c'},
      {11, "bool", "Bool", 1, 12, 'b'},
      {12, "qint8"},
      {13, "quint8"},
      {14, "qint32"},
      {15, "bfloat16", "BFloat16", 2, 13},
      {16, "quint4x2"},
      {17, "quint2x4"},
      {18, "bits1x8"},
      {19, "bits2x4"},
      {20, "bits4x2"},
      {21, "bits8"},
      {22, "bits16"},
      {23, "float8_e5m2", "Float8_e5m2", 1, 30},
      {24, "float8_e4m3fn", "Float8_e4m3fn", 1, 29},
      {25, "float8_e5m2fnuz", "Float8_e5m2fnuz", 1, 32},
      {26, "float8_e4m3fnuz", "Float8_e4m3fnuz", 1, 31},
      {27, "uint16", "UInt16", 2, 28},
      {28, "uint32", "UInt32", 4, 34},
      {29, "uint64", "UInt64", 8, 35},
      {30, "uint1"},
      {31, "uint2"},
      {32, "uint3"},
      {33, "uint4"},
      {34, "uint5"},
      {35, "uint6"},
      {36, "uint7"},
      {37, "int1"},
      {38, "int2"},
      {39, "int3"},
      {40, "int4"},
      {41, "int5"},
      {42, "int6"},
      {43, "int7"},
      {44, "float8_e8m0fnu", "Float8_e8m0fnu", 1, 33},
      {45, "float4_e2m1fn_x2"},
      {46, "bcomplex32"},
      {47, "float8_e5m3fnu"},
  };
  return dtypes;
}

const Dtype* findDtype(int64_t number) {
  return static_cast<uint64_t>(number) < allDtypes().size()
      ? &allDtypes()[number]
      : nullptr;
}

const Dtype* findDtype(const std::string& name) {
  for (const Dtype& dtype : allDtypes()) {
    if (name == dtype.name) {
      return &dtype;
    }
  }
  return nullptr;
}

} // namespace compat
} // namespace jit
} // namespace torch
