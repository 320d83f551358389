// Takes the place of point_to_point.cpp and transports/ in a build without MPI, on one rank.
#include <array>
#include <cstring>

#include "exchange/peers.hpp"
#include "exchange/route.hpp"
#include "exchange/transports/kinds.hpp"

namespace weft {

bool TransportKind::competes_unnamed() const { return safe == Safe::everywhere; }

// A rank that is alone has no neighbours, so no transport is ever made.
std::span<const TransportKind> transport_kinds() {
  static constexpr std::array kinds{TransportKind{.name = "none", .safe = Safe::everywhere}};
  return kinds;
}

std::vector<std::uint64_t> Route::swap_counts(const std::vector<std::uint64_t>& sent) const {
  return sent;
}

void swap_messages(const void* from, std::span<const Message> sends, void* to,
                   std::span<const Message> /*receives*/, int /*group*/) {
  if (!sends.empty() && sends.front().bytes > 0) std::memcpy(to, from, sends.front().bytes);
}

}  // namespace weft
