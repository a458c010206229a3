// The recipe for a Fourier transform whose rounded result ends a program.
#pragma once

#include "random/writer.hpp"

namespace keel::test::generator {

Made any_transform(Writer& writer, Dice& dice);

}  // namespace keel::test::generator
