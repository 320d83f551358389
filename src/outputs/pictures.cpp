// Draws fields.png with the fields, and a series of frames for a movie.
#include <fmt/core.h>

#include <cmath>

#include "outputs/fields.hpp"

namespace weft {
namespace {

ValueRange read_range(const input::Value& key) {
  if (!key) return {};
  const std::vector<double> ends = key.reals();
  const bool is_usable = ends.size() == 2 &&
                         ends[1] - ends[0] > 1e-9 * std::abs(ends[1]) + 1e-280 &&
                         ends[1] - ends[0] < 1e300;
  if (!is_usable)
    key.refuse("is not a low value and then a high one", "write, for example, [-5, 5]");
  return {ends[0], ends[1], true};
}

class PictureOutput final : public Output {
 public:
  explicit PictureOutput(const Subject& subject)
      : Output(fields_schedule(subject)), timers_(subject.engine.timers) {
    if (!schedule.enabled()) return;
    Discretisation& domain = subject.domain;
    paint_ = domain.prepare_picture(domain.pictured ? NamedFields{*domain.pictured}
                                                    : written_fields(subject));
  }

  [[nodiscard]] NamePatterns file_names() const override { return {{name}}; }
  void write(Ledger& ledger, const Moment& moment) override {
    const auto timed = timers_.scope("picture");
    paint_({ledger.claim(ledger.folder() / name), moment.now.time});
  }

 private:
  static constexpr const char* name = "fields.png";

  Timers& timers_;
  Discretisation::Painter paint_;
};

// None at the last step for its own sake: a movie's frames are evenly spaced, across restarts too.
Schedule frames_schedule(const input::Value& table) {
  Schedule schedule = read_schedule(table, {Schedule::Kind::never});
  if (table.is_given() && !table.is_false() && !schedule.enabled())
    table.refuse("has no interval", "add every, every_steps or every_minutes");
  schedule.at_start = schedule.enabled();
  return schedule;
}

class FrameOutput final : public Output {
 public:
  explicit FrameOutput(const Subject& subject)
      : Output(frames_schedule(subject.input["output.frames"])), timers_(subject.engine.timers) {
    if (!schedule.enabled()) return;
    const input::Value table = subject.input["output.frames"];
    NamedField shown = subject.domain.pictured.value_or(subject.domain.fields.front());
    if (const input::Value show = table["show"])
      shown = {show.formula().text, subject.input.scope().compile(show.formula(), at_the_points)};
    paint_ = subject.domain.prepare_picture({magnitude_of(shown)});
    range_ = read_range(table["range"]);
  }

  [[nodiscard]] NamePatterns file_names() const override { return {{start, "+([0-9]).png"}}; }

  // A run that begins midway, from the files of another, keeps that one's frames.
  void trim(Ledger& ledger, const Moment& first) override {
    const std::vector<std::filesystem::path> files =
        ledger.files_beginning(ledger.folder() / start);
    if (!first.resumes) count_ = ledger.ranks().max(std::ssize(files));
    ledger.on_root([&] {
      for (const std::filesystem::path& file : files) {
        if (number_in_name(file) >= count_) ledger.remove(file);
      }
    });
  }

  void write(Ledger& ledger, const Moment& moment) override {
    if (moment.is_start() && count_ > 0) return;
    const auto timed = timers_.scope("frames");
    const std::string name = fmt::format("{}{:06}.png", start, count_++);
    paint_({ledger.claim(ledger.folder() / name), moment.now.time, &range_});
  }

  void save(CheckpointWriter& checkpoint) const override {
    if (count_ == 0) return;
    checkpoint.write_integer("loop.frames", count_);
    checkpoint.write_real("loop.frame_low", range_.low);
    checkpoint.write_real("loop.frame_high", range_.high);
  }

  void restore(const Restart& restart) override {
    const CheckpointReader& checkpoint = restart.checkpoint;
    if (!checkpoint.has("loop.frames")) return;
    count_ = checkpoint.read_integer("loop.frames");
    if (range_.is_fixed || restart.has_changed("output.frames.show")) return;
    range_ = {checkpoint.read_real("loop.frame_low"), checkpoint.read_real("loop.frame_high")};
  }

 private:
  static constexpr const char* start = "frames/frame_";

  Timers& timers_;
  Discretisation::Painter paint_;
  std::int64_t count_ = 0;  // Drawn so far.
  ValueRange range_;        // That those have needed, unless the case fixes one.
};

input::Keys frame_keys() {
  using namespace input;
  return {{"output.frames.show", Type::expression,
           "What they show; by default, the same as fields.png"},
          {"output.frames.range",
           Type::reals,
           "The ends of their scale; by default, it widens to hold what comes",
           no_default,
           {},
           any_unit}};
}

}  // namespace

OutputKind picture_output() { return {{}, make_output<PictureOutput>}; }

OutputKind frames_output() {
  return {schedule_keys("output.frames", "When to draw a picture in frames/; by default, never") +
              frame_keys(),
          make_output<FrameOutput>};
}

}  // namespace weft
