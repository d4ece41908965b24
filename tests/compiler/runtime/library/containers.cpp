#include <algorithm>
#include <cstdio>
#include <vector>

struct Shape {
    virtual ~Shape() { std::puts("gone"); }
    virtual double area() const = 0;
};
struct Square : Shape {
    double side;
    explicit Square(double side) : side(side) {}
    double area() const override { return side * side; }
};

Square global(2);

int main() {
    static Square local(3);
    std::vector<int> values;
    for (int i = 0; i < 5; i++) values.push_back(i * 3 % 5);
    std::reverse(values.begin(), values.end());
    Shape *shape = new Square(values[0] + 0.5);
    std::printf("%.2f %.0f\n", shape->area(), local.area() + global.area());
    delete shape;
}
