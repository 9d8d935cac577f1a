/* Preloaded into the daemon, this makes every flush as slow as an SD card's. */
#include <sys/syscall.h>
#include <unistd.h>

static int slowly(long call, int descriptor) {
    usleep(100000);
    return syscall(call, descriptor);
}

int fsync(int descriptor) { return slowly(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return slowly(SYS_fdatasync, descriptor); }
