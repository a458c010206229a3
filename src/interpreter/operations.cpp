#include "interpreter/operations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/evaluate.hpp"
#include "ir/operands.hpp"
#include "ir/segments.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::interpreter {
namespace {

using ir::Word;
using Element = std::vector<Word>;
using Index = std::vector<std::int64_t>;
using Arrays = std::span<const HostArray>;

Word word_at(const HostArray& array, std::int64_t i) { return ir::load_word(array.type, array.data.get(), i); }
std::int64_t integer_at(const HostArray& array, std::int64_t i) {
  return ir::from_word<std::int64_t>(word_at(array, i));
}

Element element_at(Arrays arrays, std::int64_t i) {
  return collect(arrays, [&](const HostArray& array) { return word_at(array, i); });
}

/// In the order of a sort.
bool is_less(const HostArray& keys, std::int64_t i, std::int64_t j) {
  return ir::visit_type(keys.type, [&]<class T>(T) {
    const auto a = ir::standard(ir::from_word<T>(word_at(keys, i)));
    const auto b = ir::standard(ir::from_word<T>(word_at(keys, j)));
    return a < b || (std::isnan(b) && !std::isnan(a));
  });
}

std::int64_t flat_index(const Index& index, const Index& shape) {
  std::int64_t flat = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) flat = flat * shape[k] + index[k];
  return flat;
}

/// The elements of a row or segment: `length` of them, from `first`, `stride` apart.
struct Line {
  std::int64_t first, length, stride;
  std::int64_t number;  // Its place among the results of a fold.
};

class Computation {
 public:
  Computation(const ir::Node& node, const ValueOf& value_of)
      : node_(node),
        value_of_(value_of),
        inputs_(values_of(node.inputs())),
        shape_(collect(values_of(node.shape()), integer_of)),
        size_(element_count(shape_, node.source)) {
    for (const Type type : node.types) data_.push_back(allocate_host(size_ * size_of(type), node.source));
    for (const ir::Ref ref : node.captures()) {
      const HostArray& capture = value_of(ref);
      captures_.push_back(capture.shape.empty() ? word_at(capture, 0) : views_.size());
      views_.push_back({capture.data.get(), capture.shape});
    }
  }

  [[nodiscard]] std::vector<HostArray> results() const {
    std::vector<HostArray> arrays;
    for (std::size_t k = 0; k < data_.size(); ++k) arrays.push_back({node_.types[k], shape_, data_[k]});
    return joined(arrays, further_);
  }

  void operator()(const ir::Constant& constant) { write(0, {constant.word}); }

  void operator()(const ir::Map& /*map*/) {
    generate([&](const Index& index, std::int64_t i) {
      return call(joined(Element(index.begin(), index.end()), element_at(inputs_, i)));
    });
  }

  void operator()(const ir::Reshape& /*reshape*/) {
    generate([&](const Index& /*index*/, std::int64_t i) { return element_at(inputs_, i); });
  }

  void operator()(const ir::Reindex& reindex) {
    generate([&](const Index& index, std::int64_t /*i*/) {
      Index from;
      for (std::size_t k = 0; k < reindex.axes.size(); ++k) {
        const std::int64_t along = reindex.axes[k] == ir::none ? 0 : index[reindex.axes[k]];
        from.push_back(place_on(k, along));
      }
      return element_at(inputs_, flat_index(from, inputs_[0].shape));
    });
  }

  void operator()(const ir::Stencil& stencil) {
    generate([&](const Index& index, std::int64_t /*i*/) {
      Element arguments(index.begin(), index.end());
      for (const ir::Stencil::Tap& tap : stencil.taps) arguments.push_back(neighbour(stencil, tap, index));
      return call(arguments);
    });
  }

  void operator()(const ir::Fold& fold) {
    const Element initial = element_at(values_of(ir::initial(node_)), 0);
    for_each_line(fold, fold.has_initial, [&](const Line& line) {
      if (line.length == 0) return write(line.number, initial);
      const auto element = [&](std::int64_t k) { return element_at(inputs_, line.first + k * line.stride); };
      const Element total = fold_tree(element, 0, line.length);
      write(line.number, fold.has_initial ? call(joined(initial, total)) : total);
    });
  }

  void operator()(const ir::Scan& scan) {
    const Element initial = element_at(values_of(ir::initial(node_)), 0);
    for_each_line(scan, true, [&](Line line) {
      if (scan.from_right) line = {line.first + (line.length - 1) * line.stride, line.length, -line.stride, 0};
      const auto join = [&](const Element& earlier, const Element& later) {
        return call(scan.from_right ? joined(later, earlier) : joined(earlier, later));
      };
      if (line.length > 0) scan_tree(line, 0, line.length, initial, scan.exclusive, join);
    });
  }

