// A mock of libcufft, built from NVIDIA's own header. It sums each transform directly, in the
// host's memory, and refuses what cuFFT's manual forbids or leaves undefined.
#include "grids/cube/transforms/cufft.hpp"

#include <cufft.h>

#include <complex>
#include <numbers>

#include "runtime/mocks/gpu.hpp"

using namespace weft;
using grids::CufftCalls;
using Result = cufftResult;

namespace {

using Complex = std::complex<double>;
constexpr std::size_t work_bytes = 100;

struct Layout {
  long long pitch, stride, distance;

  [[nodiscard]] long long place(long long batch, long long y, long long x) const {
    return batch * distance + (y * pitch + x) * stride;
  }
};

// One of one axis has a single row.
struct Plan {
  bool allocates = true;
  int type = 0;
  long long rows = 0, length = 0, batch = 0;
  Layout from{}, to{};
  void* work = nullptr;
  void* stream = nullptr;
};

std::map<int, Plan> plans;
int plans_made = 0;

template <class Real>
bool is_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % (2 * sizeof(Real)) == 0;
}

// One transform's input in full. Empty if half of it is given, and cannot be that of real values.
template <class From>
std::vector<Complex> input_of(const Plan& plan, long long batch, const From* from, bool is_half) {
  std::vector<Complex> input;
  for (long long y = 0; y < plan.rows; ++y) {
    for (long long x = 0; x < plan.length; ++x) {
      const auto own = [&] { return Complex(from[plan.from.place(batch, y, x)]); };
      const auto mirrored = [&] {
        return std::conj(Complex(from[plan.from.place(batch, (plan.rows - y) % plan.rows,
                                                      (plan.length - x) % plan.length)]));
      };
      if (is_half && 2 * x % plan.length == 0 && own() != mirrored()) return {};
      input.push_back(is_half && 2 * x > plan.length ? mirrored() : own());
    }
  }
  return input;
}

Complex mode_of(const std::vector<Complex>& input, const Plan& plan, int sign, long long y,
                long long x) {
  Complex sum;
  for (long long i = 0; i < std::ssize(input); ++i) {
    const long long row = i / plan.length;
    const double turns = 1.0 * y * row / plan.rows + 1.0 * x * (i % plan.length) / plan.length;
    sum += input[i] * std::polar(1.0, sign * 2 * std::numbers::pi * turns);
  }
  return sum;
}

template <class Real, bool FromReal, bool ToReal>
int run(int handle, cufftType type, void* from, void* to, int sign) {
  using From = std::conditional_t<FromReal, Real, std::complex<Real>>;
  const Plan& plan = plans.at(handle);
  if (plan.type != type) return CUFFT_INVALID_PLAN;
  if ((!plan.allocates && plan.work == nullptr) || plan.stream == nullptr) return CUFFT_EXEC_FAILED;
  if (!is_aligned<Real>(from) || !is_aligned<Real>(to)) return CUFFT_INVALID_VALUE;
  if (!plan.allocates) std::memset(plan.work, 1, work_bytes);

  for (long long batch = 0; batch < plan.batch; ++batch) {
    const std::vector<Complex> input = input_of(plan, batch, static_cast<From*>(from), ToReal);
    if (input.empty()) return CUFFT_EXEC_FAILED;
    for (long long y = 0; y < plan.rows; ++y) {
      for (long long x = 0; x < (FromReal ? plan.length / 2 + 1 : plan.length); ++x) {
        const std::complex<Real> mode(mode_of(input, plan, sign, y, x));
        const long long place = plan.to.place(batch, y, x);
        if (ToReal) static_cast<Real*>(to)[place] = mode.real();
        if (!ToReal) static_cast<std::complex<Real>*>(to)[place] = mode;
      }
    }
  }
  return CUFFT_SUCCESS;
}

