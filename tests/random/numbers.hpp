// Random types, numbers and extents, with a liking for those at which things go wrong.
#pragma once

#include <span>
#include <vector>

#include "ir/word.hpp"
#include "keel/detail/value.hpp"
#include "random/dice.hpp"

namespace keel::test::generator {

using detail::Type;
using detail::ir::Word;

/// A tame number is an integer below this in size, and is never -0. Floating sums of those are exact however they are
/// bracketed, for up to `most_elements` of them.
inline constexpr std::int64_t tame_limit = 50;
inline constexpr std::int64_t most_elements = 150'000;

/// Zeros, ones, the extremes of a type and their neighbours, and where other types end within it.
std::vector<Word> edge_values(Type type);

/// Of `f32` or `f64`.
double epsilon_of(Type type);

Word word_of(Type type, double number);
Type any_type(Dice& dice, detail::Domain domain = detail::Domain::any);
Word any_word(Dice& dice, Type type);

/// Empty, tiny, or near a multiple of a warp or a tile.
std::int64_t any_extent(Dice& dice, std::int64_t most);

/// An array with data, which are all alike in being tame, edge values, long runs or any bits.
detail::Value any_data(Dice& dice, Type type, std::span<const std::int64_t> shape, bool is_tame);
detail::Value stored(Type type, std::span<const std::int64_t> shape, std::span<const Word> words);

}  // namespace keel::test::generator
