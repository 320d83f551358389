// Preloaded into a test's ranks, which outnumber the cores. MPICH polls UCX without ever yielding,
// so a rank that waits would keep the one that it waits for off the core for a whole time slice.
#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
  // Open MPI loads UCX privately, so that it is not the next in line.
  static const auto progress = reinterpret_cast<unsigned (*)(void*)>(
      dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress"));
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
