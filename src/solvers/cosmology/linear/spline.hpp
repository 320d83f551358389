// A natural cubic spline.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace weft::cosmology {

class Spline {
 public:
  // Through at least three points, whose x ascends.
  Spline(std::vector<double> x, std::vector<double> y)
      : x_(std::move(x)), y_(std::move(y)), curvature_(x_.size()) {
    std::vector<double> upper(x_.size());
    for (std::size_t i = 1; i + 1 < x_.size(); ++i) {
      const double left = x_[i] - x_[i - 1];
      const double right = x_[i + 1] - x_[i];
      const double bend = (y_[i + 1] - y_[i]) / right - (y_[i] - y_[i - 1]) / left;
      const double pivot = 2 * (left + right) - left * upper[i - 1];
      upper[i] = right / pivot;
      curvature_[i] = (6 * bend - left * curvature_[i - 1]) / pivot;
    }
    for (std::size_t i = x_.size() - 2; i > 0; --i) curvature_[i] -= upper[i] * curvature_[i + 1];
  }

  double operator()(double x) const {
    const auto i = std::upper_bound(x_.begin() + 1, x_.end() - 1, x) - x_.begin() - 1;
    const double width = x_[i + 1] - x_[i];
    const double high = (x - x_[i]) / width;
    const double low = 1 - high;
    return low * y_[i] + high * y_[i + 1] -
           low * high * width * width / 6 *
               ((1 + low) * curvature_[i] + (1 + high) * curvature_[i + 1]);
  }

 private:
  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<double> curvature_;
};

}  // namespace weft::cosmology
