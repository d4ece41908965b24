// The names that glibc's and Apple's headers give to C's functions, for IR that was made with them.

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "glue.h"

#define SAME(type, name, parameters, call) \
    REPLACEABLE type name parameters { return call; }

#define VARIADIC(name, parameters, last, call) \
    REPLACEABLE int name parameters {          \
        va_list rest;                          \
        va_start(rest, last);                  \
        int result = call;                     \
        va_end(rest);                          \
        return result;                         \
    }

typedef const char *Text;

// Apple's.
extern char __stdin_FILE[], __stdout_FILE[], __stderr_FILE[];
REPLACEABLE void *__stdinp = __stdin_FILE, *__stdoutp = __stdout_FILE, *__stderrp = __stderr_FILE;
SAME(int *, __error, (void), &errno)
_Noreturn void __assert_fail(Text test, Text file, int line, Text function);
REPLACEABLE void __assert_rtn(Text function, Text file, int line, Text test) {
    __assert_fail(test, file, line, function);
}

// _FORTIFY_SOURCE's, which know the buffer's `room`. compiler-rt has those for strings and bytes.
static int fitted(int length, size_t room) {
    if (length >= 0 && (size_t)length >= room) abort();
    return length;
}

static size_t within(size_t size, size_t room) {
    if (size > room) abort();
    return size;
}

VARIADIC(__printf_chk, (int flag, Text format, ...), format, vprintf(format, rest))
VARIADIC(__fprintf_chk, (FILE *to, int flag, Text format, ...), format, vfprintf(to, format, rest))
VARIADIC(__sprintf_chk, (char *to, int flag, size_t room, Text format, ...), format,
         fitted(vsnprintf(to, room, format, rest), room))
VARIADIC(__snprintf_chk, (char *to, size_t size, int flag, size_t room, Text format, ...), format,
         vsnprintf(to, within(size, room), format, rest))
SAME(int, __vfprintf_chk, (FILE *to, int flag, Text format, va_list rest),
     vfprintf(to, format, rest))
SAME(int, __vsnprintf_chk, (char *to, size_t size, int flag, size_t room, Text format, va_list rest),
     vsnprintf(to, within(size, room), format, rest))

// glibc's since 2.38.
VARIADIC(__isoc23_scanf, (Text format, ...), format, vscanf(format, rest))
VARIADIC(__isoc23_fscanf, (FILE *from, Text format, ...), format, vfscanf(from, format, rest))
VARIADIC(__isoc23_sscanf, (Text from, Text format, ...), format, vsscanf(from, format, rest))
SAME(long, __isoc23_strtol, (Text text, char **end, int base), strtol(text, end, base))
SAME(long long, __isoc23_strtoll, (Text text, char **end, int base), strtoll(text, end, base))
SAME(unsigned long, __isoc23_strtoul, (Text text, char **end, int base), strtoul(text, end, base))
SAME(unsigned long long, __isoc23_strtoull, (Text text, char **end, int base),
     strtoull(text, end, base))
