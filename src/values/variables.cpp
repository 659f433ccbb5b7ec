#include "values/variables.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/error.h"
#include "stack/locate.h"
#include "target/target.h"
#include "values/bits.h"

namespace lanedb {
namespace {

// An implicit pointer may lead to another, and in damaged debug information back to itself.
constexpr int kMaxSyntheticDepth = 4;
constexpr std::uint64_t kLargestInPieces = 1 << 20;

// Values outlive frames, so the frame is found again when it is written to.
void write_register_bits(const Viewpoint& viewpoint, FrameId frame_id, const Piece& piece, std::uint64_t bit,
                         ByteView from, std::uint64_t from_bit, std::uint64_t count) {
  Stack stack(*viewpoint.target(), viewpoint.modules(), viewpoint.lane());
  const Frame* frame = stack.find(frame_id);
  if (!frame) throw Error(ErrorKind::Usage, "Value being assigned to is no longer active.");
  std::optional<Bytes> bytes = frame->read_register(piece.id);
  if (!bytes) throw Error(ErrorKind::Usage, "Attempt to assign to a register that was not saved.");
  copy_bits(*bytes, bit, from, from_bit, count);
  frame->write_register(piece.id, *bytes);
}

Value::Writer piece_writer(std::vector<Piece> pieces, FrameId frame_id, Viewpoint viewpoint) {
  return [pieces = std::move(pieces), frame_id, viewpoint = std::move(viewpoint)](
             std::uint64_t first, std::uint64_t count, ByteView bytes) {
    // The first pass only checks, so that a refusal changes nothing.
    for (const bool writes : {false, true}) {
      std::uint64_t end = 0;
      for (const Piece& piece : pieces) {
        const std::uint64_t start = std::exchange(end, end + piece.bit_size);
        const std::uint64_t low = std::max(first, start), high = std::min(first + count, end);
        if (low >= high) continue;
        if (piece.kind == Piece::Kind::OptimizedOut)
          throw Error(ErrorKind::Unavailable, "value has been optimized out");
        if (piece.kind != Piece::Kind::Memory && piece.kind != Piece::Kind::Register)
          throw Error(ErrorKind::Usage, "Left operand of assignment is not an lvalue.");
        if (!writes) continue;
        const std::uint64_t bit = piece.bit_offset + low - start;
        if (piece.kind == Piece::Kind::Memory)
          write_bits(viewpoint, piece.address, bit, bytes, low - first, high - low);
        else
          write_register_bits(viewpoint, frame_id, piece, bit, bytes, low - first, high - low);
      }
    }
  };
}

Value assemble(const Located& located, const Frame* frame, const Viewpoint& viewpoint, int depth) {
  const Type& type = *located.type;
  const Piece& first = located.pieces.front();
  if (located.pieces.size() == 1 && first.kind == Piece::Kind::Memory && first.bit_offset == 0)
    return Value::at(type, first.address, viewpoint);
  if (type.size() > kLargestInPieces) return Value::optimized_out(type, viewpoint);

  Value::Contents contents{Bytes(type.size()), Bytes(type.size())};
  std::uint64_t bit = 0;
  bool has_register = false;
  for (const Piece& piece : located.pieces) {
    const std::uint64_t count = std::min(piece.bit_size, type.size() * 8 - bit);
    if (piece.kind == Piece::Kind::Memory)
      read_bits(viewpoint, piece.address, piece.bit_offset, contents.bytes, bit, count);
    else if (piece.kind == Piece::Kind::Register || piece.kind == Piece::Kind::Computed)
      copy_bits(contents.bytes, bit, piece.bytes, piece.bit_offset, count);
    else
      set_bits(contents.missing, bit, count);
    if (piece.kind == Piece::Kind::ImplicitPointer && frame && depth < kMaxSyntheticDepth) {
      const Value pointee = assemble(locate(piece.pointee, *frame), frame, viewpoint, depth + 1);
      contents.synthetic_pointers.push_back(
          {bit / 8, std::make_shared<const Value>(pointee), piece.pointee_offset});
    }
    has_register |= piece.kind == Piece::Kind::Register;
    bit += count;
  }
  return Value::of(type, std::move(contents), viewpoint)
      .stored_by(piece_writer(located.pieces, has_register ? frame->id().physical() : FrameId{}, viewpoint));
}

}  // namespace

Value located_value(const Located& located, const Frame* frame, const Viewpoint& viewpoint) {
  return assemble(located, frame, viewpoint, 0);
}

Value read_variable(const VariableRef& variable, const Frame& frame, const Viewpoint& viewpoint) {
  return located_value(locate(variable, frame), &frame, viewpoint);
}

Value read_variable(const VariableRef& variable, const Viewpoint& viewpoint) {
  // A device finds its globals through registers.
  if (Target* target = viewpoint.target();
      target && variable.variable->location().needs_frame() && target->info().device) {
    Stack stack(*target, viewpoint.modules(), viewpoint.lane());
    return read_variable(variable, stack.top(), viewpoint);
  }
  return located_value(locate(variable, viewpoint.modules(), viewpoint.target(), viewpoint.lane()), nullptr,
                       viewpoint);
}

Value read_entry_value(const VariableRef& parameter, const Frame& frame, const Viewpoint& viewpoint) {
  const std::optional<Located> located = locate_at_entry(parameter, frame);
  return located ? located_value(*located, &frame, viewpoint)
                 : Value::optimized_out(*parameter.variable->type, viewpoint);
}

Value register_value(const RegisterInfo& info, const Frame& frame, const Viewpoint& viewpoint) {
  const Type& type = register_type(info);
  std::optional<Bytes> bytes = frame.read_register(info.id);
  if (!bytes || bytes->size() < info.offset + type.size())
    return Value::of(type, Value::Contents{.absence = {"<not saved>", "value has been optimized out"}},
                     viewpoint);
  const Piece piece{.kind = Piece::Kind::Register,
                    .bit_size = type.size() * 8,
                    .bit_offset = std::uint64_t{info.offset} * 8,
                    .id = info.id,
                    .bytes = std::move(*bytes)};
  return located_value({&type, {piece}}, &frame, viewpoint);
}

}  // namespace lanedb
