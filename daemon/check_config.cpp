#include "daemon/check_config.h"

#include "config/wells_section.h"
#include "daemon/remote/doorkeeper.h"
#include "daemon/web/credentials.h"
#include "drivers/instrument.h"
#include "drivers/stream/key_file.h"
#include "protocol/types/driver_descriptor.h"
#include "recon/pipeline.h"

namespace eit {

void check_config(const Settings& settings) {
  // Each constructor validates its settings and reads the files that they name.
  const Doorkeeper authenticator(settings.curve);
  if (settings.web) const web::Credentials credentials(*settings.web);
  const Source& source = *settings.source;
  if (!source.server_key.empty()) read_key_file(source.key_file);
  // A relay learns its layout only from the other daemon.
  if (!find_driver(source.driver).controls_instrument) return;
  const Layout layout = wire::layout_of(make_instrument(source, settings.sensor.electrodes)->describe());
  for (const Settings& well : split_by_well(settings)) const Pipeline pipeline(well.sensor, layout, settings.imaging);
}

}  // namespace eit
