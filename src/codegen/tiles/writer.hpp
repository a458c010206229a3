// What writes the source of a tile program.
//
// Scalar k of the plan is the variable hk, and local k is mk. Where a core runs several rows side by side, both have an
// element for each `lane`, and the innermost loop goes through those.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <set>

#include "codegen/emit.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::codegen {

class TileWriter {
 public:
  TileWriter(const plan::Kernel& kernel, bool is_for_gpu, const tuning::Sizes& sizes);

  std::string write() &&;

 private:
  using Names = std::vector<std::string>;
  using Body = std::function<void()>;
  using Slot = plan::Slot;
  using Space = std::span<const Slot>;

  /// An element of a step's space.
  struct Position {
    std::string flat;
    Names coordinates{};
    std::string is_live{};  // Empty if it is sure to exist. Otherwise it repeats the last one, and must store nothing.
  };

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add(fmt::format(format, std::forward<Arguments>(arguments)...) + "\n");
  }

  // values.cpp: variables, locals and scalar code.
  void add(const std::string& lines);
  void block(std::string_view head, const Body& body);
  void for_each_lane(const Body& body);
  Names declare_per_lane(std::string_view name, std::span<const Type> types);
  void assign(const Names& variables, const Names& values);
  [[nodiscard]] std::string scalar(Slot slot) const;
  [[nodiscard]] std::string size_of(Space space) const;
  [[nodiscard]] Names coordinates_of(const std::string& flat, Space space) const;
  [[nodiscard]] bool is_endless(Space space) const { return program_.size_of(space).most == plan::Bounds::endless; }
  [[nodiscard]] std::string element(Slot slot, std::string_view index) const;
  [[nodiscard]] std::int64_t pitch_of(const plan::Local& local) const;
  void declare_scalars();
  void declare_locals();
  Code code_of(const plan::Kernel& step, const ir::Function& function, const Names& parameters,
               std::span<const ir::Id> roots, std::map<ir::Id, std::string> given = {});
  void add_code(const Code& code);
  Names run_stage(const plan::Kernel& step, const plan::Stage& stage, const Position& position,
                  const Names& given = {});
  Names combine(const plan::Kernel& step, const Names& left, const Names& right);

  // blocks.cpp: the order of steps.
  void write_block(ir::Id number);
  void write_compute(const plan::Compute& compute);
  void write_branch(const plan::Control& branch);
  void write_loop(const plan::Control& loop);
  void write_rounds(const plan::Control& loop, const Body& round);
  void move(const plan::Variables& to, const plan::Variables& from);
  void stop_on_failure(bool is_known_to_all);
  void wait_for(const plan::Kernel& step);
  void wait_for_all();

  // early_loads.cpp
  struct Lookahead {
    std::vector<const plan::Compute*> computes;
    std::vector<std::tuple<const plan::Kernel*, const plan::Stage*, ir::Ids>> loads;
    int rounds = 1;
  };
  [[nodiscard]] Lookahead find_lookahead(const plan::Block& body) const;
  void write_rounds_ahead(int loop, const plan::Block& body, const Lookahead& ahead, const Body& round);

  // steps.cpp: what a thread or a core does by itself.
  void write_step(const plan::Kernel& step);
  void for_each(Space space, bool may_repeat, bool is_independent, const std::function<void(const Position&)>& body);
  void for_each_in_turn(Space space, std::string_view name, bool is_independent,
                        const std::function<void(const Position&)>& body);
  void write_map(const plan::Kernel& step);
  void write_permute(const plan::Kernel& step);
  void write_lines(const plan::Kernel& step);
  void add_to_line(const plan::Kernel& step, const Position& position, const Names& totals,
                   const std::string& is_first);
  void write_own_sort(const plan::Kernel& step);

  // vector_steps.cpp: where a core's vectors run along a row.
  void fold_in_parts(const plan::Kernel& step, Space along, const Names& totals, bool has_neutral,
                     const std::function<Position(const std::string&)>& position_of);
  [[nodiscard]] bool crosses_lanes(const plan::Kernel& step) const;
  void write_map_by_blocks(const plan::Kernel& step);

  // team_steps.cpp: what the threads of a team do together.
  void for_each_chunk(Space space, const Body& body);
  void for_each_item(Space space, int items, bool may_repeat, const std::function<void(const Position&)>& body);
  [[nodiscard]] bool may_repeat(const plan::Stage& stage) const;
  std::string declare_primitives(const plan::Kernel& step, std::span<const Type> types, int items);
  void write_team_fold(const plan::Kernel& step);
  void write_team_scan(const plan::Kernel& step);
  void write_team_sort(const plan::Kernel& step);

  const plan::Kernel& kernel_;
  const plan::TileSkeleton& skeleton_;
  const plan::TileProgram& program_;
  const plan::Plan& plan_;
  bool is_for_gpu_;
  const tuning::Sizes& sizes_;

  std::string head_, chip_, text_;
  int depth_ = 1, loops_ = 0;
  bool is_in_block_ = false;  // Whether the locals are read and written in their transposed blocks.
  std::map<Slot, plan::TileProgram::Scalar> scalars_;
  std::set<const plan::Kernel*> declared_;
  std::set<ir::Id> read_, written_;  // The locals that the team has used since its last barrier.
  std::map<const plan::Stage*, std::map<ir::Id, std::string>> loaded_;  // The variables of early loads.
};

}  // namespace keel::detail::codegen
