#include "runtime/thread_pool.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <span>
#include <utility>

namespace weft {
namespace {

using namespace std::chrono_literals;
using Moment = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

// To wake a thread takes some 50 µs, which many kernels do not. So a waiting thread polls at first.
constexpr Duration longest_poll = 1ms;
constexpr Duration shortest_poll = 50us;

Moment now() { return std::chrono::steady_clock::now(); }

// False if the time ran out.
bool poll(const auto& is_met, Moment deadline) {
  for (int polls = 1; !is_met(); ++polls) {
    if (polls % 16 == 0 && now() > deadline) return false;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  return true;
}

// Tells a thread when it shares its core. A helper that does holds up the others whenever it loses
// its turn within a part, and what it spends on polling is taken from someone with work to do.
class CoreWatch {
 public:
  // How long the thread should keep out of the way: so long that trying again costs little.
  Duration time_to_rest() {
    if (now() > last_.time + interval) take_stock();
    if (arrears_ < tolerated) return {};
    // It stays in doubt, so that one more delay is enough.
    return std::min<Duration>(20 * std::exchange(arrears_, tolerated * 3 / 4), 3s);
  }

  void take_stock() {
    const Usage before = std::exchange(last_, Usage::of_this_thread());
    const Duration passed = last_.time - before.time;
    // Time that it gave up by itself, or that a hypervisor took, says nothing of rivals.
    const bool had_rival = last_.preemptions > before.preemptions && last_.waits == before.waits;
    count(passed, had_rival ? passed - (last_.running - before.running) : Duration{});
  }

  // After a sleep that was to end then. On a core of its own, it would have.
  void resume(Moment due) {
    last_ = Usage::of_this_thread();
    const Duration delay = std::max(last_.time - due, Duration{});
    count(delay, delay);
  }

 private:
  static constexpr Duration interval = 1ms;
  static constexpr Duration tolerated = 8ms;  // The system's own chores take less.

  struct Usage {
    Moment time;
    Duration running;
    long waits;
    long preemptions;

    static Usage of_this_thread() {
      timespec running{};
      rusage counts{};
      clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
      getrusage(RUSAGE_THREAD, &counts);
      return {now(), running.tv_sec * 1s + running.tv_nsec * 1ns, counts.ru_nvcsw,
              counts.ru_nivcsw};
    }
  };

  void count(Duration passed, Duration lost) {
    arrears_ = std::max(arrears_ + lost - passed / 8, Duration{});
  }

  Usage last_ = Usage::of_this_thread();
  Duration arrears_{};
};

// A high-order element's arrays take megabytes, and under `ulimit -s unlimited` a thread gets two.
void enlarge_thread_stacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{16} << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

// A sleeper sets its flag under the lock before it looks at the state, so no call is missed.
void wake(std::atomic<bool>& sleeps, auto& offer) {
  if (!sleeps || !sleeps.exchange(false)) return;
  const std::scoped_lock lock(offer.mutex);
  offer.woken = now();
  offer.changed.notify_all();
}

// Returns when it was woken.
Moment sleep_until(const auto& is_met, std::atomic<bool>& sleeps, auto& offer,
                   const std::stop_token& stop = {}) {
  std::unique_lock lock(offer.mutex);
  offer.woken = Moment::max();
  sleeps = true;
  offer.changed.wait(lock, stop, [&] { return !sleeps || is_met(); });
  sleeps = false;
  return offer.woken;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : offers_(threads - 1) { enlarge_thread_stacks(); }

ThreadPool::~ThreadPool() {
  for (std::jthread& helper : helpers_) helper.request_stop();
}

void ThreadPool::run(int parts, Job job) {
  if (is_busy_.exchange(true, std::memory_order_acquire)) {
    for (int part = 0; part < parts; ++part) job.call(job.work, part);
    return;
  }
  for (int helper = static_cast<int>(helpers_.size()); helper < parts - 1; ++helper) {
    helpers_.emplace_back([this, helper](const std::stop_token& stop) { help(helper, stop); });
  }
  const std::span offers = std::span(offers_).first(parts - 1);
  for (Offer& offer : offers) {
    offer.job = job;
    offer.state.store(State::open, std::memory_order_release);
  }
  // A helper that falls asleep just now may be missed. It then misses only this part.
  for (Offer& offer : offers) wake(offer.helper_sleeps, offer);

  const Moment start = now();
  std::exception_ptr failure;
  try {
    job.call(job.work, 0);
  } catch (...) {
    failure = std::current_exception();
  }
  for (int offer = 0; offer < parts - 1; ++offer) take(offer);

  for (Offer& offer : offers) {
    const auto is_done = [&] { return offer.state == State::done; };
    if (!is_done()) {
      // A part that takes twice as long as the caller's has likely lost its core, and can have
      // this.
      const Moment ended = now();
      poll(is_done, ended + std::clamp(ended - start, shortest_poll, longest_poll));
    }
    while (!is_done()) sleep_until(is_done, offer.caller_sleeps, offer);
    if (offer.failure) failure = std::exchange(offer.failure, nullptr);
  }
  is_busy_.store(false, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

bool ThreadPool::take(int number) {
  Offer& offer = offers_[number];
  State open = State::open;
  if (offer.state != open || !offer.state.compare_exchange_strong(open, State::taken)) return false;
  try {
    offer.job.call(offer.job.work, number + 1);
  } catch (...) {
    offer.failure = std::current_exception();
  }
  offer.state = State::done;
  wake(offer.caller_sleeps, offer);
  return true;
}

void ThreadPool::help(int own, const std::stop_token& stop) {
  Offer& offer = offers_[own];
  const auto is_open = [&] { return offer.state == State::open; };
  CoreWatch watch;
  while (!stop.stop_requested()) {
    if (const Duration rest = watch.time_to_rest(); rest > Duration{}) {
      const Moment end = now() + rest;
      std::unique_lock lock(offer.mutex);
      offer.changed.wait_until(lock, stop, end, [] { return false; });
      watch.resume(end);
    } else if (poll(is_open, now() + longest_poll)) {
      // After its own part, those of the absent helpers that follow it.
      for (int next = own; next < std::ssize(offers_) && take(next);) ++next;
    } else {
      watch.take_stock();
      watch.resume(sleep_until(is_open, offer.helper_sleeps, offer, stop));
    }
  }
}

int threads_for_cores(int cores) {
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const long wished = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
  return wished > 0 ? static_cast<int>(wished) : cores;
}

}  // namespace weft