  void operator()(const ir::Permute& permute) {
    const std::vector<HostArray> into = values_of(ir::into(node_)), values = values_of(ir::values(node_));
    generate([&](const Index& /*index*/, std::int64_t i) { return element_at(into, i); });
    const auto target_of = [&](std::int64_t i) { return integer_at(inputs_[0], i); };
    Index order(static_cast<std::size_t>(element_count(inputs_[0].shape, {})));
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::int64_t i) { return target_of(i) < 0; });
    std::ranges::stable_sort(order, {}, target_of);
    const auto value = [&](std::int64_t k) { return element_at(values, order[k]); };
    for (std::int64_t begin = 0, end = 0; begin < std::ssize(order); begin = end) {
      const std::int64_t target = target_of(order[begin]);
      while (end < std::ssize(order) && target_of(order[end]) == target) ++end;
      write(target,
            permute.combine ? call(joined(element_at(into, target), fold_tree(value, begin, end))) : value(end - 1));
    }
  }

  void operator()(const ir::Update& update) {
    const std::vector<HostArray> into = values_of(ir::into(node_));
    generate([&](const Index& /*index*/, std::int64_t i) { return element_at(into, i); });
    const Index& slice = inputs_[0].shape;
    for (std::int64_t i = 0; i < element_count(slice, {}); ++i) {
      Index to(shape_.size());
      std::int64_t rest = i;
      for (std::size_t k = to.size(); k-- > 0;) {
        const std::int64_t extent = update.axes[k] == ir::none ? 1 : slice[update.axes[k]];
        to[k] = place_on(k, rest % extent);
        rest /= extent;
      }
      write(flat_index(to, shape_), element_at(inputs_, i));
    }
  }

  void operator()(const ir::Sort& sort) {
    const auto is_before = [&](std::int64_t i, std::int64_t j) {
      for (const HostArray& key : Arrays(inputs_).first(sort.keys)) {
        if (is_less(key, i, j) || is_less(key, j, i)) return is_less(key, i, j);
      }
      return false;
    };
    Index order(static_cast<std::size_t>(size_));
    std::iota(order.begin(), order.end(), 0);
    for (auto row = order.begin(); row != order.end(); row += shape_.back())
      std::stable_sort(row, row + shape_.back(), is_before);
    for (std::int64_t i = 0; i < size_; ++i) write(i, element_at(inputs_, order[i]));
  }

  void operator()(const ir::Filter& /*filter*/) {
    const std::int64_t size = inputs_[0].shape[0];
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < size; ++i) count += integer_at(inputs_[0], i);
    write(0, {ir::to_word(count)});
    for (const bool kept : {true, false}) {
      for (const HostArray& field : Arrays(inputs_).subspan(1)) {
        const std::shared_ptr<void> data =
            allocate_host((kept ? count : size - count) * size_of(field.type), node_.source);
        for (std::int64_t i = 0, next = 0; i < size; ++i) {
          if ((integer_at(inputs_[0], i) != 0) == kept)
            ir::store_word(field.type, data.get(), next++, word_at(field, i));
        }
        further_.push_back({field.type, {}, data});
      }
    }
  }

  void operator()(const auto& /*control*/) { fail_internally("a node that only its region can run"); }

 private:
  [[nodiscard]] std::vector<HostArray> values_of(std::span<const ir::Ref> refs) const {
    return collect(refs, value_of_);
  }

  /// Where a view or an update has that coordinate, on an axis of the array that it reads or writes.
  [[nodiscard]] std::int64_t place_on(std::size_t axis, std::int64_t coordinate) const {
    return integer_of(value_of_(ir::offset(node_, axis))) + integer_of(value_of_(ir::step(node_, axis))) * coordinate;
  }

  Element call(Element arguments) {
    extend(arguments, captures_);
    const auto results = evaluate_(*ir::function_of(node_.operation), arguments, views_);
    return {results.begin(), results.end()};
  }

  void write(std::int64_t i, const Element& element) {
    for (std::size_t k = 0; k < element.size(); ++k) ir::store_word(node_.types[k], data_[k].get(), i, element[k]);
  }

  /// Writes `f(index, flat index)` everywhere.
  template <class F>
  void generate(const F& f) {
    Index index(shape_.size());
    for (std::int64_t i = 0; i < size_; ++i) {
      write(i, f(index, i));
      for (std::size_t k = index.size(); k-- > 0 && ++index[k] == shape_[k];) index[k] = 0;
    }
  }

  [[nodiscard]] Word neighbour(const ir::Stencil& stencil, const ir::Stencil::Tap& tap, Index index) const {
    using Rule = ir::Stencil::Rule;
    const HostArray& input = inputs_[tap.input];
    for (std::size_t k = 0; k < index.size(); ++k) {
      const std::int64_t n = input.shape[k];
      std::int64_t& i = index[k] += tap.offsets[k];
      if (i >= 0 && i < n) continue;
      const std::int64_t period = std::max<std::int64_t>(2 * n - 2, 1);
      switch (stencil.rules[tap.input]) {
        case Rule::clamp: i = i < 0 ? 0 : n - 1; break;
        case Rule::wrap: i = (i % n + n) % n; break;
        case Rule::mirror: i = std::min(std::abs(i) % period, period - std::abs(i) % period); break;
        case Rule::constant: return word_at(value_of_(ir::edge_value(node_, tap.input)), 0);
      }
    }
    return word_at(input, flat_index(index, input.shape));
  }

  Index checked_offsets(std::int64_t extent, bool allow_empty) {
    ir::Builder builder;
    const ir::Ids in = builder.parameters(std::vector(5, Type::i64));
    const ir::Id token = ir::check_offset(builder, in[0], in[1], in[2], in[3], in[4], allow_empty, node_.source);
    const ir::FunctionPtr check = std::move(builder).finish({token});
    const HostArray& given = value_of_(ir::segments(node_));
    const std::int64_t count = given.shape[0] - 1;
    Index offsets;
    for (std::int64_t k = 0; k <= count; ++k) {
      offsets.push_back(integer_at(given, k));
      const Index arguments{k, offsets[std::max<std::int64_t>(k - 1, 0)], offsets.back(), count, extent};
      evaluate_(*check, Element(arguments.begin(), arguments.end()));
    }
    return offsets;
  }

  template <class F>
  void for_each_line(const ir::Combining& along, bool allow_empty, const F& f) {
    const std::span shape(inputs_[0].shape);
    const std::int64_t outer = element_count(shape.first(along.first_axis), node_.source);
    const std::int64_t length = element_count(shape.first(along.end_axis).subspan(along.first_axis), node_.source);
    const std::int64_t inner = element_count(shape.subspan(along.end_axis), node_.source);
    const Index cuts = along.segmented ? checked_offsets(length, allow_empty) : Index{0, length};
    std::int64_t number = 0;
    for (std::int64_t row = 0; row < outer && size_ > 0; ++row) {
      for (std::size_t s = 0; s + 1 < cuts.size(); ++s) {
        for (std::int64_t column = 0; column < inner; ++column) {
          f(Line{(row * length + cuts[s]) * inner + column, cuts[s + 1] - cuts[s], inner, number++});
        }
      }
    }
  }

  /// A balanced tree keeps floating sums accurate, and exposes an operator that is not associative.
  template <class F>
  Element fold_tree(const F& element, std::int64_t begin, std::int64_t end) {
    if (end - begin == 1) return element(begin);
    const std::int64_t middle = std::midpoint(begin, end);
    const Element left = fold_tree(element, begin, middle);
    return call(joined(left, fold_tree(element, middle, end)));
  }

  /// Writes the scan of part of a line, after `before` (empty if there is nothing), and gives that part's own fold.
  template <class Join>
  Element scan_tree(const Line& line, std::int64_t begin, std::int64_t end, const Element& before, bool exclusive,
                    const Join& join) {
    const auto after = [&](const Element& more) { return before.empty() ? more : join(before, more); };
    if (end - begin == 1) {
      const std::int64_t i = line.first + begin * line.stride;
      Element element = element_at(inputs_, i);
      write(i, exclusive ? before : after(element));
      return element;
    }
    const std::int64_t middle = std::midpoint(begin, end);
    const Element left = scan_tree(line, begin, middle, before, exclusive, join);
    return join(left, scan_tree(line, middle, end, after(left), exclusive, join));
  }

  const ir::Node& node_;
  const ValueOf& value_of_;
  std::vector<HostArray> inputs_;
  Index shape_;
  std::int64_t size_;
  std::vector<std::shared_ptr<void>> data_;
  std::vector<HostArray> further_;  // What `Result` nodes give.
  Element captures_;
  std::vector<ir::ArrayView> views_;
  ir::Evaluator evaluate_;
};

}  // namespace

std::int64_t integer_of(const HostArray& scalar) { return integer_at(scalar, 0); }

std::vector<HostArray> compute(const ir::Node& node, const ValueOf& value_of) {
  Computation computation(node, value_of);
  std::visit(computation, node.operation);
  return computation.results();
}

}  // namespace keel::detail::interpreter
