// Random numbers and clocks. Only what holds for any seed is printed.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

int main() {
    auto start = std::chrono::steady_clock::now();
    std::random_device device;
    std::mt19937 fixed(42), seeded(device());
    unsigned ever = 0, always = ~0u;
    for (int i = 0; i < 100; i++) ever |= device(), always &= device();
    int faces[] = {1, 2, 3, 4, 5, 6}, roll = std::uniform_int_distribution<>(0, 5)(seeded);
    std::shuffle(faces, faces + 6, device);
    double noise = std::normal_distribution<>()(seeded);
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("%x %x %u %d %d\n", ever, always, unsigned(fixed()), faces[roll] > 0 && noise < 50, taken.count() > 0);
}
