#pragma once

#include <cstdint>
#include <string_view>

// What the writer and the reader of core files agree on, beyond <elf.h>, <sys/procfs.h> and CoreNote.
namespace lanedb::native {

constexpr std::string_view kOwnNoteName = "LANEDB";
// In version 1, memory that a segment covers and does not store is known to be as it was mapped: zeros, or
// the file's bytes. Memory that is not known has no segment. No other writer keeps the two apart.
constexpr std::uint32_t kCoreVersion = 1;

constexpr std::uint64_t kCorePage = 4096;
// What an XSAVE area starts with, and NT_FPREGSET is.
constexpr std::size_t kFloatingPointSet = 512;
// What the kernel adds to the path of a mapped file that has none any more.
constexpr std::string_view kDeleted = " (deleted)";

// NT_X86_XSAVE_LAYOUT, from Linux 6.12: an entry for each component of the XSAVE area after the first two.
constexpr std::uint32_t kSaveLayoutNote = 0x205;
struct SaveComponent {
  std::uint32_t number, size, offset, flags;
};

// NT_FILE is a count, a page size, these, and then as many paths.
struct FileEntry {
  std::uint64_t begin, end, page;
};

}  // namespace lanedb::native
