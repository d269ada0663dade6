#pragma once

namespace kiln::governor {

// While one of these exists, Ctrl-Z only makes a request, so that kiln can stop its commands before itself.
class Suspension {
 public:
  // An eventfd, which gets a count with each request.
  explicit Suspension(int wakeup);
  Suspension(const Suspension&) = delete;
  ~Suspension();

  static bool is_requested();
  // Stops kiln, and returns when it has been continued.
  static void carry_out();

 private:
  void (*before_)(int);
};

}  // namespace kiln::governor
