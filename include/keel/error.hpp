// The exceptions Keel throws. A message gives the user's file and line, the operation and the offending values.
#pragma once

#include <stdexcept>

namespace keel {

/// The base of every error that Keel reports.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The program breaks a rule of the language that the compiler cannot check.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Extents that do not fit the operation, or a fold of nothing that has no initial value.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index, slice or target outside its array.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// An integer divided by zero.
class ArithmeticError : public Error {
 public:
  using Error::Error;
};

/// A `require` whose condition was false.
class RequirementError : public Error {
 public:
  using Error::Error;
};

/// A file that is missing, damaged or of another type than was asked for.
class FormatError : public Error {
 public:
  using Error::Error;
};

/// An array that does not fit in the memory of the host or the device.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device that is absent, lacks something the program needs, or whose driver failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace keel
