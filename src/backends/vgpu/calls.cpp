// Calls to a kernel's functions, in one lane.
#include <utility>

#include "backends/vgpu/device.h"
#include "base/error.h"
#include "device/abi/addresses.h"
#include "spirv/bits.h"
#include "symbols/type.h"

namespace lanedb::vgpu {
namespace {

using Attribute = spv::FunctionParameterAttribute;

constexpr std::uint64_t scratch_alignment = 128;

[[noreturn]] void throw_changed_signature() {
  throw Error(ErrorKind::Unsupported, "Cannot call this function: the compiler has changed its parameters.");
}

// Builds a call's arguments, and the private memory that holds its result and its temporaries.
class CallBuilder {
 public:
  CallBuilder(std::uint32_t stack_top, std::uint64_t result_size)
      : scratch(result_size),
        request{.kind = abi::Request::Kind::BeginCall,
                .scratch = static_cast<std::uint32_t>(spirv::round_up(stack_top, scratch_alignment))} {}

  std::uint64_t start() const { return abi::private_space + request.scratch; }

  void pass(const spirv::Type& parameter, ByteView bytes) {
    if (bytes.size() != parameter.size) throw_changed_signature();
    for (const spirv::Type::Member& scalar : parameter.scalars()) {
      const std::uint64_t value =
          load<std::uint64_t>(bytes.subspan(scalar.offset)) & spirv::low_bits(scalar.type->bits);
      add(static_cast<std::uint32_t>(value));
      if (scalar.type->bits > 32) add(static_cast<std::uint32_t>(value >> 32));
    }
  }

  void pass_copy(const spirv::Type& parameter, ByteView bytes) {
    if (parameter.kind != spirv::Type::Kind::Pointer) throw_changed_signature();
    scratch.resize(spirv::round_up(scratch.size(), scratch_alignment));
    pass(parameter, view_of(start() + scratch.size()));
    scratch.insert(scratch.end(), bytes.begin(), bytes.end());
  }

  Bytes scratch;
  abi::Request request;

 private:
  void add(std::uint32_t dword) {
    if (request.argument_count == request.arguments.size())
      throw Error(ErrorKind::Unsupported, "Cannot call this function: its arguments are too large.");
    request.arguments[request.argument_count++] = dword;
  }
};

// A result comes back as a dword for each scalar, or two, unless the function stores it through a pointer.
struct ResultLayout {
  struct Field {
    std::uint64_t offset;
    std::uint64_t size;
  };

  std::uint64_t size = 0;
  std::vector<Field> fields;
};

}  // namespace

class Device::CallInProgress final : public PendingCall {
 public:
  CallInProgress(std::shared_ptr<Device> device, LaneRef lane, std::uint64_t result_address,
                 ResultLayout layout)
      : device_(std::move(device)), lane_(lane), result_address_(result_address), layout_(std::move(layout)) {
    Thread& thread = device_->get(lane.thread);
    standing_ = std::exchange(thread.standing, {});
    was_resumed_ = thread.was_resumed;
    leader_ = device_->leader_;
    ++thread.call_count;
  }

  Bytes result() override {
    Bytes bytes(layout_.size);
    std::uint64_t address = result_address_;
    for (const ResultLayout::Field field : layout_.fields) {
      device_->lane_of(lane_).read(address, MutableByteView(bytes).subspan(field.offset, field.size));
      address += spirv::round_up(field.size, 4);
    }
    return bytes;
  }

  void restore() override {
    if (std::exchange(is_restored_, true) || device_->has_ended()) return;
    device_->link_->pause();
    Thread* thread = device_->find(lane_.thread);
    if (!thread) return;
    device_->carry_out(*thread, {.kind = abi::Request::Kind::EndCall});
    --thread->call_count;
    thread->standing = std::move(standing_);
    thread->was_resumed = was_resumed_;
    device_->reporting_.insert(lane_.thread);
    device_->leader_ = was_resumed_ ? leader_ : std::nullopt;
  }

 private:
  std::shared_ptr<Device> device_;
  LaneRef lane_;
  std::uint64_t result_address_;
  ResultLayout layout_;
  Standing standing_;
  bool was_resumed_ = false;
  std::optional<ThreadId> leader_;
  bool is_restored_ = false;
};

std::unique_ptr<PendingCall> Device::begin(LaneRef lane, Pc function, const Type& result,
                                           std::span<const CallArgument> arguments) {
  if (!has_ended()) link_->pause();
  Thread& thread = get(lane.thread);
  Program* program = find_program(programs_, function);
  if (!program)
    throw Error(ErrorKind::Usage, "Cannot call a function of the host in a thread of the device.");
  const spirv::Module& module = program->module();
  const spirv::Id callee = program->function_at(function).id;
  const std::vector<spirv::Instruction> parameters = module.parameters(callee);
  const bool stores_result =
      !parameters.empty() && module.has_attribute(parameters[0].result(), Attribute::Sret);
  if (parameters.size() != arguments.size() + stores_result) throw_changed_signature();

  const spirv::Type& returned = program->types().of(callee);
  ResultLayout layout{result.resolved().kind() == TypeKind::Void ? 0 : result.size()};
  if (stores_result)
    layout.fields = {{0, layout.size}};
  else if (layout.size != 0 && returned.size != layout.size)
    throw_changed_signature();
  else if (layout.size != 0)
    for (const spirv::Type::Member& scalar : returned.scalars())
      layout.fields.push_back({scalar.offset, scalar.type->size});

  CallBuilder call(thread.record.stack_top, std::max(layout.size, 8 * returned.scalar_count));
  if (stores_result) call.pass(program->types().get(parameters[0].type()), view_of(call.start()));
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const CallArgument& argument = arguments[index];
    const spirv::Type& parameter = program->types().get(parameters[index + stores_result].type());
    const bool is_copied = argument.is_temporary || (parameter.kind == spirv::Type::Kind::Pointer &&
                                                     argument.type->resolved().is_record());
    is_copied ? call.pass_copy(parameter, argument.bytes) : call.pass(parameter, argument.bytes);
  }
  call.request.lane = static_cast<std::uint32_t>(lane.lane);
  call.request.pc = function;
  call.request.scratch_size = static_cast<std::uint32_t>(spirv::round_up(call.scratch.size(), 8));
  carry_out(thread, call.request);
  lane_of(lane).write(call.start(), call.scratch);
  return std::make_unique<CallInProgress>(shared_from_this(), lane, call.start(), std::move(layout));
}

}  // namespace lanedb::vgpu
