// Writes a sort as one of unsigned words, which a sorting network can do though it is not stable.
//
//   sort(keys, values)   →   (w, p) = word_sort(ordered(keys), position); values(p)
#include <algorithm>

#include "transform/lower_sort.hpp"

namespace keel::detail::transform {
namespace {

Scalar number(const Scalar& beside, Type type, ir::Word word) {
  return {beside.builder(), beside.builder().constant(type, word)};
}
Scalar bits_as(const Scalar& x, Type type) { return {x.builder(), x.builder().cast(type, x.id(), Op::bit_cast)}; }

/// Keys of one type as words in the same order, and back.
///
/// The two zeros are equal keys, as are all NaNs, and so must stay in their order. The patterns of NaN leave room for
/// two gaps among the words, in which such a key is written as its position.
class Encoding {
 public:
  explicit Encoding(Type key)
      : key_(key),
        real_(is_narrow_float(key) ? Type::f32 : key),
        word_(size_of(key) == 8 ? Type::u64 : Type::u32),
        sign_(ir::Word{1} << (8 * size_of(word_) - 1)) {}

  [[nodiscard]] Type word() const { return word_; }

  /// Without a `position` the zeros get one word, and the NaNs another.
  [[nodiscard]] Scalar encoded(const Scalar& key, const std::optional<Scalar>& position) const {
    const auto word = [&](ir::Word bits) { return number(key, word_, bits); };
    if (!is_floating(key_)) return is_signed(key_) ? key.as(word_) + word(sign_) : key.as(word_);
    const Scalar real = key.as(real_), bits = bits_as(real, word_), size = bits & word(sign_ - 1);
    const Scalar is_negative = word(sign_) <= bits;
    const Scalar place = position ? position->as(word_) : word(0);
    const Scalar finite = select(equal(size, word(0)), word(sign_) + place,
                                 select(is_negative, word(sign_) - size, word(sign_ + gap) + size));
    return select(apply(Op::isnan, real), word(sign_ + gap + nan()) + place, finite);
  }

  /// Of a word that was made with a position. `key_at` gives the key that was there.
  [[nodiscard]] Scalar decoded(const Scalar& code, const std::function<Scalar(const Scalar&)>& key_at) const {
    const auto word = [&](ir::Word bits) { return number(code, word_, bits); };
    if (!is_floating(key_)) return (is_signed(key_) ? code - word(sign_) : code).as(key_);
    const Scalar position = code & word(gap - 1), start = code - position;
    const Scalar bits = select(code < word(sign_), (word(sign_) - code) | word(sign_), code - word(sign_ + gap));
    return ir::branch(
        equal(start, word(sign_)) | equal(start, word(sign_ + gap + nan())),
        [&] { return Scalars{key_at(position.as(Type::i64))}; },
        [&] { return Scalars{bits_as(bits, real_).as(key_)}; })[0];
  }

 private:
  static constexpr ir::Word gap = 1 << 21;

  [[nodiscard]] ir::Word nan() const { return word_ == Type::u32 ? 0x7fc00000 : 0x7ff8000000000000; }

  Type key_, real_, word_;
  ir::Word sign_;
};

Refs word_sort(Rewriter& out, const Refs& words) {
  return out.add(ir::Call{ir::WordSort{}}, out.types_of(words), {.inputs = words, .shape = out.shape_of(words[0])});
}

Refs sort_keys_alone(Rewriter& out, const ir::Node& node) {
  const Encoding encoding(node.types[0]);
  const Refs shape = joined(node.shape());
  const Refs sorted = word_sort(out, out.map(shape, [&](ir::FunctionWriter& f) {
    return Scalars{encoding.encoded(f.element(node.inputs()[0]), f.leading()[0])};
  }));
  return out.map(shape, [&](ir::FunctionWriter& f) {
    return Scalars{encoding.decoded(f.element(sorted[0]),
                                    [&](const Scalar& position) { return f.load(node.inputs()[0], {position}); })};
  });
}

/// Joins neighbouring words of 32 bits, since one comparison of 64 is the quicker.
Scalars packed(const Scalars& words) {
  Scalars fewer;
  for (std::size_t k = words.size(); k-- > 0;) {
    const Scalar& word = words[k];
    const bool joins = !fewer.empty() && fewer.front().type() == Type::u32 && word.type() == Type::u32;
    if (joins) fewer.front() = apply(Op::shift_left, word.as(Type::u64), 32) | fewer.front().as(Type::u64);
    if (!joins) fewer.insert(fewer.begin(), word);
  }
  return fewer;
}

/// The words are an element's line if there are several, its keys, and its position.
Refs sort_positions(Rewriter& out, const ir::Node& node) {
  const Refs fields = out.flattened(node.inputs()), count = out.shape_of(fields[0]);
  const Refs sorted = word_sort(out, out.map(count, [&](ir::FunctionWriter& f) {
    const Scalar position = f.leading()[0].as(Type::u32);
    Scalars words;
    if (node.rank() > 1) words.push_back(position / f.capture(node.shape().back()).as(Type::u32));
    for (const Ref key : std::span(fields).first(node.as<ir::Sort>()->keys))
      words.push_back(Encoding(out.graph.type_of(key)).encoded(f.element(key), std::nullopt));
    return packed(joined(words, Scalars{position}));
  }));
  const Refs order = out.map(
      count, [&](ir::FunctionWriter& f) { return Scalars{f.element(sorted.back()).as(Type::u32).as(Type::i64)}; });
  return out.reshape(out.gather(fields, order[0]), joined(node.shape()));
}

}  // namespace

ir::Graph lower_sorts_for_teams(const ir::Graph& graph) {
  return Rewriter::run(graph, [](Rewriter& out, Id /*id*/, const ir::Node& old) -> std::optional<Refs> {
    if (old.as<ir::Sort>() == nullptr) return std::nullopt;
    const ir::Node node = out.translated(old);
    out.checks = joined(node.checks());
    return node.rank() == 1 && node.types.size() == 1 ? sort_keys_alone(out, node) : sort_positions(out, node);
  });
}

}  // namespace keel::detail::transform