int make(Plan& plan, int axes, const long long* sizes, Layout from, Layout to, int type,
         long long batch) {
  if (axes < 1 || axes > 2 || batch < 1 || plan.type != 0) return CUFFT_INVALID_VALUE;
  plan = {plan.allocates, type, axes == 2 ? sizes[0] : 1, sizes[axes - 1], batch, from, to};
  return CUFFT_SUCCESS;
}

}  // namespace

extern "C" std::size_t weft_mock_plans() { return plans.size(); }

static_assert(CufftCalls::forward == CUFFT_FORWARD && CufftCalls::inverse == CUFFT_INVERSE);
static_assert(CufftCalls::real_to_complex == CUFFT_R2C);
static_assert(CufftCalls::complex_to_real == CUFFT_C2R);
static_assert(CufftCalls::complex_to_complex == CUFFT_C2C);
static_assert(CufftCalls::real_to_complex + CufftCalls::in_double == CUFFT_D2Z);
static_assert(CufftCalls::complex_to_real + CufftCalls::in_double == CUFFT_Z2D);
static_assert(CufftCalls::complex_to_complex + CufftCalls::in_double == CUFFT_Z2Z);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// clang-format off
WEFT_MOCK(CufftCalls::create, cufftCreate, (cufftHandle* plan),
          (plans[++plans_made] = {}, answer(plan, plans_made)))
WEFT_MOCK(CufftCalls::destroy, cufftDestroy, (cufftHandle plan), 1 - plans.erase(plan))
WEFT_MOCK(CufftCalls::set_auto_allocation, cufftSetAutoAllocation, (cufftHandle plan, int allocates),
          answer(&plans.at(plan).allocates, allocates != 0))
WEFT_MOCK(CufftCalls::make_plan, cufftMakePlanMany64,
          (cufftHandle plan, int axes, long long* sizes, long long* from, long long from_stride,
           long long from_distance, long long* to, long long to_stride, long long to_distance,
           cufftType type, long long batch, size_t* bytes),
          (*bytes = work_bytes,
           make(plans.at(plan), axes, sizes, {from[axes - 1], from_stride, from_distance},
                {to[axes - 1], to_stride, to_distance}, type, batch)))
WEFT_MOCK(CufftCalls::set_work_area, cufftSetWorkArea, (cufftHandle plan, void* memory),
          answer(&plans.at(plan).work, memory))
WEFT_MOCK(CufftCalls::set_stream, cufftSetStream, (cufftHandle plan, cudaStream_t stream),
          answer(&plans.at(plan).stream, stream))

WEFT_MOCK(CufftCalls::from_real, cufftExecR2C, (cufftHandle plan, cufftReal* from, cufftComplex* to),
          run<float, true, false>(plan, CUFFT_R2C, from, to, CUFFT_FORWARD))
WEFT_MOCK(CufftCalls::from_real, cufftExecD2Z,
          (cufftHandle plan, cufftDoubleReal* from, cufftDoubleComplex* to),
          run<double, true, false>(plan, CUFFT_D2Z, from, to, CUFFT_FORWARD))
WEFT_MOCK(CufftCalls::to_real, cufftExecC2R, (cufftHandle plan, cufftComplex* from, cufftReal* to),
          run<float, false, true>(plan, CUFFT_C2R, from, to, CUFFT_INVERSE))
WEFT_MOCK(CufftCalls::to_real, cufftExecZ2D,
          (cufftHandle plan, cufftDoubleComplex* from, cufftDoubleReal* to),
          run<double, false, true>(plan, CUFFT_Z2D, from, to, CUFFT_INVERSE))
WEFT_MOCK(CufftCalls::complex, cufftExecC2C,
          (cufftHandle plan, cufftComplex* from, cufftComplex* to, int direction),
          run<float, false, false>(plan, CUFFT_C2C, from, to, direction))
WEFT_MOCK(CufftCalls::complex, cufftExecZ2Z,
          (cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to, int direction),
          run<double, false, false>(plan, CUFFT_Z2Z, from, to, direction))
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
