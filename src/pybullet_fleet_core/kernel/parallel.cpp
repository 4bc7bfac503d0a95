#include "parallel.hpp"

#include <pthread.h>
#include <signal.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace fleet {
namespace {

// Nothing here spins. The caller takes shares too and waits only for those that a helper has begun, so a helper that
// gets no processor costs nothing.
class Pool {
 public:
  ~Pool() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wanted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  void run(size_t shares, size_t helpers, const std::function<void(size_t)>& job) {
    hire(helpers);
    std::unique_lock lock(mutex_);
    job_ = &job;
    next_ = 0;
    shares_ = unfinished_ = failed_ = shares;
    seats_ = helpers;
    lock.unlock();
    for (size_t seat = 0; seat < helpers; ++seat) wanted_.notify_one();
    lock.lock();
    take_shares(lock);
    seats_ = 0;
    finished_.wait(lock, [this] { return unfinished_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void hire(size_t helpers) {
    if (helpers_.size() >= helpers) return;
    helpers_.reserve(helpers);
    // A thread inherits its mask. Signals are for Python's threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      while (helpers_.size() < helpers) helpers_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {
      // The system has no more threads to give, and the result is the same with fewer.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wanted_.wait(lock, [this] { return closing_ || seats_ > 0; });
      if (closing_) return;
      --seats_;
      take_shares(lock);
      if (unfinished_ == 0) finished_.notify_one();
    }
  }

  void take_shares(std::unique_lock<std::mutex>& lock) {
    while (next_ < shares_) {
      const size_t share = next_++;
      std::exception_ptr error;
      lock.unlock();
      try {
        (*job_)(share);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (error && share < failed_) {
        failed_ = share;
        error_ = error;
      }
      --unfinished_;
    }
  }

  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable wanted_, finished_;
  const std::function<void(size_t)>* job_ = nullptr;
  size_t next_ = 0, shares_ = 0, unfinished_ = 0, failed_ = 0, seats_ = 0;
  std::exception_ptr error_;
  bool closing_ = false;
};

std::atomic<unsigned> forks{0};

// Each thread that steps simulations has one pool for all of them, which ends with it.
class OwnPool {
 public:
  ~OwnPool() { abandon_if_inherited(); }

  Pool& get() {
    [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++forks; });
    abandon_if_inherited();
    if (!pool_) pool_ = std::make_unique<Pool>();
    return *pool_;
  }

 private:
  // A forked child has none of the helpers, and one of them may have held the lock. So it cannot even destroy the pool.
  void abandon_if_inherited() {
    if (std::exchange(forks_, forks) != forks) static_cast<void>(pool_.release());
  }

  std::unique_ptr<Pool> pool_;
  unsigned forks_ = 0;
};

}  // namespace

void run_shares(size_t shares, int threads, const std::function<void(size_t)>& job) {
  if (shares < 2 || threads < 2) {
    for (size_t share = 0; share < shares; ++share) job(share);
    return;
  }
  static thread_local OwnPool pool;
  pool.get().run(shares, std::min(shares, static_cast<size_t>(threads)) - 1, job);
}

}  // namespace fleet
