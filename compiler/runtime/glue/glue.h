// What the glue sees of the runtime and the start-up code, and what its files share.

#include <stddef.h>

#define NAMED(name) __asm__(name)
#define REPLACEABLE __attribute__((__weak__)) // as the library's own is, by the program's

// The runtime's system calls have RISC-V's numbers on every target.
enum { SEEK = 62, READ = 63, WRITE = 64, EXIT = 93 };

long raw_syscall(long number, long a, long b, long c, long d, long e, long f) NAMED("rx.syscall");
void runtime_flush(void) NAMED("rx.c.fflush");

// The words that compiler/link/host.py lists.
extern unsigned long host[] NAMED("rx.host");
enum { FAULTED = 3, C_STDOUT = 22 };

// streams.c has these, and is linked only with a program that has one of C's streams.
void share_streams(void) NAMED("rx.share_streams");
long stream_syscall(long number, long stream, char *bytes, long count) NAMED("rx.stream_syscall");
void flush_stdout(void) NAMED("rx.flush_stdout");
