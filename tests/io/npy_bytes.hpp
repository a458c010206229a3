// NumPy files put together byte by byte, so that they can say what NumPy never would.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace keel::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy_with_header(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01\x00", 8) + bytes_of<std::uint16_t>({static_cast<std::uint16_t>(header.size())}) +
         header + data;
}

inline std::string npy(const std::string& descr, const std::string& shape, const std::string& data = "") {
  return npy_with_header("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

}  // namespace keel::test
