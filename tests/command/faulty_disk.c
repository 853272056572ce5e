// Loaded into the program by the tests, to stand in for a file system that misbehaves.
//
// FAULT=close    closing a regular file that was written reports a full quota, as NFS does
// FAULT=fsync    the file system has no fsync
// FAULT=killN    the process is killed just before its Nth step
// FAULT=failN    its Nth step fails with an I/O error
//
// A step is a system call that creates, renames, removes or syncs a file or a folder.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, name))

static int is_fault(const char *name) { return strcmp(getenv("FAULT"), name) == 0; }

// Counts a step, and returns whether it is to fail.
static int step_fails(void) {
    static int steps;
    const char *fault = getenv("FAULT");
    if (__atomic_add_fetch(&steps, 1, __ATOMIC_SEQ_CST) != atoi(fault + 4)) return 0;
    if (strncmp(fault, "kill", 4) == 0) raise(SIGKILL);
    errno = EIO;
    return 1;
}

int close(int file) {
    struct stat about;
    int was_written = fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0 &&
                      (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
    int result = REAL("close")(file);
    if (!was_written || !is_fault("close")) return result;
    errno = EDQUOT;
    return -1;
}

int fsync(int file) {
    if (!is_fault("fsync")) return step_fails() ? -1 : REAL("fsync")(file);
    errno = EINVAL;
    return -1;
}

int open64(const char *path, int flags, ...) {
    if (!(flags & O_CREAT)) return REAL("open64")(path, flags);
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return step_fails() ? -1 : REAL("open64")(path, flags, mode);
}

int mkdir(const char *path, mode_t mode) { return step_fails() ? -1 : REAL("mkdir")(path, mode); }

int rmdir(const char *path) { return step_fails() ? -1 : REAL("rmdir")(path); }

int rename(const char *from, const char *to) { return step_fails() ? -1 : REAL("rename")(from, to); }

int unlink(const char *path) { return step_fails() ? -1 : REAL("unlink")(path); }

int unlinkat(int folder, const char *path, int flags) {
    return step_fails() ? -1 : REAL("unlinkat")(folder, path, flags);
}
