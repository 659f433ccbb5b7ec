// Objects that an optimiser keeps in registers, in pieces or nowhere.
struct Span {
  long first, last;
  long length() const {
    return last - first;  // @length
  }
};
struct Sample {
  float weight;
  int count;
  char grade;
};

volatile long sink, seed = 3;

static inline long scaled(const Span& span, const long* factor) {
  sink = span.first;  // @scaled
  return span.length() * *factor;
}

__attribute__((noinline)) long measure(Span span, Sample sample, double bias) {
  long factor = sample.count;
  sink = factor;
  long result = scaled(span, &factor);
  sink = result;
  return result + static_cast<long>(sample.weight + bias);  // @result
}

int main() {
  const Span span{seed, seed + 7};
  return measure(span, {1.5f, static_cast<int>(seed), 'a'}, seed * 0.5) != 24;
}
