#include "stack/locate.h"

#include <algorithm>

#include "arch/x86_registers.h"
#include "base/error.h"
#include "stack/activation.h"
#include "stack/frame_environment.h"
#include "target/target.h"

namespace lanedb {
namespace {

constexpr int kMaxTypeDepth = 16;

const LocationProgram& program_here(const Location& location, const FrameEnvironment& environment) {
  const Frame* frame = environment.frame();
  return frame ? location.at(environment.module().file_address(frame->lookup_pc())) : location.otherwise;
}

bool is_x86(const FrameEnvironment& environment) {
  return environment.frame() &&
         &environment.frame()->stack().target().architecture() == &x86_64_architecture();
}

// DWARF has one number for xmm0, ymm0 and zmm0.
Register widen(Register id, std::uint64_t bits) {
  for (unsigned n = 0; n < 32 && bits > 128; ++n)
    if (id == x86::xmm(n)) return bits > 256 ? x86::zmm(n) : x86::ymm(n);
  return id;
}

// Collects the pieces of one value.
class PieceList {
 public:
  PieceList(const VariableRef& variable, const FrameEnvironment& environment, std::uint64_t size)
      : variable_(variable), environment_(environment), missing_(size * 8) {}

  std::vector<Piece> evaluate(const LocationProgram& program) {
    std::size_t begin = 0;
    for (std::size_t i = 0; i < program.size() && missing_ > 0; ++i) {
      if (program[i].op != Op::Piece) continue;
      add(run_part(program, begin, i), std::min(program[i].a, missing_), program[i].b);
      begin = i + 1;
    }
    if (begin == 0) add(run_machine(program, 0, program.size(), environment_), missing_, 0);
    if (missing_ > 0 || pieces_.empty()) append({.bit_size = missing_});
    return std::move(pieces_);
  }

 private:
  // One unreadable piece must not hide the others.
  std::optional<MachineResult> run_part(const LocationProgram& program, std::size_t begin,
                                        std::size_t end) const {
    try {
      return run_machine(program, begin, end, environment_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Memory) throw;
      return std::nullopt;
    }
  }

  void append(Piece piece) {
    missing_ -= piece.bit_size;
    pieces_.push_back(std::move(piece));
  }

  // What `piece.bytes` is too short for becomes `rest`.
  void append_bytes(Piece piece, Piece::Kind rest = Piece::Kind::OptimizedOut) {
    const std::uint64_t have =
        piece.bytes.size() * 8 - std::min<std::uint64_t>(piece.bytes.size() * 8, piece.bit_offset);
    const std::uint64_t lacking = piece.bit_size - std::min(piece.bit_size, have);
    piece.bit_size -= lacking;
    if (have > 0 || lacking == 0) append(std::move(piece));
    if (lacking > 0)
      append({.kind = rest,
              .bit_size = lacking,
              .bytes = Bytes(rest == Piece::Kind::Computed ? (lacking + 7) / 8 : 0)});
  }

  void add_register(Piece piece, std::uint64_t number) {
    piece.id = Register(number);
    const bool is_x87 = is_x86(environment_) && piece.id >= x86::st(0) && piece.id <= x86::st(7);
    if (is_x86(environment_)) piece.id = widen(piece.id, piece.bit_offset + piece.bit_size);
    std::optional<Bytes> bytes = number >> 32 == 0 ? environment_.read_register(piece.id) : std::nullopt;
    // An x87 register holds a float or double in its own wider format.
    if (!bytes || (is_x87 && (piece.bit_size < 80 || piece.bit_size > 128))) return append(std::move(piece));
    piece.kind = Piece::Kind::Register;
    piece.bytes = std::move(*bytes);
    append_bytes(std::move(piece), is_x87 ? Piece::Kind::Computed : Piece::Kind::OptimizedOut);
  }

  void add(const std::optional<MachineResult>& result, std::uint64_t bit_size, std::uint64_t bit_offset) {
    if (!result) return append({.bit_size = bit_size});
    Piece piece{.bit_size = bit_size, .bit_offset = bit_offset};
    const Operation* ending = result->ending;
    if (!ending) {
      piece.kind = Piece::Kind::Memory;
      piece.address = result->top.address();
      append(std::move(piece));
    } else if (ending->op == Op::InRegister) {
      add_register(std::move(piece), ending->a);
    } else if (ending->op == Op::ImplicitPointer) {
      if (ending->variable()) piece.kind = Piece::Kind::ImplicitPointer;
      piece.pointee = {variable_.module, ending->variable(), variable_.scope};
      piece.pointee_offset = static_cast<std::int64_t>(ending->b);
      append(std::move(piece));
    } else {
      piece.kind = Piece::Kind::Computed;
      piece.bytes = ending->op == Op::Literal ? ending->bytes : result->top.bytes();
      append_bytes(std::move(piece));
    }
  }

