// Preloaded in tests only. It stands between a program and the files under $DISK_SHIM_ROOT.
//
// It lists each change and each sync in the file $DISK_SHIM_TRACE, from which power_cut.py builds what a power cut at
// any point would have left. An entry is a line "OPERATION TIME_NS INODE OFFSET LENGTH", and then that many bytes.
//
// While the link $DISK_SHIM_FAULT exists, its target "KIND ERRNO PERCENT" makes that share of the calls fail. KIND is
// w for writes, of which half gets through first, or s for syncs. With ERRNO 0 they hang until the link goes. KIND l
// makes the lookup of any path with "slow-lookup" in it hang, and says so on stderr.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool watched(const char* path) {
  const char* root = getenv("DISK_SHIM_ROOT");
  return root != NULL && strncmp(path, root, strlen(root)) == 0;
}

/// 0 unless the descriptor is of a watched file or folder.
static ino_t watched_inode(int fd) {
  struct stat status;
  char link[64];
  char path[PATH_MAX] = {0};
  if (fstat(fd, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return readlink(link, path, sizeof path - 1) > 0 && watched(path) ? status.st_ino : 0;
}

static void trace(const char* operation, ino_t inode, off_t offset, const void* bytes, size_t length) {
  const char* path = getenv("DISK_SHIM_TRACE");
  if (path == NULL) return;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  char line[128];
  const int size = snprintf(line, sizeof line, "%s %ld %lu %ld %zu\n", operation,
                            now.tv_sec * 1000000000L + now.tv_nsec, inode, offset, length);
  const struct iovec pieces[] = {{line, size}, {(void*)bytes, length}};
  const int fd = NEXT(open)(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (writev(fd, pieces, 2) < 0) abort();
  close(fd);
}

static void trace_name(const char* operation, const char* path) {
  struct stat status = {0};
  stat(path, &status);
  trace(operation, status.st_ino, 0, path, strlen(path));
}

/// The error that this call is to fail with, or 0.
static int fault(char kind) {
  const char* link = getenv("DISK_SHIM_FAULT");
  while (link != NULL) {
    char text[32] = {0};
    if (readlink(link, text, sizeof text - 1) < 0 || text[0] != kind) break;
    char* rest = NULL;
    const int error = (int)strtol(text + 1, &rest, 10);
    if (error != 0) return random() % 100 < strtol(rest, NULL, 10) ? error : 0;
    usleep(20000);
  }
  return 0;
}

static int fail(int error) {
  errno = error;
  return -1;
}

ssize_t pwrite(int fd, const void* bytes, size_t length, off_t offset) {
  const ino_t inode = watched_inode(fd);
  const int error = inode != 0 ? fault('w') : 0;
  const ssize_t written = NEXT(pwrite)(fd, bytes, error != 0 ? length / 2 : length, offset);
  if (inode != 0 && written > 0) trace("write", inode, offset, bytes, written);
  return error != 0 ? fail(error) : written;
}

ssize_t write(int fd, const void* bytes, size_t length) {
  if (watched_inode(fd) == 0) return NEXT(write)(fd, bytes, length);
  const ssize_t written = pwrite(fd, bytes, length, lseek(fd, 0, SEEK_CUR));
  if (written > 0) lseek(fd, written, SEEK_CUR);
  return written;
}

int ftruncate(int fd, off_t length) {
  const ino_t inode = watched_inode(fd);
  const int result = NEXT(ftruncate)(fd, length);
  if (inode != 0 && result == 0) trace("resize", inode, length, NULL, 0);
  return result;
}

int fsync(int fd) {
  const ino_t inode = watched_inode(fd);
  const int error = inode != 0 ? fault('s') : 0;
  if (error != 0) return fail(error);
  const int result = NEXT(fsync)(fd);
  if (inode != 0 && result == 0) trace("sync", inode, 0, NULL, 0);
  return result;
}

int fdatasync(int fd) { return fsync(fd); }

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = va_arg(arguments, mode_t);
  va_end(arguments);
  const bool creates = (flags & O_CREAT) != 0 && watched(path) && access(path, F_OK) != 0;
  const int fd = NEXT(open)(path, flags, mode);
  if (fd >= 0 && creates) trace_name("create", path);
  if (fd >= 0 && (flags & O_TRUNC) != 0 && watched(path)) trace("resize", watched_inode(fd), 0, NULL, 0);
  return fd;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): what libstdc++ calls for `stat`.
int __xstat([[maybe_unused]] int version, const char* path, struct stat* status) {
  if (strstr(path, "slow-lookup") != NULL) {
    fputs("disk_shim: slow lookup\n", stderr);
    fault('l');
  }
  return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

int mkdir(const char* path, mode_t mode) {
  const int result = NEXT(mkdir)(path, mode);
  if (result == 0 && watched(path)) trace_name("mkdir", path);
  return result;
}

int rename(const char* from, const char* to) {
  const int result = NEXT(rename)(from, to);
  if (result == 0 && watched(to)) {
    char both[2 * PATH_MAX];
    trace("rename", 0, 0, both, snprintf(both, sizeof both, "%s\n%s", from, to));
  }
  return result;
}

int remove(const char* path) {
  const int result = NEXT(remove)(path);
  if (result == 0 && watched(path)) trace_name("remove", path);
  return result;
}
