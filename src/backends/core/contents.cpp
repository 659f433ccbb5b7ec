#include "backends/core/contents.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/procfs.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "symbols/build_time.h"

namespace lanedb::core {
namespace {

// A file with holes can be of any size for nothing.
constexpr std::uint64_t kMostSegments = 1 << 22;
constexpr std::uint64_t kMostNoteBytes = std::uint64_t{1} << 30;

std::string_view text_in(ByteView bytes) {
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return all.substr(0, all.find('\0'));
}

class Reader {
 public:
  Reader(const std::string& path, StoredProcess& process) : path_(path), process_(process) {}

  Contents read() && {
    open_file();
    std::uint64_t expected_size = 0;
    for (const Elf64_Phdr& segment : read_table()) {
      std::uint64_t end = 0;
      if (__builtin_add_overflow(segment.p_offset, segment.p_filesz, &end)) continue;
      if (segment.p_filesz != 0) expected_size = std::max(expected_size, end);
      if (segment.p_type == PT_LOAD) add_segment(segment);
      if (segment.p_type == PT_NOTE) read_notes(segment);
    }
    const bool is_truncated = expected_size > size_;
    const std::string shortage =
        fmt::format("\"{}\" is truncated: it has {} of {} bytes", path_, size_, expected_size);
    if (contents_.threads.empty() && is_truncated)
      throw Error(ErrorKind::BadInput, "{}, and none of its threads.", shortage);
    if (contents_.threads.empty())
      throw Error(ErrorKind::BadInput, "Couldn't find general-purpose registers in core file.");
    if (is_truncated) process_.warnings.push_back(shortage + ". Some memory cannot be read.");
    if (has_damaged_notes_)
      process_.warnings.push_back(
          fmt::format("\"{}\" has damaged notes. Some threads may be missing.", path_));
    if (!has_all_files_) {
      // What is not stored could no longer be told from zeros.
      contents_.is_own = false;
      process_.warnings.push_back(
          fmt::format("\"{}\" does not list all of the files that were mapped.", path_));
    }
    order_segments();
    if (contents_.pid == 0) contents_.pid = contents_.threads.front().task;
    if (!has_save_layout_)
      contents_.save_layout = native::likely_save_layout(contents_.threads.front().extended_registers);
    return std::move(contents_);
  }

 private:
  [[noreturn]] void reject(std::string_view why) const {
    throw Error(ErrorKind::BadInput, "\"{}\" is not a core dump: {}", path_, why);
  }

  void open_file() {
    contents_.file = native::FileDescriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!contents_.file || fstat(contents_.file.get(), &status) != 0) throw_system_error(path_);
    if (!S_ISREG(status.st_mode)) reject("not a regular file");
    size_ = static_cast<std::uint64_t>(status.st_size);
    process_.written = modification_time(path_);
  }

  Bytes read_part(std::uint64_t offset, std::uint64_t size) const {
    Bytes bytes(offset < size_ ? std::min(size, size_ - offset) : 0);
    bytes.resize(read_at(contents_.file, offset, bytes));
    return bytes;
  }

  std::vector<Elf64_Phdr> read_table() const {
    const Bytes start = read_part(0, sizeof(Elf64_Ehdr));
    const auto header = load<Elf64_Ehdr>(start);
    for (const std::string_view magic : {"\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18", "\x1f\x8b", "\xfd\x37zXZ"})
      if (text_in(start).starts_with(magic)) reject("it is compressed; unpack it first");
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) reject("file format not recognized");
    if (start.size() < sizeof header) reject("file truncated");
    if (header.e_type != ET_CORE) reject("file format not recognized");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
      throw Error(ErrorKind::Unsupported, "\"{}\" is not the core dump of an x86-64 program.", path_);
    const std::uint64_t count = header.e_phnum != PN_XNUM
                                    ? header.e_phnum
                                    : load<Elf64_Shdr>(read_part(header.e_shoff, sizeof(Elf64_Shdr))).sh_info;
    if (header.e_phentsize != sizeof(Elf64_Phdr) || count > kMostSegments) reject("its header is damaged");
    const Bytes bytes = read_part(header.e_phoff, count * sizeof(Elf64_Phdr));
    if (count == 0 || bytes.size() != count * sizeof(Elf64_Phdr)) reject("file truncated");
    std::vector<Elf64_Phdr> table(count);
    std::memcpy(table.data(), bytes.data(), bytes.size());
    return table;
  }

