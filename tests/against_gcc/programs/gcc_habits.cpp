// What contest entries take from GCC, and what it lets pass.
#include <bits/stdc++.h>
using namespace std;
#pragma GCC optimize("O3")
#define int long long

int32_t main() {
    int n = 10, squares[n];
    for (register int i = 0; i < n; i++) squares[i] = i * i;
    vector<signed> narrowed{n, squares[3]};
    printf("%lld %lld %d %d\n", __gcd(squares[4], squares[6]), __lg(n << 40), (signed)__lg(1), narrowed[1]);
}
