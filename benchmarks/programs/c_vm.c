/* Interprets stack bytecode that computes greatest common divisors. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 13679u;
static uint32_t rng_state, checksum, steps;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

enum { LOAD, STORE, PUSH, ADD, MOD, JZ, JMP, HALT };
static const uint8_t gcd[] = {LOAD, 1, JZ, 22, LOAD, 0, LOAD, 1, MOD, LOAD, 1, STORE, 0, STORE, 1, PUSH, 0, JZ, 0, JMP, 0, HALT, LOAD, 0, PUSH, 1, ADD, JMP, 21};

static int execute(const uint8_t *code, int *vars) {
    int stack[16], sp = 0, pc = 0;
    for (;; steps++)
        switch (code[pc++]) {
        case LOAD: stack[sp++] = vars[code[pc++]]; break;
        case STORE: vars[code[pc++]] = stack[--sp]; break;
        case PUSH: stack[sp++] = code[pc++]; break;
        case ADD: sp--; stack[sp - 1] += stack[sp]; break;
        case MOD: sp--; stack[sp - 1] %= stack[sp]; break;
        case JZ: pc = stack[--sp] ? pc + 1 : code[pc]; break;
        case JMP: pc = code[pc]; break;
        default: return stack[sp - 1];
        }
}

static void run(void) {
    for (int i = 0; i < 1200; i++) {
        int vars[2];
        vars[0] = rnd();
        vars[1] = rnd();
        mix(execute(gcd, vars));
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("steps %u\n", (unsigned)steps);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
