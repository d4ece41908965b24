// A contest entry: the header of everything, containers and streams.
// input: 5 6
// input: 0 1 4  0 2 1  2 1 2  1 3 5  2 3 8  3 4 3
// input: to be or not to be
#include <bits/stdc++.h>
using namespace std;
using ll = long long;

int main() {
    ios::sync_with_stdio(false);
    cin.tie(nullptr);
    int n, m;
    cin >> n >> m;
    vector<vector<pair<int, ll>>> edges(n);
    for (int a, b, w; m-- && cin >> a >> b >> w;) edges[a].emplace_back(b, w);
    vector<ll> distance(n, LLONG_MAX);
    priority_queue<pair<ll, int>, vector<pair<ll, int>>, greater<>> queue;
    for (queue.push({distance[0] = 0, 0}); !queue.empty();) {
        auto [d, u] = queue.top();
        queue.pop();
        for (auto [v, w] : edges[u])
            if (d + w < distance[v]) queue.push({distance[v] = d + w, v});
    }
    for (ll d : distance) cout << d << ' ';
    string line, word;
    getline(cin >> ws, line);
    map<string, int> counts;
    for (istringstream words(line); words >> word;) counts[word]++;
    for (auto &[text, count] : counts) cout << setw(4) << text << '=' << count;
    cout << fixed << setprecision(3) << ' ' << accumulate(distance.begin(), distance.end(), 0.0) / n << endl;
}
