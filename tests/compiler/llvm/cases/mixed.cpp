// A little of everything for LLVM's passes to work on, with no header.
extern "C" int getInt();
extern "C" void printlnInt(int);
struct Point { int x, y; };
static int table[64];
static int unused_global = 4;
template <class T> T larger(T a, T b) { return a < b ? b : a; }
static int length(const Point *p) { return p->x * p->x + p->y * p->y; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int pick(int n, int) {
    switch (n & 7) { case 0: return 3; case 1: return 9; case 2: return 4; case 3: return 1; }
    return 7;
}
void scale(float *__restrict y, const float *x, int n, bool twice) {
    for (int i = 0; i < n; i++) y[i] = twice ? 2 * x[i] : x[i] + y[i];
}
void add4(int *__restrict a, const int *b) { a[0] += b[0]; a[1] += b[1]; a[2] += b[2]; a[3] += b[3]; }
int main() {
    int n = getInt(), sum = 0;
    for (int i = 0; i < 64; i++) table[i] = 0;
    for (int i = 0; i < n; i++) {
        Point p = {i, n * 91};
        table[i & 63] += larger(length(&p) % 1000, pick(i, unused_global));
    }
    for (int i = 0; i < 64; i++) sum += table[i];
    for (int i = 0; i < 3; i++) printlnInt(sum + factorial(i + n % 4));
}
