/* What gcc's assembly may call, and the library's compiler-rt lacks. */

/* How many bits after the sign bit are the same as it. */
int __clrsbdi2(long long value) {
    unsigned long long bits = value ^ (value >> 63);
    return bits ? __builtin_clzll(bits) - 1 : 63;
}

int __clrsbsi2(int value) { return __clrsbdi2(value) - 32; }
