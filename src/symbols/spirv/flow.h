#pragma once

#include <optional>
#include <vector>

#include "symbols/spirv/body.h"
#include "symbols/spirv/expression.h"

namespace lanedb::spirv {

// Where one source variable's value is, throughout its function. A place holds it wherever every path from
// the function's start has left it there; where the paths disagree, the variable is optimised out. The
// variable may have several versions, each named by the id of its DebugLocalVariable.
class Flow {
 public:
  struct Point {
    std::size_t block;
    FileAddress address;  // from which the change holds
  };

  Flow(const Module& module, const Body& body) : module_(module), body_(body), changes_(body.blocks.size()) {}

  // Within a block, these must be called in the order of the code.
  void bind(const Body::Binding& binding, Fragment fragment);
  // A new value. If it comes from a version that is current, both then hold it.
  void assign(Point point, Id version, Fragment fragment, Id source = 0);
  // The version is wiped. If it was current, `remnant` keeps the value.
  void wipe(Point point, Id version, Fragment remnant);

  Location locate(Id version, std::uint64_t variable_bits) const;

 private:
  struct Place {
    Id version;
    Fragment fragment;
    bool is_remnant;
  };
  struct Change {
    FileAddress address;
    std::size_t place;
    Id source;
  };
  using State = std::vector<std::size_t>;  // the places that hold the value, in the order of their fragments

  void add(Point point, Place place, Id source);
  bool is_available(const Body::Binding& binding) const;
  bool dominates(std::size_t dominator, std::size_t block) const;
  bool is_current(const State& state, Id version) const;
  void apply(State& state, const Change& change) const;
  std::vector<std::optional<State>> states_at_block_starts() const;
  LocationProgram program_of(State state, Id version, std::uint64_t variable_bits) const;

  const Module& module_;
  const Body& body_;
  std::vector<Place> places_;                 // all different
  std::vector<std::vector<Change>> changes_;  // by block
};

// Variables, parameters and constants have their value for the whole call.
bool is_always_available(const Module& module, const Body& body, Id id);

}  // namespace lanedb::spirv
