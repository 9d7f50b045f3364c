#include "config/recording_section.h"

namespace eit {

Recording read_recording(const Section& section) {
  section.allow({"enabled", "rotate_s", "rotate_mb", "images", "image_interval_s"});
  Recording recording;
  recording.enabled = section.boolean("enabled", recording.enabled);
  recording.rotate_s = section.number("rotate_s", {1, 366 * 86400}, recording.rotate_s);
  recording.rotate_mb = section.number("rotate_mb", {1, 1e6}, recording.rotate_mb);
  recording.images = section.boolean("images", recording.images);
  if (section.has("image_interval_s")) recording.image_interval_s = section.number("image_interval_s", {0, 86400});
  return recording;
}

}  // namespace eit
