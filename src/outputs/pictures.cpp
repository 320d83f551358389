// Draws fields.png with the fields, and a series of frames for a movie.
#include <fmt/core.h>

#include "outputs/fields.hpp"
#include "outputs/picture_keys.hpp"

namespace weft {
namespace {

class PictureOutput final : public Output {
 public:
  explicit PictureOutput(const Subject& subject)
      : Output(has_pictures() ? fields_schedule(subject) : Schedule{Schedule::Kind::never}),
        timers_(subject.engine.timers),
        choices_(read_picture(subject, subject.input["output.picture"])) {
    if (!schedule.enabled()) return;
    Discretisation& domain = subject.domain;
    const auto shown = choices_.shown ? magnitude_of(*choices_.shown) : domain.pictured;
    paint_ = domain.prepare_picture(shown ? NamedFields{*shown} : written_fields(subject));
  }

  [[nodiscard]] NamePatterns file_names() const override { return {{name}}; }
  void write(Ledger& ledger, const Moment& moment) override {
    const auto timed = timers_.scope("picture");
    ValueRange range = choices_.range;  // Each picture has a scale of its own.
    paint_({ledger.claim(ledger.folder() / name), moment.now.time, &range, choices_.view});
  }

 private:
  static constexpr const char* name = "fields.png";

  Timers& timers_;
  PictureChoices choices_;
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
    require_pictures(table.place());
    const auto [shown, range, view] = read_picture(subject, table);
    Discretisation& domain = subject.domain;
    paint_ = domain.prepare_picture(
        {magnitude_of(shown.value_or(domain.pictured.value_or(domain.fields.front())))});
    range_ = range;
    view_ = view;
    has_own_show_ = table["show"].is_given();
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
    paint_({ledger.claim(ledger.folder() / name), moment.now.time, &range_, view_});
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
    if (!has_own_show_ && restart.has_changed("output.picture.show")) return;
    range_ = {checkpoint.read_real("loop.frame_low"), checkpoint.read_real("loop.frame_high")};
  }

 private:
  static constexpr const char* start = "frames/frame_";

  Timers& timers_;
  Discretisation::Painter paint_;
  std::int64_t count_ = 0;  // Drawn so far.
  ValueRange range_;        // That those have needed, unless the case fixes one.
  View view_;
  bool has_own_show_ = false;
};

}  // namespace

OutputKind picture_output() { return {picture_keys("output.picture"), make_output<PictureOutput>}; }

OutputKind frames_output() {
  return {schedule_keys("output.frames",
                        "When to draw a picture in frames/; by default, never. What it leaves out "
                        "comes from output.picture") +
              picture_keys("output.frames"),
          make_output<FrameOutput>};
}

}  // namespace weft
