// C++'s `std::random_device`. The library's opens /dev/urandom, and a program can open no file.

#include <stdint.h>
#include <time.h>

#include "glue.h"

#define STRING "NS_12basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE"

void construct(void *device, const void *token) NAMED("_ZNSt3__113random_deviceC2ERK" STRING);
void destroy(void *device) NAMED("_ZNSt3__113random_deviceD1Ev");
unsigned draw(void *device) NAMED("_ZNSt3__113random_deviceclEv");
double entropy(const void *device) NAMED("_ZNKSt3__113random_device7entropyEv");

REPLACEABLE void construct(void *device, const void *token) {}
REPLACEABLE void destroy(void *device) {}

// SplitMix64, stirred by the clock. It is no good for secrets, as an entropy of zero says.
REPLACEABLE unsigned draw(void *device) {
    static uint64_t state;
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t mixed = state += 0x9e3779b97f4a7c15 + now.tv_sec * 1000000000 + now.tv_nsec;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed >> 32;
}

REPLACEABLE double entropy(const void *device) { return 0; }
