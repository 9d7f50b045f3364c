// Preloaded in tests only. libserialport refuses a pseudo-terminal, which has no entry in /sys/class/tty and no modem
// lines. This answers those calls, and passes on all others, so that the tests drive the unmodified library.

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/types.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/// A link that every Linux has stands in for the missing one.
static const char* redirect(const char* path) {
  static const char kMissing[] = "/sys/class/tty/pts/";
  return strncmp(path, kMissing, sizeof kMissing - 1) == 0 ? "/sys/class/tty/ptmx" : path;
}

int lstat(const char* path, void* info) { return NEXT(lstat)(redirect(path), info); }

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name that libraries built against glibc before 2.33 call.
int __lxstat(int version, const char* path, void* info) { return NEXT(__lxstat)(version, redirect(path), info); }

ssize_t readlink(const char* path, char* target, size_t size) { return NEXT(readlink)(redirect(path), target, size); }

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  const int result = NEXT(ioctl)(fd, request, argument);
  if (result == 0 || errno != ENOTTY || (request != TIOCMGET && request != TIOCMBIS && request != TIOCMBIC)) {
    return result;
  }
  if (request == TIOCMGET) *(int*)argument = 0;
  return 0;
}
