#include "runtimes/opencl/memory_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "base/interrupt.h"
#include "base/text.h"
#include "target/core_file.h"
#include "target/target.h"

namespace lanedb::opencl {
namespace {

constexpr std::uint64_t kChunk = 16 << 20;
constexpr std::uint64_t kLongestText = 1 << 20;
constexpr std::uint64_t kMostSearched = std::uint64_t{2} << 30;

// Writable memory that belongs to no file, and is in use.
std::vector<PcRange> heap_ranges(int pid) {
  std::vector<PcRange> ranges;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() < 5 || words[1] != "rw-p" || (words.size() > 5 && words[5] != "[heap]")) continue;
    char* dash = nullptr;
    const Pc begin = std::strtoull(line.c_str(), &dash, 16);
    ranges.push_back({begin, std::strtoull(dash + 1, nullptr, 16)});
  }
  return ranges;
}

bool is_binary(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return code < ' ' && (code < '\t' || code > '\r');
}

}  // namespace

std::vector<std::string> find_strings_with(Target& process, std::string_view word) {
  const StoredProcess* stored = stored_process(&process);
  const std::vector<PcRange> ranges = stored != nullptr ? stored->heap : heap_ranges(process.info().pid);
  std::uint64_t total = 0;
  for (const PcRange range : ranges) total += range.end - range.begin;
  if (total > kMostSearched) return {};

  std::set<std::string> found;
  Bytes buffer(kChunk + 2 * kLongestText);
  for (const PcRange range : ranges) {
    for (Pc start = range.begin; start < range.end; start += kChunk) {
      check_interrupt();
      // With a margin on each side, so that a text around any word in the chunk is whole.
      const Pc first = start - std::min(start - range.begin, kLongestText);
      const MutableByteView window(buffer.data(), std::min(start + kChunk + kLongestText, range.end) - first);
      const std::string_view bytes(reinterpret_cast<const char*>(window.data()),
                                   process.read({}, generic_address(first), window));
      for (std::size_t at = bytes.find(word, start - first); at < start - first + kChunk;) {
        const auto here = bytes.begin() + at;
        const auto end = std::find_if(here, bytes.end(), is_binary);
        found.emplace(std::find_if(std::make_reverse_iterator(here), bytes.rend(), is_binary).base(), end);
        at = bytes.find(word, static_cast<std::size_t>(end - bytes.begin()));
      }
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace lanedb::opencl
