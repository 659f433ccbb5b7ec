#include "backends/linux/register_layout.h"

#include <cpuid.h>

#include <algorithm>
#include <array>
#include <vector>

#include "arch/x86_registers.h"

namespace lanedb::native {
namespace {

using namespace x86;

// The state components of XSAVE, by their bit numbers.
enum Component : unsigned {
  kX87 = 0,
  kSse = 1,
  kYmmHigh = 2,
  kOpmask = 5,
  kZmmHigh = 6,
  kUpperZmm = 7,
  kProtectionKeys = 9
};

constexpr std::size_t kLegacySize = 512, kEnabledComponents = 464, kStatusWord = 2, kTagByte = 4,
                      kX87Stack = 32;

struct Slice {
  Component component;
  std::size_t offset;
  std::size_t size;
};

SaveComponent own_component(unsigned number) {
  SaveComponent component{number};
  unsigned unused = 0;
  __get_cpuid_count(0xd, number, &component.size, &component.offset, &unused, &unused);
  return component;
}

const SaveLayout& own_layout() {
  static const SaveLayout layout = [] {
    SaveLayout found{};
    for (unsigned each = kYmmHigh; each < found.size(); ++each) found[each] = own_component(each).offset;
    return found;
  }();
  return layout;
}

std::vector<Slice> vector_slices(std::size_t n, std::size_t size, const SaveLayout& layout) {
  if (n >= 16) return {{kUpperZmm, layout[kUpperZmm] + 64 * (n - 16), size}};
  std::vector<Slice> slices{{kSse, 160 + 16 * n, 16}};
  if (size >= 32) slices.push_back({kYmmHigh, layout[kYmmHigh] + 16 * n, 16});
  if (size >= 64) slices.push_back({kZmmHigh, layout[kZmmHigh] + 32 * n, 32});
  return slices;
}

std::vector<Slice> slices_of(Register id, const SaveLayout& layout) {
  constexpr std::pair<Register, Slice> kControl[] = {
      {kFctrl, {kX87, 0, 2}},  {kFstat, {kX87, kStatusWord, 2}}, {kFtag, {kX87, kTagByte, 1}},
      {kFop, {kX87, 6, 2}},    {kFioff, {kX87, 8, 4}},           {kFiseg, {kX87, 12, 4}},
      {kFooff, {kX87, 16, 4}}, {kFoseg, {kX87, 20, 4}},          {kMxcsr, {kSse, 24, 4}}};
  for (const auto& [control, slice] : kControl)
    if (id == control) return {slice};
  for (unsigned n = 0; n < 32; ++n) {
    if (id == xmm(n) || id == ymm(n) || id == zmm(n))
      return vector_slices(n, id == xmm(n) ? 16 : id == ymm(n) ? 32 : 64, layout);
    if (n < 8 && id == st(n)) return {{kX87, kX87Stack + std::size_t{16} * n, 10}};
    if (n < 8 && id == opmask(n)) return {{kOpmask, layout[kOpmask] + std::size_t{8} * n, 8}};
  }
  return {};
}

bool has_all(ByteView area, const std::vector<Slice>& slices, const SaveLayout& layout) {
  return !slices.empty() && std::all_of(slices.begin(), slices.end(), [&](const Slice& slice) {
    return slice.offset + slice.size <= area.size() &&
           (slice.component <= kSse ||
            (layout[slice.component] != 0 && (area[kEnabledComponents] >> slice.component & 1) != 0));
  });
}

// The kernel ignores a component that is not marked as in use.
void mark_in_use(MutableByteView area, Component component) {
  if (area.size() > kLegacySize) area[kLegacySize] |= static_cast<std::uint8_t>(1U << component);
}

// The area keeps one bit of each two-bit tag; the rest follows from the register's value.
std::uint32_t full_tag_word(ByteView area) {
  enum : unsigned { kValid, kZero, kSpecial, kEmpty };
  const unsigned top = area[kStatusWord + 1] >> 3 & 7U;
  std::uint32_t word = 0;
  for (unsigned n = 0; n < 8; ++n) {
    const ByteView value = area.subspan(kX87Stack + std::size_t{16} * ((n - top) & 7U));
    const auto fraction = load<std::uint64_t>(value);
    const unsigned exponent = load<std::uint16_t>(value.subspan(8)) & 0x7fffU;
    unsigned tag = exponent != 0 && exponent != 0x7fff && fraction >> 63 != 0 ? kValid : kSpecial;
    if (exponent == 0 && fraction == 0) tag = kZero;
    if ((area[kTagByte] >> n & 1) == 0) tag = kEmpty;
    word |= tag << 2 * n;
  }
  return word;
}

std::optional<Bytes> read_saved(ByteView area, const SaveLayout& layout, Register id) {
  const std::vector<Slice> slices = slices_of(id, layout);
  if (!has_all(area, slices, layout)) return std::nullopt;
  if (id == kFtag) return bytes_of(full_tag_word(area));
  Bytes bytes;
  for (const Slice& slice : slices)
    bytes.insert(bytes.end(), area.data() + slice.offset, area.data() + slice.offset + slice.size);
  if (bytes.size() < 4) bytes.resize(4);
  return bytes;
}

}  // namespace

PortableArea make_portable(ByteView area) {
  constexpr std::size_t kHeaderEnd = 576;
  constexpr SaveComponent kPortable[] = {{kYmmHigh, 256, 576},
                                         {kOpmask, 64, 1088},
                                         {kZmmHigh, 512, 1152},
                                         {kUpperZmm, 1024, 1664},
                                         {kProtectionKeys, 8, 2688}};
  PortableArea portable{{area.data(), area.data() + std::min(area.size(), kHeaderEnd)}};
  if (area.size() < kHeaderEnd) return portable;
  std::uint64_t kept = 1 << kX87 | 1 << kSse;
  for (const SaveComponent& component : kPortable) {
    if ((load<std::uint64_t>(area.subspan(kEnabledComponents)) >> component.number & 1) == 0) continue;
    const std::size_t start = own_component(component.number).offset;
    if (start + component.size > area.size()) continue;
    portable.bytes.resize(component.offset + component.size);
    std::copy_n(&area[start], component.size, &portable.bytes[component.offset]);
    portable.components.push_back(component);
    kept |= std::uint64_t{1} << component.number;
  }
  for (const std::size_t mask : {kEnabledComponents, kLegacySize})
    std::copy_n(bytes_of(load<std::uint64_t>(area.subspan(mask)) & kept).begin(), sizeof kept,
                &portable.bytes[mask]);
  return portable;
}

SaveLayout likely_save_layout(ByteView area) {
  constexpr std::size_t kWithProtectionKeys = 8, kPacked = 2432, kIntel = 2688, kIntelWithTiles = 11008;
  const auto is = [&](std::size_t size) {
    return area.size() == size || area.size() == size + kWithProtectionKeys;
  };
  if (is(kPacked)) return {0, 0, 576, 0, 0, 832, 896, 1408};
  if (is(kIntel) || is(kIntelWithTiles)) return {0, 0, 576, 0, 0, 1088, 1152, 1664};
  return {0, 0, 576};
}

unsigned long long* find_general(GeneralRegisters& registers, Register id) {
  using R = GeneralRegisters;
  static constexpr std::pair<Register, unsigned long long R::*> kFields[] = {
      {kRip, &R::rip},        {kRsp, &R::rsp},        {kRbp, &R::rbp},         {kRax, &R::rax},
      {kRbx, &R::rbx},        {kRcx, &R::rcx},        {kRdx, &R::rdx},         {kRsi, &R::rsi},
      {kRdi, &R::rdi},        {kR8, &R::r8},          {kR9, &R::r9},           {kR10, &R::r10},
      {kR11, &R::r11},        {kR12, &R::r12},        {kR13, &R::r13},         {kR14, &R::r14},
      {kR15, &R::r15},        {kEflags, &R::eflags},  {kCs, &R::cs},           {kSs, &R::ss},
      {kDs, &R::ds},          {kEs, &R::es},          {kFs, &R::fs},           {kGs, &R::gs},
      {kFsBase, &R::fs_base}, {kGsBase, &R::gs_base}, {kOrigRax, &R::orig_rax}};
  for (const auto& [each, field] : kFields)
    if (each == id) return &(registers.*field);
  return nullptr;
}

std::optional<Bytes> read_register(GeneralRegisters general, ByteView area, const SaveLayout& layout,
                                   Register id) {
  const unsigned long long* field = find_general(general, id);
  if (!field) return read_saved(area, layout, id);
  Bytes bytes = bytes_of(*field);
  if (id >= kEflags && id <= kGs) bytes.resize(4);
  return bytes;
}

std::optional<Bytes> read_extended(ByteView area, Register id) {
  return read_saved(area, own_layout(), id);
}

bool write_extended(MutableByteView area, Register id, ByteView bytes) {
  const std::vector<Slice> slices = slices_of(id, own_layout());
  if (!has_all(area, slices, own_layout())) return false;
  std::uint8_t in_use = 0;
  if (id == kFtag) {
    for (unsigned n = 0; n < 8; ++n)
      if ((load<std::uint16_t>(bytes) >> 2 * n & 3) != 3) in_use |= static_cast<std::uint8_t>(1U << n);
    bytes = view_of(in_use);
  }
  for (const Slice& slice : slices) {
    const std::size_t count = std::min(slice.size, bytes.size());
    std::copy_n(bytes.data(), count, area.data() + slice.offset);
    bytes = bytes.subspan(count);
    mark_in_use(area, slice.component);
  }
  return true;
}

void set_x87_depth(MutableByteView area, unsigned depth) {
  const unsigned top = (8 - depth) & 7U;
  area[kStatusWord + 1] = static_cast<std::uint8_t>((area[kStatusWord + 1] & ~0x38U) | top << 3);
  area[kTagByte] = static_cast<std::uint8_t>(0xff00U >> depth);
  mark_in_use(area, kX87);
}

}  // namespace lanedb::native
