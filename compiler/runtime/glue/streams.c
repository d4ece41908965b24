// Rx's built-ins and C's functions use the same streams, C's, so that all stays in order.

#include <errno.h>

#include "stdio_impl.h" // musl's own: it has the fields of a FILE

#include "glue.h"

// An engine reads these to recover the output of a program that crashed: see link/host.py.
_Static_assert(offsetof(FILE, wpos) == 5 * sizeof(long), "FILE has changed");
_Static_assert(offsetof(FILE, wbase) == 7 * sizeof(long), "FILE has changed");

extern unsigned long runtime_flush_at NAMED("rx.flush_at");

// Every stream on a descriptor refers to this, so the linker takes this file just when there is one.
off_t __stdio_seek(FILE *stream, off_t offset, int whence) {
    errno = ESPIPE;
    return -1;
}

// The standard descriptors are the only ones, and they stay open to the end.
int __stdio_close(FILE *stream) { return 0; }

void flush_stdout(void) { fflush(stdout); }

// As on a terminal, a prompt shows before the program waits, and an error after earlier output.
static size_t read_after_prompt(FILE *stream, unsigned char *bytes, size_t count) {
    flush_stdout();
    return __stdio_read(stream, bytes, count);
}

static size_t write_after_output(FILE *stream, const unsigned char *bytes, size_t count) {
    flush_stdout();
    return __stdio_write(stream, bytes, count);
}

void share_streams(void) {
    runtime_flush_at = 1;
    host[C_STDOUT] = (unsigned long)stdout;
    stdin->read = read_after_prompt;
    stderr->write = write_after_output;
}

// The runtime names a stream by its descriptor, or by the FILE that the program gave it. It gets
// input a byte at a time, and seeks back over one that it only looked at.
long stream_syscall(long number, long stream, char *bytes, long count) {
    static int last = EOF;
    if (number == WRITE)
        return fwrite(bytes, 1, count, stream == 1 ? stdout : stream == 2 ? stderr : (FILE *)stream);
    if (number == SEEK) return ungetc(last, stdin);
    *bytes = last = getc(stdin);
    return last != EOF;
}
