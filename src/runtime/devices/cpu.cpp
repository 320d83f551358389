#include "runtime/devices/cpu.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/groups.hpp"
#include "runtime/kernel_text.hpp"

namespace weft {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = 2 << 20;
// Below this many items, waking the other threads costs more than it saves.
constexpr Index fewest_shared_items = 4096;

// Calls work(part, begin, end), for a part of the range for each thread, or for one in all.
void share_out(ThreadPool& pool, int parts, Index begin, Index end, const auto& work) {
  pool.share_out(parts, [&work, parts, begin, end](int part) {
    const auto cut = [&](int before) { return begin + (end - begin) * before / parts; };
    work(part, cut(part), cut(part + 1));
  });
}

int parts_for(Index items, const ThreadPool& pool) {
  return items < fewest_shared_items ? 1 : pool.threads();
}

class CpuKernel final : public CompiledKernel {
 public:
  CpuKernel(KernelSource source, std::shared_ptr<CpuDevice::Compiler::Job> job, ThreadPool& pool,
            std::span<std::unique_ptr<Fibers>> fibers)
      : source_(std::move(source)), job_(std::move(job)), pool_(pool), fibers_(fibers) {}

  void wait() override {
    if (entry_ == nullptr) naming_failures(source_, [&] { entry_ = job_->wait().get(); });
  }

  void launch_groups(const void* arguments, Extent range, Extent asked) override {
    wait();
    if (entry_->run_in_group == nullptr) return launch(arguments, 0, range.count(), {});
    const Extent size = group_size_for(source_, entry_->group_size, asked, range, {});
    const Extent groups = groups_covering(range, size);
    const auto run_groups = [&](int part, Index from, Index to) {
      if (!fibers_[part]) fibers_[part] = std::make_unique<Fibers>(Fibers::Order::fixed);
      Fibers& fibers = *fibers_[part];
      const auto local = std::make_unique_for_overwrite<LocalBlock[]>(
          entry_->local_bytes / sizeof(LocalBlock) + 1);
      fibers.local_memory = local.get();
      fibers.prepare(groups, size);
      const kernel::CpuGroupLaunch common{arguments, {{range.x, range.y, range.z}}, &fibers};
      for (Index group = from; group < to; ++group)
        fibers.run(group, entry_->run_in_group, &common);
    };
    naming_failures(source_, [&] {
      share_out(pool_, groups.count() > 1 ? pool_.threads() : 1, 0, groups.count(), run_groups);
    });
  }

  void launch(const void* arguments, Index begin, Index end, std::span<double> results) override {
    wait();
    if (entry_->run_in_group != nullptr) return launch_groups(arguments, {end}, {});
    const Index items = end - begin;
    const int parts = entry_->in_teams && items > 1 ? pool_.threads() : parts_for(items, pool_);
    const std::size_t count = entry_->results;
    if (count > 0) partial_.resize(count * parts);
    share_out(pool_, parts, begin, end, [&](int part, Index from, Index to) {
      entry_->run(arguments, from, to, partial_.data() + part * count);
    });
    for (std::size_t i = 0; i < std::min(count, results.size()); ++i) {
      results[i] = partial_[i];
      for (int part = 1; part < parts; ++part) {
        results[i] = entry_->combine(results[i], partial_[part * count + i]);
      }
    }
  }

  void reduce_on_device(const void* arguments, Index count, double* results) override {
    wait();
    launch(arguments, 0, count, {results, static_cast<std::size_t>(entry_->results)});
  }

 private:
  struct alignas(128) LocalBlock {};

  KernelSource source_;
  std::shared_ptr<CpuDevice::Compiler::Job> job_;
  ThreadPool& pool_;
  std::span<std::unique_ptr<Fibers>> fibers_;
  const kernel::CpuEntry* entry_ = nullptr;
  std::vector<double> partial_;
};

}  // namespace

CpuDevice::CpuDevice(int threads, Timers& timers)
    : Device(threads),
      fibers_(threads),
      compiler_([this](const std::string& text) { return load_cpu_kernel(text, processor_); },
                timers) {}

void* CpuDevice::allocate(std::size_t bytes) {
  // Arrays that start at the same place in a page would compete for the same sets of the cache.
  const std::size_t offset = allocations_++ * 5 * cache_line % page;
  void* block = nullptr;
  if (posix_memalign(&block, page, offset + bytes) != 0) throw std::bad_alloc();
  if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
  void* memory = static_cast<char*>(block) + offset;
  zero(memory, bytes);  // Also places each page near the thread that will use it.
  return memory;
}

void CpuDevice::release(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(static_cast<char*>(memory) - reinterpret_cast<std::uintptr_t>(memory) % page);
}

void CpuDevice::upload(void* to, const void* from, std::size_t bytes) {
  CpuDevice::copy(to, from, bytes);
}

void CpuDevice::download(void* to, const void* from, std::size_t bytes) {
  CpuDevice::copy(to, from, bytes);
}

void CpuDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  share_out(pool(), parts_for(bytes / sizeof(double), pool()), 0, bytes,
            [&](int, Index begin, Index end) {
              std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                          end - begin);
            });
}

void CpuDevice::zero(void* memory, std::size_t bytes) {
  share_out(pool(), parts_for(bytes / sizeof(double), pool()), 0, bytes,
            [&](int, Index begin, Index end) {
              std::memset(static_cast<char*>(memory) + begin, 0, end - begin);
            });
}

std::function<void()> CpuDevice::start_download(void* to, const void* from, std::size_t bytes) {
  download(to, from, bytes);
  return [] {};
}

std::shared_ptr<CompiledKernel> CpuDevice::start_compiling(const KernelRequest& request) {
  const std::string text =
      kernel_text(request.source, request.argument_bytes, "kernel/cpu_entry.hpp");
  return std::make_shared<CpuKernel>(request.source, compiler_.start(text), pool(), fibers_);
}

}  // namespace weft
