#include "backends/linux/core_plan.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "backends/linux/core_format.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace lanedb::native {
namespace {

// The bits of /proc/PID/coredump_filter.
enum Kind : unsigned {
  kPrivateMemory,
  kSharedMemory,
  kPrivateFile,
  kSharedFile,
  kPrivateHuge = 5,
  kSharedHuge
};
constexpr std::uint64_t kDefaultFilter = 0x33;

// A shorter run of untouched pages is not worth two segments.
constexpr std::uint64_t kShortestGap = 256 << 10;
// Up to this size a file's data is stored whole, so that it can be read where the file is missing.
constexpr std::uint64_t kLargestWholeData = 16 << 20;
// How much shared memory saving may make the process allocate, where the holes in it cannot be found.
constexpr std::uint64_t kMostFilledHoles = 256 << 20;

using Runs = std::vector<PcRange>;

struct Region : CoreMapping {
  std::string permissions;
  std::string traits;  // VmFlags, with a blank on each side of each
  bool has_own_pages = false;
  std::uint64_t resident = 0;  // in bytes

  bool has(std::string_view trait) const { return contains(traits, fmt::format(" {} ", trait)); }
  bool has_file() const { return path.starts_with('/') && path != "/dev/zero"; }
  bool is_deleted() const { return path.ends_with(kDeleted); }
  bool is_shared() const { return permissions.ends_with('s'); }
  bool permits(char letter) const { return permissions.find(letter) != std::string::npos; }
  // Reading a device's memory can have effects.
  bool is_device() const {
    return has("io") || has("pf") ||
           (path.starts_with("/dev/") && !path.starts_with("/dev/zero") && !path.starts_with("/dev/shm/") &&
            !has("ht"));
  }
};

std::uint64_t parse_hex(std::string_view digits) {
  return std::strtoull(std::string(digits).c_str(), nullptr, 16);
}

std::vector<Region> list_regions(pid_t task) {
  const std::string text = read_file(proc_path(task, "smaps"));
  std::vector<Region> regions;
  for (std::string_view line : split(text, '\n')) {
    const std::string_view first = take_word(line);
    if (!first.empty() && !first.ends_with(':')) {
      Region& region = regions.emplace_back();
      region.range = {parse_hex(first), parse_hex(first.substr(first.find('-') + 1))};
      region.permissions = take_word(line);
      region.offset = parse_hex(take_word(line));
      take_word(line);  // the device
      take_word(line);  // the inode
      region.path = line;
    } else if (first == "VmFlags:") {
      regions.back().traits = fmt::format(" {} ", line);
    } else if (first == "Rss:") {
      regions.back().resident = static_cast<std::uint64_t>(parse_integer(take_word(line)).value_or(0)) << 10;
    } else if (first == "Anonymous:" || first == "Swap:" || first == "Private_Hugetlb:" ||
               first == "Shared_Hugetlb:") {
      regions.back().has_own_pages |= take_word(line) != "0";
    }
  }
  if (regions.empty()) throw Error(ErrorKind::System, "Cannot read {}.", proc_path(task, "smaps"));
  return regions;
}

void add_run(Runs& runs, PcRange run, std::uint64_t shortest_gap) {
  if (!runs.empty() && run.begin - runs.back().end <= shortest_gap)
    runs.back().end = run.end;
  else
    runs.push_back(run);
}

// Finds the pages that the process has made its own, or with `counts_shared`, all that it has in use.
class PageMap {
 public:
  explicit PageMap(pid_t task, bool counts_shared = false)
      : file_(open(proc_path(task, "pagemap").c_str(), O_RDONLY | O_CLOEXEC)),
        counts_shared_(counts_shared) {}

  Runs own_pages(PcRange range, std::uint64_t shortest_gap) const {
    Runs runs;
    if (scan(range, shortest_gap, runs)) return runs;
    runs.clear();
    return read_entries(range, shortest_gap, runs) ? runs : Runs{range};
  }

