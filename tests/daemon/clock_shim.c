// Preloaded, this injects the wall clock and the boot clock. The target of the link $INJECTED_CLOCK is
// "UNIX_SECONDS BOOT_SECONDS", and both stand still until a test replaces it. The monotonic clock, which drives
// timeouts, is untouched.

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  int (*const real)(clockid_t, struct timespec*) = dlsym(RTLD_NEXT, "clock_gettime");
  const char* link = clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME ? getenv("INJECTED_CLOCK") : NULL;
  const int error = errno;
  char text[64] = {0};
  if (link == NULL || readlink(link, text, sizeof text - 1) < 0) return real(clock, time);
  char* rest = NULL;
  const long unix_s = strtol(text, &rest, 10);
  *time = (struct timespec){.tv_sec = clock == CLOCK_REALTIME ? unix_s : strtol(rest, NULL, 10)};
  errno = error;
  return 0;
}
