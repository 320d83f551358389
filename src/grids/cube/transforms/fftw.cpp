// Transforms by FFTW, on the cpu device. Plans are estimated: measured ones would differ from run
// to run, and the rounding with them.
#include <fftw3.h>

#include <array>
#include <cstring>

#include "grids/cube/transforms/transforms.hpp"

namespace weft::grids {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<double> {
  using Plan = fftw_plan_s;
  using Complex = fftw_complex;
  static constexpr auto plan_forward = fftw_plan_guru64_dft_r2c;
  static constexpr auto plan_backward = fftw_plan_guru64_dft_c2r;
  static constexpr auto plan_complex = fftw_plan_guru64_dft;
  static constexpr auto forward = fftw_execute_dft_r2c;
  static constexpr auto backward = fftw_execute_dft_c2r;
  static constexpr auto complex = fftw_execute_dft;
  static constexpr auto destroy = fftw_destroy_plan;
};

template <>
struct Fftw<float> {
  using Plan = fftwf_plan_s;
  using Complex = fftwf_complex;
  static constexpr auto plan_forward = fftwf_plan_guru64_dft_r2c;
  static constexpr auto plan_backward = fftwf_plan_guru64_dft_c2r;
  static constexpr auto plan_complex = fftwf_plan_guru64_dft;
  static constexpr auto forward = fftwf_execute_dft_r2c;
  static constexpr auto backward = fftwf_execute_dft_c2r;
  static constexpr auto complex = fftwf_execute_dft;
  static constexpr auto destroy = fftwf_destroy_plan;
};

// A plan depends on the alignment of its arrays, which all of a cube's planes and rows share. So
// each is made for the first arrays that it meets, which estimating does not touch.
template <class Real>
class FftwTransforms final : public Transforms {
  using Library = Fftw<Real>;
  using Complex = typename Library::Complex;
  struct Destroy {
    void operator()(typename Library::Plan* plan) const { Library::destroy(plan); }
  };
  using Plan = std::unique_ptr<typename Library::Plan, Destroy>;

 public:
  explicit FftwTransforms(const Cube& cube)
      : side_(cube.side()), count_(cube.slab().count), pool_(cube.device().pool()) {}

  void forward_planes(const void* field, void* planes) override {
    auto* from = static_cast<Real*>(const_cast<void*>(field));
    auto* to = static_cast<Complex*>(planes);
    const std::array<fftw_iodim64, 2> axes{{{side_, field_pitch_, pitch_}, {side_, 1, 1}}};
    if (!forward_)
      forward_ = owned(Library::plan_forward(2, axes.data(), 0, nullptr, from, to, FFTW_ESTIMATE));
    share_out([&](int /*part*/, Index z) {
      Library::forward(forward_.get(), from + z * field_plane_, to + z * side_ * pitch_);
    });
  }

  void backward_planes(void* planes, void* field) override {
    auto* from = static_cast<Complex*>(planes);
    auto* to = static_cast<Real*>(field);
    const std::array<fftw_iodim64, 2> axes{{{side_, pitch_, field_pitch_}, {side_, 1, 1}}};
    if (!backward_)
      backward_ =
          owned(Library::plan_backward(2, axes.data(), 0, nullptr, from, to, FFTW_ESTIMATE));
    share_out([&](int /*part*/, Index z) {
      Library::backward(backward_.get(), from + z * side_ * pitch_, to + z * field_plane_);
    });
  }

  void forward_along_z(void* modes) override { along_z(forward_z_, FFTW_FORWARD, modes); }
  void backward_along_z(void* modes) override { along_z(backward_z_, FFTW_BACKWARD, modes); }

 private:
  static Plan owned(typename Library::Plan* plan) {
    if (plan == nullptr) throw KernelError("FFTW cannot plan this transform");
    return Plan(plan);
  }

  // On a copy of the rows at each y: with the array's own stride, an estimated plan can be ten
  // times slower.
  void along_z(Plan& plan, int sign, void* modes) {
    const Index length = side_ / 2 + 1;
    const fftw_iodim64 axis{side_, pitch_, pitch_};
    const fftw_iodim64 row{length, 1, 1};
    if (!plan) {
      plan = owned(
          Library::plan_complex(1, &axis, 1, &row, copy_for(0), copy_for(0), sign, FFTW_ESTIMATE));
    }
    share_out([&](int part, Index y) {
      Complex* copy = copy_for(part);
      const auto row_at = [&](Index z) {
        return static_cast<Complex*>(modes) + (z * count_ + y) * pitch_;
      };
      for (Index z = 0; z < side_; ++z)
        std::memcpy(copy + z * pitch_, row_at(z), length * sizeof(Complex));
      Library::complex(plan.get(), copy, copy);
      for (Index z = 0; z < side_; ++z)
        std::memcpy(row_at(z), copy + z * pitch_, length * sizeof(Complex));
    });
  }

  Complex* copy_for(int part) {
    return reinterpret_cast<Complex*>(&copies_[part * side_ * pitch_]);
  }

  void share_out(const std::function<void(int part, Index)>& work) const {
    const int parts = pool_.threads();
    pool_.share_out(parts, [&](int part) {
      for (Index i = count_ * part / parts; i < count_ * (part + 1) / parts; ++i) work(part, i);
    });
  }

  int side_;
  Index count_;
  ThreadPool& pool_;
  Index pitch_ = kernel::mode_pitch(side_);
  Index field_pitch_ = kernel::cube_pitch(side_);
  Index field_plane_ = kernel::cube_plane(side_);
  std::vector<std::complex<Real>> copies_ =
      std::vector<std::complex<Real>>(pool_.threads() * side_ * pitch_);
  Plan forward_;
  Plan backward_;
  Plan forward_z_;
  Plan backward_z_;
};

std::unique_ptr<Transforms> make_fftw_transforms(const Cube& cube) {
  if (cube.precision() == Precision::single) return std::make_unique<FftwTransforms<float>>(cube);
  return std::make_unique<FftwTransforms<double>>(cube);
}

}  // namespace

TransformEngine fftw_engine(const Device& device) {
  if (device.name() != "cpu") return {};
  return {"fftw", make_fftw_transforms};
}

}  // namespace weft::grids