 private:
  // PAGEMAP_SCAN, from Linux 6.7, passes over empty page tables.
  bool scan(PcRange range, std::uint64_t shortest_gap, Runs& runs) const {
    struct Found {
      std::uint64_t begin, end, categories;
    };
    struct Request {
      std::uint64_t size, flags, begin, end, walk_end, found, room, most_pages, inverted, all_of, any_of,
          returned;
    };
    constexpr std::uint64_t kFile = 1 << 2, kPresent = 1 << 3, kSwapped = 1 << 4;
    std::array<Found, 256> found{};
    for (Pc at = range.begin; at < range.end;) {
      check_interrupt();
      Request request{.size = sizeof request,
                      .begin = at,
                      .end = range.end,
                      .found = reinterpret_cast<std::uint64_t>(found.data()),
                      .room = found.size(),
                      .inverted = counts_shared_ ? 0 : kFile,
                      .all_of = counts_shared_ ? 0 : kFile,
                      .any_of = kPresent | kSwapped};
      const int count = ioctl(file_.get(), _IOWR('f', 16, Request), &request);
      if (count < 0 || request.walk_end <= at) return false;
      for (const Found& run : std::span(found).first(count))
        add_run(runs, {run.begin, run.end}, shortest_gap);
      at = request.walk_end;
    }
    return true;
  }

  bool read_entries(PcRange range, std::uint64_t shortest_gap, Runs& runs) const {
    constexpr std::uint64_t kEntriesAtOnce = 1 << 16;
    std::vector<std::uint64_t> entries;
    for (Pc at = range.begin; at < range.end;) {
      check_interrupt();
      entries.resize(std::min(kEntriesAtOnce, (range.end - at) / kCorePage));
      const std::size_t size = entries.size() * sizeof entries[0];
      const auto place = static_cast<off_t>(at / kCorePage * sizeof entries[0]);
      if (pread(file_.get(), entries.data(), size, place) != static_cast<ssize_t>(size)) return false;
      for (const std::uint64_t entry : entries) {
        const bool is_present_or_swapped = entry >> 62 != 0;
        const bool is_files = (entry >> 61 & 1) != 0;
        if (is_present_or_swapped && (counts_shared_ || !is_files))
          add_run(runs, {at, at + kCorePage}, shortest_gap);
        at += kCorePage;
      }
    }
    return true;
  }

  FileDescriptor file_;
  bool counts_shared_;
};

class Planner {
 public:
  Planner(pid_t task, const Memory& memory, Runs excluded)
      : task_(task), memory_(memory), pages_(task), excluded_(std::move(excluded)) {
    std::sort(excluded_.begin(), excluded_.end(), [](PcRange a, PcRange b) { return a.begin < b.begin; });
    const std::string filter = read_file(proc_path(task, "coredump_filter"));
    filter_ = filter.empty() ? kDefaultFilter : parse_hex(filter);
  }

  CorePlan plan() && {
    for (const Region& region : list_regions(task_)) {
      const auto holds_it = [&](PcRange own) {
        return own.begin <= region.range.begin && region.range.end <= own.end;
      };
      if (std::any_of(excluded_.begin(), excluded_.end(), holds_it)) continue;
      if (region.has_file()) plan_.files.push_back(region);
      if (region.path == "[vdso]")
        store(region, {region.range});
      else if (region.has("dd") || region.is_device() || region.path == "[vsyscall]")
        continue;
      else if (region.is_shared())
        add_shared(region);
      else
        region.has_file() && !region.has("ht") ? add_private_file(region) : add_private_memory(region);
    }
    return std::move(plan_);
  }

 private:
  bool wants(Kind kind) const { return (filter_ >> kind & 1) != 0; }

  void add_private_memory(const Region& region) {
    if (!wants(region.has("ht") ? kPrivateHuge : kPrivateMemory)) return;
    if (region.has("ht")) return store(region, {region.range});
    // What a userfaultfd has yet to supply is not zeros.
    if (region.has("um")) return store(region, pages_.own_pages(region.range, 0), false);
    store(region, region.has_own_pages ? pages_.own_pages(region.range, kShortestGap) : Runs{});
  }