  const VariableRef& variable_;
  const FrameEnvironment& environment_;
  std::uint64_t missing_;
  std::vector<Piece> pieces_;
};

std::optional<std::uint64_t> read_count(const ArrayBound& bound, const FrameEnvironment& environment) {
  std::optional<std::uint64_t> value;
  if (const Variable* holder = bound.variable()) {
    const VariableRef reference{&environment.module(), holder};
    const std::uint64_t size = std::min<std::uint64_t>(holder->type->size(), 8);
    const Piece piece = PieceList(reference, environment, size)
                            .evaluate(program_here(holder->location(), environment))
                            .front();
    if (piece.bit_size != size * 8 || piece.bit_offset != 0) return std::nullopt;
    if (piece.kind == Piece::Kind::Memory)
      value = load<std::uint64_t>(environment.read_memory(piece.address, size));
    if (!piece.bytes.empty()) value = load<std::uint64_t>(ByteView(piece.bytes).first(size));
  } else if (const auto result = compute(program_here(bound.location, environment), environment)) {
    value = result->word();
  }
  return value && !bound.is_count ? std::optional(*value + 1) : value;
}

// The same type with the present bounds of its variable-length arrays. `is_known` falls if one is lost.
const Type& with_bounds(const Type& type, const FrameEnvironment& environment, bool& is_known,
                        int depth = 0) {
  const TypeKind kind = type.kind();
  const bool is_pointer = kind == TypeKind::Pointer || kind == TypeKind::Reference;
  if (depth > kMaxTypeDepth ||
      (!is_pointer && kind != TypeKind::Array && kind != TypeKind::Typedef && kind != TypeKind::Qualified))
    return type;
  bool is_target_known = true;
  const Type& target = with_bounds(type.target(), environment, is_target_known, depth + 1);
  if (!is_pointer && !is_target_known) is_known = false;
  if (type.dynamic_bound()) {
    const std::optional<std::uint64_t> count = read_count(*type.dynamic_bound(), environment);
    if (count && *count >> 48 == 0) return array_of(target, count);
    is_known = false;
    return type;
  }
  if (&target == &type.target()) return type;
  if (is_pointer)
    return kind == TypeKind::Pointer ? pointer_to(target, type.space()) : reference_to(target, type.space());
  if (kind == TypeKind::Array) return array_of(target, type.count());
  return kind == TypeKind::Typedef ? typedef_of(target, type.name())
                                   : qualified(target, type.spec().qualifiers);
}

// When a program uses a library's variable, the dynamic linker moves that variable into the program.
std::optional<Address> copy_in_executable(const VariableRef& reference, const ModuleList& modules) {
  const Variable& variable = *reference.variable;
  if (!variable.is_external || reference.module->kind() != ModuleKind::Library || !modules.executable())
    return std::nullopt;
  const std::string& name = variable.linkage_name.empty() ? variable.name : variable.linkage_name;
  const std::optional<Symbol> copy = modules.executable()->find_symbol(name);
  if (!copy || !copy->is_global || copy->kind != SymbolKind::Object) return std::nullopt;
  const std::optional<Symbol> original = reference.module->find_symbol(name);
  return original && original->is_global ? std::optional(generic_address(copy->address)) : std::nullopt;
}

// GCC keeps values in scratch registers across calls to functions that it has seen. Clang does not, but may
// say so.
bool outlasts_call(const Location& location, const FrameEnvironment& environment) {
  const Frame* frame = environment.frame();
  const Function* function = frame ? frame->place().function : nullptr;
  if (!function || frame->activation().tail_depth != 0 ||
      !function->unit->info().producer.starts_with("GNU "))
    return false;
  const FileAddress after = environment.module().file_address(frame->pc());
  return function->contains(after) && &location.at(after) == &program_here(location, environment);
}

Located locate_in(const VariableRef& variable, const FrameEnvironment& plain) {
  const FrameEnvironment environment =
      outlasts_call(variable.variable->location(), plain) ? plain.with_spared_registers() : plain;
  bool is_known = true;
  const Type& type = with_bounds(*variable.variable->type, environment, is_known);
  if (!is_known) return {&type, {Piece{}}};
  Located located{&type, PieceList(variable, environment, type.size())
                             .evaluate(program_here(variable.variable->location(), environment))};
  if (located.pieces.front().kind == Piece::Kind::Memory)
    if (const std::optional<Address> copy = copy_in_executable(variable, environment.modules()))
      located.pieces.front().address = *copy;
  return located;
}

// The register in which a parameter arrives, if its location at the function's entry is just that.
std::optional<std::uint64_t> arrival_register(const Variable& parameter, const Function& function) {
  const LocationProgram& program = parameter.location().at(function.entry);
  const bool is_register = program.size() == 1 && program.front().op == Op::InRegister;
  const bool is_entry_value = program.size() == 2 && program.front().op == Op::EntryValue &&
                              program.front().b == 0 && program.back().op == Op::StackValue;
  return is_register || is_entry_value ? std::optional(program.front().a) : std::nullopt;
}

}  // namespace

Located locate(const VariableRef& variable, const Frame& frame) {
  return locate_in(variable, FrameEnvironment(*variable.module, frame));
}

Located locate(const VariableRef& variable, const ModuleList& modules, Target* target, LaneRef lane) {
  if (variable.variable->location().needs_frame()) throw Error(ErrorKind::Usage, "No frame selected.");
  return locate_in(variable, FrameEnvironment(*variable.module, modules, target, lane));
}

std::optional<Located> locate_at_entry(const VariableRef& parameter, const Frame& frame) {
  const Function* function = frame.place().function;
  if (!function || frame.kind() == FrameKind::Inlined) return std::nullopt;
  const std::optional<std::uint64_t> number = arrival_register(*parameter.variable, *function);
  if (!number) return std::nullopt;
  const FrameEnvironment environment(*parameter.module, frame);
  const Type& type = *parameter.variable->type;
  Located located{
      &type,
      PieceList(parameter, environment, type.size()).evaluate({{Op::EntryValue, *number}, {Op::StackValue}})};
  return located.pieces.back().kind == Piece::Kind::Computed ? std::optional(located) : std::nullopt;
}

const Frame* find_frame_of(const Scope& scope, const Frame& start) {
  for (const Frame* frame = &start; frame; frame = frame->caller())
    for (const Scope* open = frame->place().scope; open;
         open = open->kind == ScopeKind::Block ? open->parent : nullptr)
      if (open == &scope) return frame;
  return nullptr;
}

}  // namespace lanedb
