// Loaded into the program by the tests, to stand in for a file system that misbehaves.
//
// FAULT=close    closing a regular file that was written reports a full quota, as NFS does
// FAULT=fsync    the file system has no fsync
// FAULT=N        the process is killed just before it renames or removes its Nth file

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, name))

static int is_fault(const char *name) { return strcmp(getenv("FAULT"), name) == 0; }

static void count_step(void) {
    static int steps;
    if (__atomic_add_fetch(&steps, 1, __ATOMIC_SEQ_CST) == atoi(getenv("FAULT"))) raise(SIGKILL);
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
    if (!is_fault("fsync")) return REAL("fsync")(file);
    errno = EINVAL;
    return -1;
}

int rename(const char *from, const char *to) {
    count_step();
    return REAL("rename")(from, to);
}

int unlink(const char *path) {
    count_step();
    return REAL("unlink")(path);
}
