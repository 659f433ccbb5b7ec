// Core files that users keep hold these structures. If a test here fails, change the version that it names,
// and see to it that files of the old one are still read or are refused by name.
#include <gtest/gtest.h>

#include <cstddef>

#include "arch/x86_kept_registers.h"
#include "backends/linux/register_layout.h"
#include "device/abi/addresses.h"
#include "device/abi/core_index.h"
#include "device/abi/launch_log.h"
#include "target/core_file.h"

namespace lanedb {
namespace {

using Numbers = std::vector<std::size_t>;

TEST(StoredLayout, OfTheArena) {
  using namespace abi;
  ASSERT_EQ(version, 2U);
  EXPECT_EQ((Numbers{offsetof(Arena, version), offsetof(Arena, busy), offsetof(Arena, engine_thread),
                     offsetof(Arena, threads), offsetof(Arena, modules), offsetof(Arena, allocations),
                     offsetof(Arena, launch), offsetof(Arena, started_groups), offsetof(Arena, message),
                     offsetof(Arena, request), offsetof(Arena, history), sizeof(Arena)}),
            (Numbers{8, 12, 24, 112, 128, 144, 160, 272, 280, 1304, 2424, 2552}));
  EXPECT_EQ((Numbers{offsetof(ThreadRecord, stop), offsetof(ThreadRecord, frame_count),
                     offsetof(ThreadRecord, stack), offsetof(ThreadRecord, group_id), sizeof(ThreadRecord),
                     sizeof(ThreadDetail), sizeof(FrameRecord), sizeof(ValueRecord), sizeof(VariableRecord),
                     sizeof(ModuleRecord), sizeof(LaunchEntry), sizeof(LaunchLog), sizeof(HostStack),
                     raw(Stop::BadAccess)}),
            (Numbers{16, 32, 48, 88, 136, 4352, 32, 32, 16, 24, 112, 114800, 776, 7}));
  EXPECT_EQ((Numbers{private_space, local_space, code_space, module_span, interleaved(13, 5, 16)}),
            (Numbers{1UL << 61, 1UL << 62, 1UL << 47, 1UL << 32, 213}));
}

TEST(StoredLayout, OfTheIndex) {
  using namespace abi;
  ASSERT_EQ(core_index_version, 1U);
  EXPECT_EQ((Numbers{offsetof(CoreIndex, version), offsetof(CoreIndex, layout), sizeof(EngineLayout),
                     offsetof(LiveLaunch, running_thread), sizeof(LiveLaunch)}),
            (Numbers{16, 56, 132, 40, 320}));
}

TEST(StoredLayout, OfOurNotes) {
  ASSERT_EQ(native::kCoreVersion, 1U);
  EXPECT_EQ((Numbers{raw(CoreNote::Version), raw(CoreNote::DevicePcs), raw(CoreNote::Time)}),
            (Numbers{0x4c440001, 0x4c440005, 0x4c440006}));
  using namespace x86;
  EXPECT_EQ(kKeptRegisters, (std::array{kRip, kRdi, kRsi, kRdx, kRcx, kR8, kR9}));
}

// The first byte of zmm16, from an area with AVX-512 that has a mark where each kind of processor keeps it.
std::optional<int> first_of_zmm16(std::size_t size) {
  Bytes area(size);
  area[464] = 0xe7;
  area[1408] = 'A';
  area[1664] = 'I';
  const auto bytes = native::read_register({}, area, native::likely_save_layout(area), x86::zmm(16));
  return bytes ? std::optional<int>(bytes->front()) : std::nullopt;
}

TEST(SaveArea, OfAnotherProcessorIsKnownByItsSizeOrNotAtAll) {
  EXPECT_EQ(first_of_zmm16(2440), 'A');
  EXPECT_EQ(first_of_zmm16(2696), 'I');
  EXPECT_EQ(first_of_zmm16(11008), 'I');
  EXPECT_EQ(first_of_zmm16(3000), std::nullopt);
}

}  // namespace
}  // namespace lanedb
