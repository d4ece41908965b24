// Classes, ownership, closures, templates and static objects.
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <typeinfo>
#include <variant>

struct Noisy {
    std::string name;
    Noisy(std::string n) : name(std::move(n)) { std::cout << '+' << name << '\n'; }
    ~Noisy() { std::cout << '-' << name << '\n'; }
} first("first"), second("second");
Noisy &lazy() { static Noisy one("lazy"); return one; }
thread_local Noisy own("own");

struct Shape { int id = 7; virtual ~Shape() = default; virtual double area() const = 0; };
struct Wide : virtual Shape { double w = 2; };
struct Tall : virtual Shape { double h = 3; virtual int twice(int n) { return 2 * n; } };
struct Box final : Wide, Tall { Noisy part{"part"}; double area() const override { return w * h; } int twice(int n) override { return n * h; } };

template <int N> constexpr long factorial = N * factorial<N - 1>;
template <> constexpr long factorial<0> = 1;
template <class... T> auto sum(T... terms) { return (terms + ...); }

int main() {
    std::unique_ptr<Shape> shape = std::make_unique<Box>();
    int (Tall::*method)(int) = &Tall::twice;
    std::cout << shape->area() << (dynamic_cast<Tall &>(*shape).*method)(5) << (typeid(*shape) == typeid(Box)) << '\n';
    auto shared = std::make_shared<Noisy>("shared");
    std::weak_ptr<Noisy> weak = shared;
    std::function<long(int)> fib = [&fib, shared](int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); };
    std::cout << fib(15) << ' ' << weak.use_count() << lazy().name << own.name << '\n';
    fib = nullptr, shared.reset();
    std::variant<int, std::string, double> value = "text";
    std::visit([](auto &v) { std::cout << v << '\n'; }, value);
    auto [a, b] = std::make_tuple(factorial<15>, sum(1, 2.5, 3.f));
    auto counter = [n = 0]() mutable { return std::optional<int>(++n); };
    counter();
    Noisy *many = new Noisy[2]{{"x"}, {"y"}};
    delete[] many;
    std::cout << std::boolalpha << weak.expired() << a << ' ' << b << *counter() << std::string_view("substring").substr(3) << '\n';
}
