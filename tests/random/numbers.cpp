#include "random/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "keel/detail/storage.hpp"
#include "support/host_memory.hpp"

namespace keel::test::generator {
namespace {

namespace ir = detail::ir;

Word integer_word(Type type, std::int64_t number) { return ir::cast_word(Type::i64, type, ir::to_word(number)); }

Word from_bits(Type type, std::uint64_t bits) { return type == Type::boolean ? bits & 1 : ir::load_word(type, &bits); }

std::vector<Word> floating_edges(Type type) {
  const Word sign = Word{1} << (8 * size_of(type) - 1);
  const Word infinity = ir::highest(type);
  const Word least_normal = infinity & -infinity;
  std::vector<Word> sizes{0, 1, least_normal - 1, least_normal, infinity - 1, infinity};
  for (const double x : {0.5, 1.0, 0x1p7, 0x1p8, 0x1p15, 0x1p16, 0x1p24, 0x1p31, 0x1p32, 0x1p53, 0x1p63, 0x1p64})
    sizes.insert(sizes.end(), {word_of(type, x) - 1, word_of(type, x)});
  sizes.insert(sizes.end(), {word_of(type, 1) + 1, word_of(type, 1.5), word_of(type, 2.5), word_of(type, 3)});

  std::vector<Word> edges{word_of(type, std::numeric_limits<double>::quiet_NaN())};
  for (const Word size : sizes) edges.insert(edges.end(), {size, size | sign});
  return edges;
}

std::vector<Word> integer_edges(Type type) {
  std::vector<Word> edges;
  for (const int bits : {0, 1, 3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    for (const Word near : {(Word{1} << bits) - 1, Word{1} << bits, (Word{1} << bits) + 1})
      edges.insert(edges.end(), {ir::cast_word(Type::u64, type, near), ir::cast_word(Type::u64, type, -near)});
  }
  return edges;
}

Word tame_word(Dice& dice, Type type) {
  const auto most = dice.one_of<std::int64_t>({1, 3, 9, tame_limit - 1});
  return integer_word(type, dice.between(is_signed(type) || is_floating(type) ? -most : 0, most));
}

/// With all its digits in use, and small enough that arithmetic on it stays finite.
Word ordinary_word(Dice& dice, Type type) {
  if (!is_floating(type)) return from_bits(type, dice.bits());
  return word_of(type, static_cast<double>(dice.between(-(1LL << 52), 1LL << 52)) * 0x1p-49);
}

}  // namespace

std::vector<Word> edge_values(Type type) {
  std::vector<Word> edges = is_floating(type) ? floating_edges(type) : integer_edges(type);
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

double epsilon_of(Type type) {
  return type == Type::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

Word word_of(Type type, double number) { return ir::cast_word(Type::f64, type, ir::to_word(number)); }

Type any_type(Dice& dice, detail::Domain domain) {
  for (;;) {
    const Type type = dice.one_in(2) ? dice.one_of({Type::i32, Type::i64, Type::u32, Type::f32, Type::f64})
                                     : static_cast<Type>(dice.below(static_cast<std::size_t>(Type::f64) + 1));
    if (accepts(domain, type)) return type;
  }
}

Word any_word(Dice& dice, Type type) {
  if (dice.one_in(2)) return tame_word(dice, type);
  return dice.one_in(2) ? dice.one_of(edge_values(type)) : ordinary_word(dice, type);
}

std::int64_t any_extent(Dice& dice, std::int64_t most) {
  const std::size_t kind = dice.below(32);
  std::int64_t extent = kind == 0 ? 0 : kind < 10 ? dice.between(1, 5) : dice.between(1, kind < 16 ? 70 : 700);
  if (kind >= 19) extent = (dice.one_of({1, 1, 3}) << dice.between(2, kind < 27 ? 10 : 16)) + dice.between(-1, 1);
  while (extent > most) extent /= 2;
  return extent;
}

detail::Value any_data(Dice& dice, Type type, std::span<const std::int64_t> shape, bool is_tame) {
  const std::vector<Word> edges = edge_values(type);
  const auto run = dice.one_of<std::size_t>({1, 1, 1, 3, 40, 3000});
  const auto rarity = dice.one_of<std::size_t>({1, 10, 1000, 1'000'000});
  const bool is_wild = dice.one_in(4);
  std::vector<Word> words;
  for (const std::int64_t size = detail::element_count(shape, {}); std::ssize(words) < size;) {
    words.push_back(!words.empty() && !dice.one_in(run) ? words.back()
                    : is_tame                           ? tame_word(dice, type)
                    : dice.one_in(rarity)               ? dice.one_of(edges)
                    : is_wild                           ? from_bits(type, dice.bits())
                                                        : ordinary_word(dice, type));
  }
  return stored(type, shape, words);
}

detail::Value stored(Type type, std::span<const std::int64_t> shape, std::span<const Word> words) {
  const std::shared_ptr<void> data = detail::allocate_host(std::ssize(words) * size_of(type), {});
  for (std::int64_t i = 0; i < std::ssize(words); ++i) ir::store_word(type, data.get(), i, words[i]);
  return detail::store(shape, words.size(), std::array{type}, std::array{std::shared_ptr<const void>(data)}, {})[0];
}

}  // namespace keel::test::generator
