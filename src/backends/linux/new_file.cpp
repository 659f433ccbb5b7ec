#include "backends/linux/new_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"

namespace lanedb::native {
namespace {

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

}  // namespace

NewFile::NewFile(const std::string& path) : name_(path), path_(path) {
  struct stat status {};
  replaces_ = stat(path.c_str(), &status) == 0;
  if (replaces_ && !S_ISREG(status.st_mode)) throw Error(ErrorKind::System, "{}: Not a regular file.", path);
  if (replaces_ && access(path.c_str(), W_OK) != 0) throw_system_error(path);
  if (std::array<char, PATH_MAX> real{}; replaces_ && realpath(path.c_str(), real.data()))
    path_ = real.data();

  // A file without a name leaves nothing behind even if the debugger is killed, but NFS has none.
  file_ = FileDescriptor(open(folder_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file_) {
    draft_ = folder_of(path_) + ".lanedb-XXXXXX";
    file_ = FileDescriptor(mkostemp(draft_.data(), O_CLOEXEC));
  }
  if (!file_) throw_system_error(path);

  // Passing `ulimit -f` must be an error, and not the end of the debugger.
  struct sigaction ignore {};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &ignore, &on_size_limit_);
}

NewFile::~NewFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
  sigaction(SIGXFSZ, &on_size_limit_, nullptr);
}

void NewFile::write(std::uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw_system_error(name_);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void NewFile::resize(std::uint64_t size) {
  if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throw_system_error(name_);
}

void NewFile::publish() {
  // A network's file system may tell of a full disk only now.
  if ((replaces_ || !draft_.empty()) && fdatasync(file_.get()) != 0) throw_system_error(name_);
  const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.get());
  for (unsigned attempt = 0; draft_.empty(); ++attempt) {
    const std::string name = fmt::format("{}.lanedb-{}-{}", folder_of(path_), getpid(), attempt);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
      draft_ = name;
    else if (errno != EEXIST)
      throw_system_error(name_);
  }
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) throw_system_error(name_);
  draft_.clear();
}

}  // namespace lanedb::native
