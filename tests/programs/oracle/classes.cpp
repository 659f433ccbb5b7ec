// C++'s classes, templates, references, overloads and lambdas.
namespace geometry {
enum class Axis : char { X,
                         Y = 4 };
enum Side { left,
            right };
const int sides = 4;
int scale = 3;

struct Vector {
  int x, y;
  int dot(const Vector& other) const { return x * other.x + y * other.y; }
  Vector operator+(const Vector& other) const { return {x + other.x, y + other.y}; }
  Vector operator-() const { return {-x, -y}; }
  int& operator[](int index) { return index ? y : x; }
  bool operator==(const Vector& other) const { return x == other.x && y == other.y; }
};
Vector operator*(const Vector& vector, int factor) {
  return {vector.x * factor, vector.y * factor};
}
int norm(Vector vector) {
  return vector.dot(vector);
}
}  // namespace geometry

struct Empty {};
class Animal {
 public:
  explicit Animal(int count)
      : legs(count) { ++population; }
  virtual ~Animal() {}
  virtual int noise() const { return 1; }
  int count() const { return legs; }
  static int census() { return population; }
  static int population;
  static const int most_legs = 750;
  int legs;

 protected:
  char grade = 'b';
};
int Animal::population = 0;

struct Named {
  const char* name = "rex";
};
class Dog : public Animal, public Named {
 public:
  Dog()
      : Animal(4) {}
  int noise() const override { return 2; }
  int learn(int more) {
    auto total = [this, more](int extra) {
      return tricks + more + extra;  // @captured-this
    };
    tricks = total(0);  // @method
    return tricks;
  }

 private:
  int tricks = 3;
};

struct Top {
  int top = 1;
};
struct Left : virtual Top {
  int side = 2;
};
struct Right : virtual Top {
  int side = 3;
};
struct Bottom : Left, Right {
  int bottom = 4;
};

template <typename T, int N>
struct Box {
  typedef T Item;
  T items[N];
  T first() const { return items[0]; }
  static int made;
};
template <typename T, int N>
int Box<T, N>::made = N;
template <typename T>
T larger(T a, T b) {
  return a < b ? b : a;
}

struct Handle {
  geometry::Vector* target;
  geometry::Vector* operator->() const { return target; }
  geometry::Vector& operator*() const { return *target; }
  int operator()(int bias) const { return target->x + bias; }
};
struct Counted {
  explicit Counted(int start)
      : value(start) {}
  Counted(const Counted& other)
      : value(other.value + 100) {}
  ~Counted() { value = 0; }
  int value;
};
int value_of(Counted counted) {
  return counted.value;
}
Counted make_counted(int start) {
  return Counted(start);
}

int which(int) {
  return 1;
}
int which(double) {
  return 2;
}
int which(const char*) {
  return 3;
}
int which(const Animal&) {
  return 4;
}
int which(const Dog&) {
  return 5;
}
int which(long, long) {
  return 6;
}
int which(bool) {
  return 7;
}
void bump(int& value) {
  ++value;
}

geometry::Vector east{1, 0}, slope{3, 4};
geometry::Axis axis = geometry::Axis::Y;
geometry::Side side = geometry::right;
Empty empty;
Dog dog;
Animal spider(8), *pet = &dog;
Named* named = &dog;
Bottom bottom;
Top* top = &bottom;
Box<int, 2> pair{{5, 6}};
Box<Box<char, 3>, 1> nested{{{{'a', 'b', 'c'}}}};
Handle handle{&slope};
Counted counted(1);
int tally = 9, &alias = tally;
Animal& companion = dog;
int geometry::Vector::*coordinate = &geometry::Vector::y;
int (Animal::*getter)() const = &Animal::count;
char16_t utf16[] = u"sixteen";
char32_t utf32 = U'z';
bool truth = true;

int inspect(const geometry::Vector& vector, int& number, Animal* animal, int&& temporary) {
  int copied = 11, shared = 12;
  auto lambda = [copied, &shared](int bias) {
    return copied + shared + bias;  // @lambda
  };
  return lambda(number) + vector.x + animal->legs + temporary;  // @inspect
}

int main() {
  int total = inspect(slope, tally, pet, 77) + dog.learn(2);  // @main
  total += (east + -slope * 2)[0] + (east == slope) + norm(slope) + pair.first() + Box<int, 2>::made;
  total += larger(1, 2) + larger(1.5, 2.5) + handle->x + (*handle).y + handle(1) + Animal::census();
  return total + value_of(counted) + geometry::sides + Animal::most_legs == 0;
}