  void add_private_file(const Region& region) {
    const bool is_data = !region.permits('x') && (region.permits('w') || region.has_own_pages);
    const bool is_small = region.range.end - region.range.begin <= kLargestWholeData;
    if (wants(kPrivateFile) || (wants(kPrivateMemory) && (region.is_deleted() || (is_data && is_small))))
      return store(region, {region.range});
    Runs runs = region.has_own_pages && wants(kPrivateMemory) ? pages_.own_pages(region.range, 0) : Runs{};
    // Its headers say which build of the file this was.
    const bool has_headers =
        region.offset == 0 && region.permits('r') &&
        memory_.get<std::uint32_t>(region.range.begin) == load<std::uint32_t>(view_of(ELFMAG));
    if (has_headers && (runs.empty() || runs.front().begin != region.range.begin))
      runs.insert(runs.begin(), {region.range.begin, region.range.begin + kCorePage});
    store(region, runs, !region.has_own_pages || wants(kPrivateMemory));
  }

  void add_shared(const Region& region) {
    const bool is_memory = region.is_deleted() || !region.has_file();
    if (!wants(region.has("ht") ? kSharedHuge : is_memory ? kSharedMemory : kSharedFile)) {
      if (!is_memory && !region.permits('w')) store(region, {});
    } else if (const std::optional<Runs> written = is_memory ? written_pages(region) : std::nullopt) {
      store(region, *written, true, true);
    } else if (is_memory && region.range.end - region.range.begin > region.resident + kMostFilledHoles &&
               !region.has("ht")) {
      store(region, PageMap(task_, true).own_pages(region.range, 0), false);
    } else {
      store(region, {region.range});
    }
  }

  // Reading a hole in shared memory would fill it. Only a privileged debugger can ask where they are.
  std::optional<Runs> written_pages(const Region& region) const {
    const PcRange range = region.range;
    const std::string link = proc_path(task_, fmt::format("map_files/{:x}-{:x}", range.begin, range.end));
    const FileDescriptor file(open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const std::uint64_t shift = range.begin - region.offset;
    Runs runs;
    for (Pc at = range.begin; at < range.end; at = runs.back().end) {
      const off_t data = lseek(file.get(), static_cast<off_t>(at - shift), SEEK_DATA);
      if (data < 0 ? errno == ENXIO : shift + data >= range.end) break;
      const off_t hole = data < 0 ? -1 : lseek(file.get(), data, SEEK_HOLE);
      if (hole <= data) return std::nullopt;
      add_run(runs,
              {(shift + data) & -kCorePage, std::min((shift + hole + kCorePage - 1) & -kCorePage, range.end)},
              0);
    }
    return runs;
  }

  void store(const Region& region, const Runs& runs, bool is_rest_known = true, bool is_memory = false) {
    // A reader takes what is not stored from the file, unless none is named.
    if (is_memory && region.has_file() && (runs.size() != 1 || runs[0] != region.range))
      plan_.files.pop_back();
    const std::uint32_t flags = (region.permits('r') ? PF_R : 0) | (region.permits('w') ? PF_W : 0) |
                                (region.permits('x') ? PF_X : 0);
    Pc at = region.range.begin;
    for (const PcRange run : runs) {
      if (is_rest_known) add({{at, run.begin}, flags, false});
      add({run, flags, true});
      at = run.end;
    }
    if (is_rest_known) add({{at, region.range.end}, flags, false});
  }

  // The kernel joins the debugger's pages to a neighbour of the same kind.
  void add(CorePiece piece) {
    for (const PcRange own : excluded_) {
      if (own.end <= piece.range.begin || own.begin >= piece.range.end) continue;
      if (piece.range.begin < own.begin)
        plan_.pieces.push_back({{piece.range.begin, own.begin}, piece.flags, piece.is_stored});
      piece.range.begin = own.end;
    }
    if (piece.range.begin < piece.range.end) plan_.pieces.push_back(piece);
  }

  pid_t task_;
  const Memory& memory_;
  PageMap pages_;
  Runs excluded_;
  std::uint64_t filter_;
  CorePlan plan_;
};

}  // namespace

CorePlan plan_core(pid_t task, const Memory& memory, std::vector<PcRange> excluded) {
  return Planner(task, memory, std::move(excluded)).plan();
}

}  // namespace lanedb::native
