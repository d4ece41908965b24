//! title = "Exceptions"
//! summary = "A call that may throw is an invoke with two successors, so LLVM's pipeline takes it."
//! group = "C and C++"
//! order = 66
//! stdin = "7"
//! view = { stage = "input", function = "main", tab = "cfg" }

#include <cstdio>

struct Odd {
    int value;
};

int half(int n) {
    if (n % 2 != 0)
        throw Odd{n};
    return n / 2;
}

int main() {
    int n = 0;
    std::scanf("%d", &n);
    try {
        std::printf("%d\n", half(n));
    } catch (const Odd &odd) {
        std::printf("%d is odd\n", odd.value);
    }
}
