//! title = "What C++ costs"
//! summary = "A vector's loop is five calls until inlining; a virtual call stays a call."
//! group = "C and C++"
//! order = 64
//! view = { stage = "inline", function = "_Z10total_areaRKNSt3__16vectorIP5ShapeNS_9allocatorIS2_EEEE" }

#include <iostream>
#include <vector>

struct Shape {
    virtual int area() const = 0;
};

struct Square : Shape {
    int side;
    explicit Square(int side) : side(side) {}
    int area() const override {
        return side * side;
    }
};

using Shapes = std::vector<Shape *>;

int total_area(const Shapes &shapes) {
    int total = 0;
    for (Shape *shape : shapes)
        total += shape->area();
    return total;
}

int main() {
    Square small(3), large(4);
    Shapes both = {&small, &large};
    std::cout << total_area(both) << '\n';
}