  void add_segment(const Elf64_Phdr& segment) {
    if (segment.p_memsz == 0 || segment.p_memsz > ~segment.p_vaddr) return;
    contents_.segments.push_back({{segment.p_vaddr, segment.p_vaddr + segment.p_memsz},
                                  segment.p_offset,
                                  std::min(segment.p_filesz, segment.p_memsz),
                                  (segment.p_flags & PF_W) != 0});
  }

  // Where two claim the same memory, neither can be believed.
  void order_segments() {
    std::vector<Segment> all = std::exchange(contents_.segments, {});
    std::sort(all.begin(), all.end(),
              [](const auto& a, const auto& b) { return a.range.begin < b.range.begin; });
    Pc reach = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const PcRange range = all[index].range;
      if (range.begin >= reach && (index + 1 == all.size() || range.end <= all[index + 1].range.begin))
        contents_.segments.push_back(all[index]);
      reach = std::max(reach, range.end);
    }
    if (contents_.segments.size() != all.size())
      process_.warnings.push_back(fmt::format("\"{}\" has segments that overlap, and are not used.", path_));
  }

  void read_notes(const Elf64_Phdr& segment) {
    const Bytes notes = read_part(segment.p_offset, std::min(segment.p_filesz, kMostNoteBytes - note_bytes_));
    note_bytes_ += notes.size();
    const bool is_whole =
        for_each_note(notes, [&](std::string_view owner, std::uint32_t type, ByteView bytes) {
          check_interrupt();
          if (owner == "CORE" || owner == "LINUX") take_system_note(type, bytes);
          if (owner == native::kOwnNoteName) take_own_note(CoreNote{type}, bytes);
        });
    has_damaged_notes_ |= !is_whole || notes.size() != segment.p_filesz;
  }

  void take_system_note(std::uint32_t type, ByteView bytes) {
    if (type == NT_PRSTATUS) add_thread(bytes);
    if (type == NT_FILE) read_files(bytes);
    if (type == NT_PRPSINFO && bytes.size() == sizeof(prpsinfo_t)) {
      const auto info = load<prpsinfo_t>(bytes);
      contents_.pid = info.pr_pid;
      process_.command_line = trim(text_in(view_of(info.pr_psargs)));
    }
    if (type == NT_SIGINFO && contents_.threads.size() == 1 && bytes.size() == sizeof(siginfo_t))
      process_.signal_info.assign(bytes.begin(), bytes.end());
    for (; type == NT_AUXV && bytes.size() >= 16; bytes = bytes.subspan(16))
      contents_.auxiliary.emplace(load<std::uint64_t>(bytes), load<std::uint64_t>(bytes.subspan(8)));
    using native::SaveComponent;
    for (; type == native::kSaveLayoutNote && bytes.size() >= sizeof(SaveComponent);
         bytes = bytes.subspan(sizeof(SaveComponent))) {
      const auto component = load<SaveComponent>(bytes);
      if (component.number < contents_.save_layout.size())
        contents_.save_layout[component.number] = component.offset;
      has_save_layout_ = true;
    }
    if ((type == NT_FPREGSET || type == NT_X86_XSTATE) && thread_ != nullptr &&
        bytes.size() >= native::kFloatingPointSet && bytes.size() > thread_->extended_registers.size())
      thread_->extended_registers.assign(bytes.begin(), bytes.end());
  }

  void add_thread(ByteView bytes) {
    thread_ = nullptr;
    has_damaged_notes_ |= bytes.size() != sizeof(prstatus_t);
    if (bytes.size() != sizeof(prstatus_t)) return;
    const auto status = load<prstatus_t>(bytes);
    if (contents_.threads.empty() && status.pr_cursig > 0 && status.pr_cursig < NSIG)
      process_.signal = status.pr_cursig;
    contents_.threads.push_back({status.pr_pid, load<native::GeneralRegisters>(view_of(status.pr_reg))});
    thread_ = &contents_.threads.back();
  }

  void read_files(ByteView bytes) {
    using native::FileEntry;
    const auto [count, page_size] = load<std::array<std::uint64_t, 2>>(bytes);
    if (bytes.size() < 16 || count > (bytes.size() - 16) / sizeof(FileEntry)) return;
    ByteView paths = bytes.subspan(16 + count * sizeof(FileEntry));
    for (std::uint64_t index = 0; index < count && !paths.empty(); ++index) {
      const auto entry = load<FileEntry>(bytes.subspan(16 + index * sizeof(FileEntry)));
      const std::string_view path = text_in(paths);
      paths = paths.subspan(std::min(paths.size(), path.size() + 1));
      std::vector<CoreMapping>& files = process_.files;
      if (entry.begin < entry.end && (files.empty() || files.back().range.end <= entry.begin))
        files.push_back({{entry.begin, entry.end}, entry.page * page_size, std::string(path)});
    }
    has_all_files_ = process_.files.size() == count;
  }

  void take_own_note(CoreNote type, ByteView bytes) {
    if (type == CoreNote::ThreadName || type == CoreNote::KeptRegisters) {
      if (thread_ != nullptr && type == CoreNote::ThreadName) thread_->name = text_in(bytes);
      if (thread_ != nullptr && type == CoreNote::KeptRegisters)
        thread_->kept_registers.assign(bytes.begin(), bytes.end());
    } else if (type == CoreNote::Time) {
      process_.written = load<std::int64_t>(bytes);
    } else if (type != CoreNote::Version) {
      process_.notes[type].assign(bytes.begin(), bytes.end());
    } else if (const auto version = load<std::uint32_t>(bytes); version == native::kCoreVersion) {
      contents_.is_own = true;
    } else {
      process_.warnings.push_back(
          fmt::format("\"{}\" was written by a later lanedb, in format {}. Some memory may not be readable.",
                      path_, version));
    }
  }

  const std::string& path_;
  StoredProcess& process_;
  Contents contents_;
  std::uint64_t size_ = 0;
  std::uint64_t note_bytes_ = 0;
  StoredThread* thread_ = nullptr;  // whose notes these are
  bool has_all_files_ = false;
  bool has_save_layout_ = false;
  bool has_damaged_notes_ = false;
};

}  // namespace

Contents read_contents(const std::string& path, StoredProcess& process) {
  return Reader(path, process).read();
}

std::size_t read_at(const native::FileDescriptor& file, std::uint64_t offset, MutableByteView bytes) {
  std::size_t done = 0;
  while (done < bytes.size() && offset <= std::numeric_limits<off_t>::max() - bytes.size()) {
    const ssize_t count =
        pread(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

bool for_each_note(
    ByteView notes,
    const std::function<void(std::string_view owner, std::uint32_t type, ByteView contents)>& visit) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto header = load<Elf64_Nhdr>(notes);
    const std::uint64_t start = sizeof header + padded(header.n_namesz);
    if (header.n_namesz == 0 || start + header.n_descsz > notes.size()) return false;
    visit(text_in(notes.subspan(sizeof header, header.n_namesz)), header.n_type,
          notes.subspan(start, header.n_descsz));
    notes = notes.subspan(std::min(start + padded(header.n_descsz), notes.size()));
  }
  return true;
}

}  // namespace lanedb::core
