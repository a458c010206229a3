// An empty kernel cache, for cases that count compiles or damage entries.
#pragma once

#include "support/folder.hpp"
#include "support/variable.hpp"

namespace keel::test {

/// While it lives, new contexts and child processes keep their kernels in a temporary folder.
class CacheFolder : public Folder {
  Variable variable_{"KEEL_CACHE_DIR", path()};
};

}  // namespace keel::test
