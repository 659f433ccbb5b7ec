#include "backends/linux/core_dump.h"

#include <elf.h>
#include <sys/procfs.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "backends/linux/core_format.h"
#include "backends/linux/core_plan.h"
#include "backends/linux/new_file.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace lanedb::native {
namespace {

constexpr std::uint64_t kChunk = 1 << 20;
// For the segments that unreadable pages add to those that were planned.
constexpr std::size_t kSpareSegments = 32;

ByteView bytes_in(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

template <typename T>
ByteView bytes_in(const std::vector<T>& table) {
  return {reinterpret_cast<const std::uint8_t*>(table.data()), table.size() * sizeof(T)};
}

void append(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

class Notes {
 public:
  void add(std::string_view owner, std::uint32_t type, ByteView contents) {
    append(bytes_, view_of(Elf64_Nhdr{static_cast<Elf64_Word>(owner.size() + 1),
                                      static_cast<Elf64_Word>(contents.size()), type}));
    append(bytes_, bytes_in(owner));
    bytes_.resize((bytes_.size() + 4) / 4 * 4);
    append(bytes_, contents);
    bytes_.resize((bytes_.size() + 3) / 4 * 4);
  }
  void add(CoreNote type, ByteView contents) { add(kOwnNoteName, raw(type), contents); }
  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

int status_number(pid_t task, std::string_view name) {
  const std::string field = status_field(task, name);
  std::string_view words = field;
  return static_cast<int>(parse_integer(take_word(words)).value_or(0));
}

prpsinfo_t describe_process(pid_t pid, pid_t task) {
  prpsinfo_t info{};
  info.pr_sname = 't';
  info.pr_pid = pid;
  info.pr_ppid = status_number(task, "PPid");
  info.pr_pgrp = getpgid(pid);
  info.pr_sid = getsid(pid);
  info.pr_uid = status_number(task, "Uid");
  info.pr_gid = status_number(task, "Gid");
  trim(read_file(proc_path(pid, "comm"))).copy(info.pr_fname, sizeof info.pr_fname - 1);
  std::string words = read_file(proc_path(task, "cmdline"));
  std::replace(words.begin(), words.end(), '\0', ' ');
  trim(words).copy(info.pr_psargs, sizeof info.pr_psargs - 1);
  return info;
}

void add_status(Notes& notes, const DumpedThread& thread, const prpsinfo_t& process, int signal) {
  prstatus_t status;
  std::memset(&status, 0, sizeof status);
  status.pr_info.si_signo = signal;
  status.pr_cursig = static_cast<short>(signal);
  status.pr_pid = thread.task;
  status.pr_ppid = process.pr_ppid;
  status.pr_pgrp = process.pr_pgrp;
  status.pr_sid = process.pr_sid;
  static_assert(sizeof status.pr_reg == sizeof thread.registers);
  std::memcpy(&status.pr_reg, &thread.registers, sizeof thread.registers);
  status.pr_fpvalid = 1;
  notes.add("CORE", NT_PRSTATUS, view_of(status));
}

void add_rest_of_thread(Notes& notes, const DumpedThread& thread) {
  const ByteView area = thread.extended_registers;
  notes.add("CORE", NT_FPREGSET, area.first(std::min(area.size(), kFloatingPointSet)));
  if (area.size() > kFloatingPointSet) notes.add("LINUX", NT_X86_XSTATE, make_portable(area).bytes);
  notes.add(CoreNote::ThreadName, bytes_in(trim(read_file(proc_path(thread.task, "comm")))));
  if (!thread.kept_registers.empty()) notes.add(CoreNote::KeptRegisters, thread.kept_registers);
}

Bytes file_table(const std::vector<CoreMapping>& files) {
  Bytes table = bytes_of(std::array<std::uint64_t, 2>{files.size(), kCorePage});
  for (const CoreMapping& file : files)
    append(table, view_of(FileEntry{file.range.begin, file.range.end, file.offset / kCorePage}));
  for (const CoreMapping& file : files) append(table, bytes_in({file.path.c_str(), file.path.size() + 1}));
  return table;
}

// In the kernel's order, which some readers count on.
Notes make_notes(const CoreRequest& request, pid_t pid, const std::vector<DumpedThread>& threads,
                 const CorePlan& plan) {
  const DumpedThread& first = threads.front();
  const prpsinfo_t process = describe_process(pid, first.task);
  Notes notes;
  add_status(notes, first, process, request.signal);
  notes.add("CORE", NT_PRPSINFO, view_of(process));
  if (first.signal) notes.add("CORE", NT_SIGINFO, view_of(*first.signal));
  notes.add("CORE", NT_AUXV, bytes_in(read_file(proc_path(first.task, "auxv"))));
  notes.add("CORE", NT_FILE, file_table(plan.files));
  add_rest_of_thread(notes, first);
  for (const DumpedThread& thread : std::span(threads).subspan(1)) {
    add_status(notes, thread, process, request.signal);
    add_rest_of_thread(notes, thread);
  }
  if (first.extended_registers.size() > kFloatingPointSet)
    notes.add("LINUX", kSaveLayoutNote, bytes_in(make_portable(first.extended_registers).components));
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  notes.add(CoreNote::Time, view_of(std::int64_t{now.count()}));
  notes.add(CoreNote::Version, view_of(kCoreVersion));
  for (const auto& [type, contents] : request.notes) notes.add(type, contents);
  return notes;
}

// Copies memory to the file, and makes a segment for each stretch that could be read.
class SegmentWriter {
 public:
  SegmentWriter(NewFile& file, const Memory& memory, std::uint64_t start, std::vector<Elf64_Phdr>& segments)
      : file_(file), memory_(memory), end_(start), segments_(segments) {}

  void add(const CorePiece& piece) {
    const PcRange range = piece.range;
    if (!piece.is_stored) return add_segment(range, piece.flags, 0);
    for (Pc at = range.begin; at < range.end; at += kCorePage) {
      const std::uint64_t size = copy({at, range.end});
      if (size != 0) add_segment({at, at + size}, piece.flags, size);
      at += size;
    }
  }
  std::uint64_t end() const { return end_; }

 private:
  void add_segment(PcRange range, std::uint32_t flags, std::uint64_t stored) {
    segments_.push_back({PT_LOAD, flags, end_, range.begin, 0, stored, range.end - range.begin, kCorePage});
    end_ += stored;
  }

  // Up to the first page that cannot be read.
  std::uint64_t copy(PcRange range) {
    std::uint64_t done = 0;
    while (range.begin + done < range.end) {
      check_interrupt();
      const MutableByteView room =
          MutableByteView(buffer_).first(std::min(kChunk, range.end - range.begin - done));
      const std::size_t count = memory_.read(range.begin + done, room) & -kCorePage;
      write_sparsely(end_ + done, room.first(count));
      done += count;
      if (count < room.size()) break;
    }
    return done;
  }

  void write_sparsely(std::uint64_t offset, ByteView pages) {
    static constexpr std::array<std::uint8_t, kCorePage> kZeros{};
    std::size_t start = 0;
    for (std::size_t at = 0; at <= pages.size(); at += kCorePage) {
      if (at < pages.size() && std::memcmp(&pages[at], kZeros.data(), kCorePage) != 0) continue;
      if (start < at) file_.write(offset + start, pages.subspan(start, at - start));
      start = at + kCorePage;
    }
  }

  NewFile& file_;
  const Memory& memory_;
  std::uint64_t end_;
  std::vector<Elf64_Phdr>& segments_;
  Bytes buffer_ = Bytes(kChunk);
};

// A count that does not fit the header goes in the first section's.
void write_header(NewFile& file, std::uint64_t table, std::size_t segments, std::uint64_t section) {
  const bool is_extended = segments >= PN_XNUM;
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_CORE,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_phoff = table,
      .e_shoff = is_extended ? section : 0,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = static_cast<Elf64_Half>(is_extended ? PN_XNUM : segments),
      .e_shentsize = static_cast<Elf64_Half>(is_extended ? sizeof(Elf64_Shdr) : 0),
      .e_shnum = is_extended};
  file.write(0, view_of(header));
  if (is_extended)
    file.write(section, view_of(Elf64_Shdr{.sh_size = 1, .sh_info = static_cast<Elf64_Word>(segments)}));
}

}  // namespace

void dump_core(const CoreRequest& request, pid_t pid, std::vector<DumpedThread> threads, const Memory& memory,
               std::vector<PcRange> excluded) {
  if (threads.empty()) throw Error(ErrorKind::Usage, "The program is not being run.");
  std::stable_partition(threads.begin(), threads.end(),
                        [&](const auto& one) { return one.id == request.thread; });
  const pid_t task = threads.front().task;
  if (is_same_file(request.path, proc_path(task, "exe")))
    throw Error(ErrorKind::Usage, "{}: That is the program itself.", request.path);
  NewFile file(request.path);
  const CorePlan plan = plan_core(task, memory, std::move(excluded));
  const Notes notes = make_notes(request, pid, threads, plan);

  // The tables come first, so that a file which is cut short can still be opened.
  const std::size_t room = 1 + plan.pieces.size() + kSpareSegments;
  const std::uint64_t section = sizeof(Elf64_Ehdr) + room * sizeof(Elf64_Phdr);
  const std::uint64_t notes_start = section + sizeof(Elf64_Shdr);
  std::vector<Elf64_Phdr> segments{{PT_NOTE, 0, notes_start, 0, 0, notes.bytes().size(), 0, 4}};
  file.write(notes_start, notes.bytes());
  SegmentWriter writer(file, memory, (notes_start + notes.bytes().size() + kCorePage - 1) & -kCorePage,
                       segments);
  for (const CorePiece& piece : plan.pieces) writer.add(piece);
  // Nothing can be read from a process that is killed meanwhile.
  if (read_file(proc_path(task, "auxv")).empty())
    throw Error(ErrorKind::System, "The program ended while its core file was being written.");

  file.resize(writer.end());
  const std::uint64_t table = segments.size() <= room ? sizeof(Elf64_Ehdr) : writer.end();
  file.write(table, bytes_in(segments));
  write_header(file, table, segments.size(), section);
  file.publish();
}

}  // namespace lanedb::native
