// Preloaded into the compiler, the assembler and the linker. It lets them open the files of the current
// folder and those under the folders in $UIRC_HEADERS, and no others, so that #include and .incbin reach
// neither a solution nor a device. It needs nothing of the kernel, and so holds where Landlock is missing.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int is_allowed(const char* path) {
  while (strncmp(path, "./", 2) == 0) path += 2;
  if (!strchr(path, '/')) return 1;
  char real[PATH_MAX];
  if (!realpath(path, real)) return 0;
  // Each folder ends with "/:".
  const char* folder = getenv("UIRC_HEADERS");
  for (const char* end; folder && (end = strchr(folder, ':')); folder = end + 1) {
    if (strncmp(real, folder, end - folder) == 0) return 1;
  }
  errno = EACCES;
  return 0;
}

#define GUARD(Result, name, refusal, parameters, arguments)                                       \
  Result name parameters {                                                                        \
    return is_allowed(path) ? ((Result(*) parameters)dlsym(RTLD_NEXT, #name))arguments : refusal; \
  }

GUARD(int, open, -1, (const char* path, int flags, int mode), (path, flags, mode))
GUARD(int, open64, -1, (const char* path, int flags, int mode), (path, flags, mode))
GUARD(int, __open_2, -1, (const char* path, int flags), (path, flags))
GUARD(int, __open64_2, -1, (const char* path, int flags), (path, flags))
GUARD(int, openat, -1, (int folder, const char* path, int flags, int mode), (folder, path, flags, mode))
GUARD(int, openat64, -1, (int folder, const char* path, int flags, int mode), (folder, path, flags, mode))
GUARD(void*, fopen, NULL, (const char* path, const char* mode), (path, mode))
GUARD(void*, fopen64, NULL, (const char* path, const char* mode), (path, mode))
