// What writes the statements of emit.hpp. Nested folds are in emit_folds.cpp, and all else in emit.cpp.
#pragma once

#include <fmt/format.h>

#include <functional>

#include "codegen/emit.hpp"

namespace keel::detail::codegen {

class Emitter {
 public:
  using Names = std::vector<std::string>;

  Emitter(const ir::Function& function, std::span<const ir::Id> roots, const std::map<ir::Id, std::string>& given,
          Setting setting);

  Code run(std::span<const std::string> parameters, std::span<const ir::Id> roots, std::size_t first_site) &&;

 private:
  struct Fold;

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(2 * depth_, ' ') + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  /// `head`, and what `body` emits, in braces.
  void block(std::string_view head, const std::function<void()>& body);

  [[nodiscard]] Names names_of(std::span<const ir::Id> ids) const;
  void define(ir::Id id, std::string_view expression);
  std::string define_tag(std::string_view expression);
  /// The tag of the first of the values that has failed, or nothing if none can.
  std::string first_tag(std::span<const ir::Id> ids);

  /// Gives the region's results.
  const ir::Ids& emit_region(ir::Id region, std::span<const std::string> parameters);
  void emit_value(ir::Id id);
  void emit_sine_or_cosine(ir::Id id, const std::string& angle);
  void emit_select(ir::Id id, const Names& x);
  /// Whether a value that a check shows needs a variable, to be at hand when the failure is raised.
  [[nodiscard]] bool is_parked(ir::Id shown) const;
  void emit_check(ir::Id id, const Names& x);
  void emit_branch(ir::Id id, const std::string& condition);
  void emit_loop(ir::Id id, const Names& x);

  void assign(const Names& variables, const Names& values);
  /// Gives a loop a tag that its rounds can change, if it may fail. Returns the condition for going on.
  std::string start_loop_tag(ir::Id loop);
  void pass_tag(ir::Id loop, const ir::Ids& values);

  void emit_fold(ir::Id id, const std::string& length);
  Names declare_total(const Fold& fold, std::string_view prefix);
  void fold_in_turn(const Fold& fold, const Names& total);
  void fold_in_lanes(const Fold& fold, const Names& total);
  Names emit_element(const Fold& fold, const std::string& index);
  void accumulate(const Fold& fold, const Names& total, const Names& later, std::string_view has_begun);

  const ir::Function& function_;
  std::map<ir::Id, std::string> given_;
  Setting setting_;
  std::vector<bool> needed_;
  Names names_, tags_;
  std::map<ir::Id, ir::Id> twins_;  // From the sine of an angle to its cosine in the same region, and back.
  ir::Ids checks_;
  std::string parked_, text_;
  std::size_t depth_ = 0;
  int tag_count_ = 0;
};

}  // namespace keel::detail::codegen
