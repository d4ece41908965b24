// How a program that has the C library starts and ends.

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "glue.h"

#pragma weak share_streams
#pragma weak stream_syscall
#pragma weak flush_stdout

void __init_libc(char **environment, char *name);
_Noreturn void runtime_abort(void) NAMED("rx.c.abort");
_Noreturn void runtime_assert(const char *, const char *, int) NAMED("rx.c.__assert_fail");

// The first constructor. It sets up thread-local storage, where `errno` lives.
void start_library(int argc, char **argv, char **environment) NAMED("rx.start_library");
void start_library(int argc, char **argv, char **environment) {
    __init_libc(environment, argv[0]);
    if (share_streams) share_streams();
}

// The runtime's system calls come here first.
long library_syscall(long, long, long, long, long, long, long) NAMED("rx.library_syscall");
long library_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == EXIT && !host[FAULTED]) exit(a);
    if (stream_syscall && (number == READ || number == WRITE || number == SEEK))
        return stream_syscall(number, a, (char *)b, c);
    return raw_syscall(number, a, b, c, d, e, f);
}

// Every ending passes through the start-up code, which reports to the engine.
REPLACEABLE _Noreturn void _Exit(int status) {
    runtime_flush();
    host[C_STDOUT] = 0; // `exit` has flushed it, and `_exit` is meant not to
    for (;;) raw_syscall(EXIT, status, 0, 0, 0, 0, 0);
}

// These are faults, as they are without the library: there are no signals to raise.
REPLACEABLE _Noreturn void abort(void) { runtime_abort(); }

REPLACEABLE _Noreturn void __assert_fail(const char *test, const char *file, int line,
                                         const char *function) {
    runtime_assert(test, file, line);
}

// What was printed earlier comes out first.
REPLACEABLE ssize_t write(int descriptor, const void *bytes, size_t count) {
    runtime_flush();
    if (flush_stdout) flush_stdout();
    return syscall(SYS_write, descriptor, bytes, count);
}
