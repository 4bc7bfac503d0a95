// Holding Ctrl-C back while a step is half done.
#pragma once

#include <signal.h>

#include <atomic>

namespace fleet {

// While one of these exists SIGINT is only noted, and it is raised again when the last one goes. Python's own
// signal.signal() cannot do this: it would lose a handler that was set from C, as rclpy's is. For the main thread only.
class DeferredInterrupt {
 public:
  DeferredInterrupt() {
    if (holders_++ > 0) return;
    struct sigaction note {};
    note.sa_handler = [](int) { interrupted_ = true; };
    note.sa_flags = SA_RESTART;
    sigaction(SIGINT, &note, &previous_);
  }

  ~DeferredInterrupt() {
    if (--holders_ > 0) return;
    sigaction(SIGINT, &previous_, nullptr);
    if (interrupted_.exchange(false)) raise(SIGINT);
  }

  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;

 private:
  static inline int holders_ = 0;
  static inline std::atomic<bool> interrupted_{false};
  static inline struct sigaction previous_ {};
};

}  // namespace fleet
