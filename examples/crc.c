//! title = "From a branch to a table"
//! summary = "A CRC's branch becomes a `select`, and then its eight steps become one lookup."
//! group = "Loops"
//! order = 194
//! shows = ["if-convert", "crc-table"]
//! stdin = "123456789"
//! view = { stage = "crc-table", function = "update" }

#include <stdio.h>

unsigned update(unsigned crc, unsigned char byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) {
        if (crc & 1)
            crc = (crc >> 1) ^ 0xEDB88320;
        else
            crc >>= 1;
    }
    return crc;
}

int main(void) {
    unsigned crc = ~0u;
    for (int c; (c = getchar()) > ' ';)
        crc = update(crc, c);
    printf("%08x\n", ~crc);
    return 0;
}
