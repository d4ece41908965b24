#include <algorithm>
#include <array>
#include <bitset>
#include <cstdio>
#include <deque>
#include <list>
#include <numeric>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

int main() {
    std::set<int> set;
    std::unordered_map<std::string, int> names;
    std::unordered_set<long> seen;
    std::deque<int> deque;
    std::list<int> list;
    std::vector<bool> sieve(200, true);
    for (int i = 0; i < 300; i++) {
        int x = i * i * 31 % 101;
        if (!set.insert(x).second && i % 3) set.erase(x);
        names["name " + std::to_string(x % 17)] += i;
        seen.insert(x * 1000000007L);
        i % 2 ? deque.push_back(x) : deque.push_front(x);
        list.push_back(x);
    }
    for (int i = 2; i < 200; i++) for (int j = 2 * i; j < 200; j += i) sieve[j] = false;
    list.sort(), list.unique();
    std::stable_sort(deque.begin(), deque.end(), [](int a, int b) { return a % 10 > b % 10; });
    std::array<int, 4> order;
    std::iota(order.begin(), order.end(), 0);
    int permutations = 1;
    while (std::next_permutation(order.begin(), order.end())) permutations++;
    std::bitset<100> bits(0xf0f0);
    std::printf("%zu %d %d %zu %d %zu %ld %d %zu %d\n", set.size(), *set.lower_bound(50), names.at("name 3"), seen.size(), deque[123], list.size(),
                std::count(sieve.begin(), sieve.end(), true), permutations, (bits << 60 | bits).count(), std::gcd(84, permutations));
}
